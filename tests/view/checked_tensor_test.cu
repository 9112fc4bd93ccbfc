#define CURAIL_CHECKED 1

#include <vector>

#include "support/support.cuh"

namespace checked_tensor_test {

constexpr int store_line = __LINE__ + 1;
__global__ void store(cr::tensor_view<int, 3, cr::any_strides, int> t, long i, long j, long k) { t(i, j, k) = 9; }

#define CHECK_TENSOR_FAULT(...) CHECK_SAYS(cr::kernel_fault, cr::synchronize(), __VA_ARGS__)

TEST_CASE("each axis is tested and named, though the address lies inside the tensor") {
  cr::device_tensor<int, 3> box({2, 3, 4});
  cr::launch<1, 1>(store, box, 0, 3, 0);
  try {
    cr::synchronize();
    FAIL("nothing was thrown");
  } catch (const cr::kernel_fault& fault) {
    CHECK(
        support::says(fault.what(), {"index 3 is outside extent 3 of axis 1 in store", support::at_line(store_line)}));
    CHECK((fault.access().axis == 1 && fault.access().index.x == 3 && fault.access().extent.x == 3));
  }
  cr::launch<1, 1>(store, box, 1, 1, -1);
  CHECK_TENSOR_FAULT("index -1 is outside extent 4 of axis 2");
  cr::launch<1, 1>(store, box, 1L << 32, 0, 0);
  CHECK_TENSOR_FAULT("index 4294967296 is outside extent 2 of axis 0");
  CHECK(box.to_vector() == std::vector(24, 0));
}

constexpr int misuse_line = __LINE__ + 3;
__global__ void misuse(cr::tensor_view<int, 2, cr::contiguous_rows> t, int which) {
  switch (which) {
    case 0: t.select(1, 4)(0) = 1; break;
    case 1: t.slice(0, 2, 7, 2)(0, 0) = 1; break;
    case 2: t.permute({which - 2, 0})(0, 0) = 1; break;
    case 3: t.permute({1, 0}).reshape<1>({12})(0) = 1; break;
    case 4: t.row(3)[0] = 1; break;
    default: t.select(which, 0)(0) = 1;
  }
}

TEST_CASE("a kernel's bad part is reported with the host's words") {
  cr::device_tensor<int, 2> matrix({3, 4});
  int which = 0;
  for (const char* const problem :
       {"index 4 is outside extent 4 of axis 1", "slice 2:7:2 does not fit in extent 3 of axis 0", "names axis 0 twice",
        "axis 0 has stride 1 and not 12", "index 3 is outside extent 3 of axis 0", "axis 5 is outside 0 to 1"}) {
    cr::launch<1, 1>(misuse, matrix, which);
    CHECK_TENSOR_FAULT(problem, "in misuse", support::at_line(misuse_line + which));
    ++which;
  }
  CHECK(matrix.to_vector() == std::vector(12, 0));
}

struct set_first {
  __device__ void operator()(std::size_t /*index*/) const { cells(0, 0, 0) = 1; }
  cr::tensor_view<int, 3> cells;
};

TEST_CASE("a tensor view must lie in its allocation, and that must still be there") {
  cr::device_tensor<int, 3> box({2, 3, 4});
  const cr::tensor_view<int, 3> too_long(box.data(), {2, 3, 4}, {1 << 28, 4, 1}),
      stale = box.view().slice(0, 1, -1, -1);
  CHECK_REFUSED((cr::launch<1, 1>(store, too_long, 0, 0, 0)), "argument 1", "its allocation ends");
  CHECK_REFUSED(cr::fill(too_long, 1), "its allocation ends");
  cr::launch<1, 1>(store, stale, 1, 0, 0);
  CHECK(box.to_vector()[0] == 9);
  box = {};
  box = cr::device_tensor<int, 3>({2, 3, 4});
  CHECK_REFUSED((cr::launch<1, 1>(store, stale, 0, 0, 0)), "outlived its memory");
  CHECK_REFUSED(cr::to_vector(stale), "outlived its memory");
  CHECK_REFUSED(cr::for_each(1, set_first{stale}), "outlived its memory");
}

TEST_CASE_TEMPLATE("a graph is refused once its buffer has another size or place", Buffer, cr::device_buffer<int>,
                   cr::managed_buffer<int>, cr::pinned_buffer<int>, cr::stream_buffer<int>) {
  Buffer cells;
  cells.reserve(16);
  cells.resize(8);
  const auto graph_of = [](cr::device_span<int> part) {
    return cr::capture([&](cr::stream_ref s) { cr::launch<1, 8>(s, support::add_to_each<int>, part, 1); });
  };
  const cr::graph whole = graph_of(cells), front = graph_of(cells.subspan(0, 4));
  cells.resize(9);
  CHECK_REFUSED(whole.launch(), "the buffer of 32 bytes", "checked_tensor_test.cu", "resized");
  front.launch();
  cells.resize(3);
  CHECK_REFUSED(front.launch(), "resized");
  cells.resize(8);
  whole.launch();
  CHECK(cells.to_vector() == std::vector{2, 2, 2, 1, 1, 1, 1, 1});
  cells.reserve(17);
  CHECK_REFUSED(whole.launch(), "cannot replay the graph");
  CHECK_REFUSED(front.launch(), "cannot replay the graph");

  cells.clear();
  const cr::graph of_nothing = graph_of(cells);
  const cr::graph covers_nothing =
      cr::capture([&](cr::stream_ref s) { cr::launch(s, cr::cover<32>(0), support::add_to_each<int>, cells, 1); });
  const cr::graph fills_nothing = cr::capture([&](cr::stream_ref s) { cr::fill_async(s, cells, 1); });
  cells.resize(1);
  for (const cr::graph* const graph : {&of_nothing, &covers_nothing, &fills_nothing})
    CHECK_REFUSED(graph->launch(), "the buffer of 0 bytes");

  const cr::graph resizes = cr::capture([&](cr::stream_ref s) {
    cr::fill_async(s, cells, 1);
    cells.resize(2, cr::uninitialized);
  });
  resizes.launch();
  cells.resize(3);
  CHECK_REFUSED(resizes.launch(), "resized");
}

TEST_CASE("on a framework's stream a checked launch waits, except in a capture") {
  const cr::stream own(cr::non_blocking);
  const cr::stream_ref stream = cr::detail::with_checked_waits(own);
  cr::device_tensor<int, 3> box({1, 1, 1});
  CHECK_SAYS(cr::kernel_fault, (cr::launch<1, 1>(stream, store, box, 0, 0, 1)), "of axis 2");
  cr::capture(stream, [&] { cr::launch<1, 1>(stream, store, box, 0, 0, 0); }).launch();
  CHECK(box.to_vector()[0] == 9);
}

}  // namespace checked_tensor_test
