// What a checked launch, or a replay of one, finds wrong with the memory in its arguments.
#define CURAIL_CHECKED 1

#include <vector>

#include "support/support.cuh"

namespace checked_arguments_test {

constexpr auto add_to_each = support::add_to_each<int>;

__global__ void touch_corner(cr::device_view<int, 2> cells) { cells[{0, 0}] = 1; }
__global__ void store(int* cell) { *cell = 1; }

TEST_CASE("a view of freed memory is refused, though another buffer has its address") {
  cr::device_buffer<int> owner(4);
  const cr::device_span<int> taken = owner, made(owner.data(), 4);
  owner = {};
  owner = cr::device_buffer<int>(4);
  CHECK_REFUSED((cr::launch<1, 1>(add_to_each, taken, 1)), "add_to_each", "argument 1", "freed or replaced");
  CHECK_REFUSED((cr::launch<1, 1>(add_to_each, made.subspan(1, 1), 1)), "freed or replaced");
  CHECK_REFUSED((cr::launch<1, 1>(store, taken)), "freed or replaced");
  CHECK_REFUSED((cr::launch<1, 1>(touch_corner, cr::device_view(taken, cr::shape{2, 2}))), "freed or replaced");
  CHECK_REFUSED(cr::fill(taken, 1), "freed or replaced");
  CHECK(owner.to_vector() == std::vector(4, 0));

  const cr::stream stream;
  cr::stream_buffer<int> pooled(stream, 4);
  const cr::device_span<int> from_pool = pooled;
  pooled = {};
  pooled = cr::stream_buffer<int>(stream, 4);
  const bool is_emulated = std::getenv("CURAIL_DETAIL_RUN_CUOBJDUMP") != nullptr;  // Which uses no address twice.
  CHECK((pooled.data() == from_pool.data()) == !is_emulated);
  CHECK_REFUSED((cr::launch<1, 1>(stream, add_to_each, from_pool, 1)), "freed or replaced");
}

struct batch {
  int count;
  cr::device_span<int> parts[2];
};

__global__ void touch_batch(batch work) {
  for (int part = 0; part < work.count; ++part) work.parts[part][0] = 1;
}

TEST_CASE("so is one in a struct or a lambda, over memory that curail did not allocate") {
  cr::device_buffer<int> kept(1);
  int* raw = nullptr;
  cr::check(cudaMalloc(&raw, sizeof *raw));
  const cr::device_span<int> stale(raw, 1);
  cr::launch<1, 1>(touch_batch, batch{2, {kept, stale}});
  cr::check(cudaFree(raw));
  const cr::device_buffer<int> next(1);
  CHECK_REFUSED((cr::launch<1, 1>(touch_batch, batch{2, {kept, stale}})), "touch_batch", "argument 1",
                "freed or replaced");
  const auto store_one = [=] __device__(std::size_t i) { stale[i] = 1; };
  CHECK_REFUSED(cr::for_each(1, store_one), "freed or replaced");
  CHECK(next.to_vector()[0] == 0);
}

TEST_CASE("a view must be the device's, aligned, and inside its allocation") {
  cr::device_buffer<int> cells(8);
  std::vector<int> host(8);
  const auto launch_with = [](cr::device_span<int> span) { cr::launch<1, 1>(add_to_each, span, 1); };
  CHECK_REFUSED(launch_with({cells.data() + 2, 7}), "spans 28 bytes", "ends after 24");
  CHECK_REFUSED((cr::launch<1, 1>(touch_corner, cr::device_view<int, 2>(cells.data(), {2, 3}, 16))), "spans 40 bytes");
  CHECK_REFUSED(launch_with({reinterpret_cast<int*>(reinterpret_cast<char*>(cells.data()) + 2), 1}),
                "aligned to the 4");
  launch_with({host.data(), 0});
  if (!cr::device::current().properties().pageable_memory_access) {
    CHECK_REFUSED(launch_with({host.data(), 8}), "in no allocation", "the host's memory");
    const auto in_capture = [&](cr::stream_ref s) {
      cr::launch<1, 1>(s, add_to_each, cr::device_span(host.data(), 8), 1);
    };
    CHECK_REFUSED(cr::capture(in_capture), "the host's memory");
  }

  const cr::scoped_pin front(std::span<int>(host).first(4)), back(std::span<int>(host).last(4));
  launch_with({host.data(), 8});
  cr::synchronize();
  CHECK(host == std::vector(8, 1));
}

TEST_CASE("a view of memory that a raw capture allocates passes") {
  cr::device_buffer<int> result(1);
  cr::capture([&](cr::stream_ref s) {
    int* memory = nullptr;
    cr::check(cudaMallocAsync(&memory, sizeof(int), s));
    const cr::device_span scratch(memory, 1);
    cr::fill_async(s, scratch, 0);
    cr::launch<1, 1>(s, add_to_each, scratch, 5);
    cr::memcpy_async(s, result, scratch);
    cr::check(cudaFreeAsync(memory, s));
  }).launch();
  CHECK(result.to_vector()[0] == 5);
}

TEST_CASE("a graph is refused once any memory that it uses is freed or replaced") {
  cr::pinned_buffer<int> pinned(1);
  for (int use = 0; use < 6; ++use) {
    CAPTURE(use);
    cr::device_buffer<int> cell(1);
    const auto work = [&](cr::stream_ref s) {
      if (use == 0) cr::launch<1, 1>(s, add_to_each, cell, 1);
      if (use == 1) cr::launch<1, 1>(s, store, cell.data());
      if (use == 2) cr::launch<1, 1>(s, touch_batch, batch{1, {cell, {}}});
      if (use == 3) cr::memcpy_async(s, pinned, cell);
      if (use >= 4) cr::fill_async(s, cell, 7);
    };
    cr::graph graph = cr::capture(work);
    if (use == 5) graph = cr::capture([&](cr::stream_ref s) { graph.launch(s); });
    graph.launch();
    cell = {};
    cell = cr::device_buffer<int>(1);
    CHECK_REFUSED(graph.launch(), "cannot replay the graph: the buffer made at", "checked_arguments_test.cu",
                  "freed or replaced");
    CHECK_REFUSED(cr::capture([&](cr::stream_ref s) { graph.launch(s); }), "freed or replaced");
    CHECK(cell.to_vector()[0] == 0);
    graph.update(work);
    graph.launch();
  }
}

}  // namespace checked_arguments_test
