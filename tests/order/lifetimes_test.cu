// Memory is freed, and moves, after its last use, and is refused from then on.
#include "support/order.cuh"

namespace lifetimes_test {

using support::all_are;
using support::quick_copy;
using support::slow_copy;

ORDER_CASE("a stream_buffer is freed after every stream that uses it") {
  const cr::memory_pool pool;
  for (const bool is_unordered : {false, true}) {
    {
      cr::stream_buffer<int> lent(second, count, pool);
      cr::fill_async(second, lent, 1);
      second.synchronize();
      cr::launch<1, 32>(first, slow_copy, is_unordered ? cr::unordered(lent) : lent.span(), result);
    }
    cr::stream_buffer<int> reused(second, count, pool);
    second.synchronize();
    CHECK(first.is_done());
    CHECK(all_are(result.to_vector(), 1));
  }
}

ORDER_CASE("it grows after them, and even unordered work follows its allocation") {
  cr::stream_buffer<int> growing(second, count);
  write_slowly(cr::unordered(growing), 1);
  growing.reserve(2 * count);
  cr::launch<1, 32>(quick_copy, cr::unordered(growing), result);
  CHECK(all_are(result.to_vector(), 1));

  cr::launch<1, 32>(first, support::slow_fill<int>, growing, 3);
  cr::stream_buffer<int> moved(first, count);
  cr::fill_async(first, moved, 4);
  moved.reserve(2 * count);
  cr::launch<1, 32>(second, quick_copy, cr::unordered(moved), result);
  CHECK(all_are(result.to_vector(), 4));

  write_slowly(cells, 2);
  const cr::stream_buffer<int> late(first, count);
  cr::launch<1, 32>(second, quick_copy, cr::unordered(late), result);
  CHECK(all_are(result.to_vector(), 0));
  CHECK(first.is_done());
}

ORDER_CASE("a device_buffer moves after work on a stream that curail has never seen") {
  cudaStream_t unseen = nullptr;
  cr::check(cudaStreamCreateWithFlags(&unseen, cudaStreamNonBlocking));
  support::launch_raw(unseen, 32, support::slow_fill<int>, {cells.data(), count}, 1);
  cells.reserve(2 * count);
  CHECK(all_are(cells.to_vector(), 1));
  cr::check(cudaStreamDestroy(unseen));
}

ORDER_CASE("it is freed after raw work on its address") {
  {
    cr::stream_buffer<int> lent(second, count);
    second.synchronize();
    support::launch_raw(first.get(), 32, slow_copy, {lent.data(), count}, result);
  }
  second.synchronize();
  CHECK(first.is_done());
}

ORDER_CASE("any other buffer moves after all the device's work") {
  write_slowly(cr::unordered(cells), 1);
  cells.reserve(2 * count);
  CHECK(all_are(cells.to_vector(), 1));
}

ORDER_CASE("a stream_buffer starts as zeros, whatever its memory held") {
  const cr::memory_pool pool;
  for (int round = 0; round < 3; ++round) {
    cr::stream_buffer<int> reused(first, count, pool);
    CHECK(all_are(reused.to_vector(), 0));
    cr::fill(reused, 7);
    reused.resize(1);
    reused.resize(count);
    CHECK(all_are(cr::to_vector(reused.subspan(1, count - 1)), 0));
  }
}

struct holder {
  int count;
  cr::device_span<int> cells;
};
__global__ void touch(holder held) { held.cells[0] = held.count; }

TEST_CASE_TEMPLATE("a stale view or graph is refused, with the line that made the buffer", Buffer,
                   cr::device_buffer<int>, cr::pinned_buffer<int>, cr::stream_buffer<int>) {
  const cr::stream stream;
  for (const bool is_freed : {true, false}) {
    const std::string made = "lifetimes_test.cu:" + std::to_string(__LINE__ + 2) + " ";
    Buffer cells;
    cells.resize(4);
    const cr::device_span<int> view = cells;
    const cr::graph graph = cr::capture([&](cr::stream_ref on) { cr::launch<1, 1>(on, touch, holder{1, view}); });
    is_freed ? void(cells = {}) : cells.reserve(8);
    const cr::device_buffer<int> next(4);
    CHECK_REFUSED((cr::launch<1, 1>(support::add_to_each<int>, view, 1)), "argument 1", made);
    CHECK_REFUSED((cr::launch<1, 1>(stream, touch, holder{1, cr::unordered(view)})), "argument 1", made);
    CHECK_REFUSED(cr::to_vector(view.subspan(1, 1)), made);
    CHECK_REFUSED(cr::fill_async(stream, view, 1), made);
    CHECK_REFUSED(graph.launch(), "cannot replay", made);
    CHECK(all_are(next.to_vector(), 0));
  }
}

ORDER_CASE("views and pending work follow their memory through a move, a release and an adoption") {
  const cr::device_span<int> view = cells;
  cr::device_buffer<int> moved = std::move(cells);
  write_slowly(view, 1);
  int* const raw = moved.release();
  cr::launch<1, 32>(second, quick_copy, view, result);
  CHECK(all_are(result.to_vector(), 1));
  write_slowly(view, 2);
  CHECK(all_are(cr::device_buffer<int>::adopt(raw, count).to_vector(), 2));
}

}  // namespace lifetimes_test
