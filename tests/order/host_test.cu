// The host waits for the work that concerns its memory, raw work too, and for no other non-blocking stream.
#include <span>

#include "support/order.cuh"

namespace host_test {

using support::all_are;
using support::launch_raw;
using support::quick_copy;
using support::slow_copy;

ORDER_CASE("a blocking call waits for its own memory on any stream") {
  write_slowly(cells, 1);
  CHECK(all_are(cells.to_vector(), 1));
  write_slowly(cells, 2);
  CHECK(all_are(cr::to_vector(cells.subspan(3, 4)), 2));
  write_slowly(cells, 3);
  cr::memcpy(result, cells);
  CHECK(all_are(result.to_vector(), 3));
  cr::launch<1, 32>(first, slow_copy, cells, result);
  cr::fill(cells, 4);
  CHECK(all_are(result.to_vector(), 3));
  write_slowly(cells, 5);
  CHECK(all_are(cr::to_vector(cr::tensor_view<int, 2>(cells, {8, 8}).permute({1, 0})), 5));
  cr::device_value<int> value;
  write_slowly(value, 6);
  CHECK(value.get() == 6);
}

__global__ void push_one(cr::append_view<int> to) { to.push_back(1); }

ORDER_CASE("and for no other") {
  load(push_one);
  cr::pinned_buffer<int> pinned(count);
  cr::device_buffer<int> kept;
  kept.reserve(1);
  cr::appender to_kept(kept);
  cr::launch<1, 32>(first, slow_copy, result, cells.subspan(0, 32));
  cr::launch<1, 1>(second, push_one, to_kept);
  cr::fill_async(second, pinned, 0);
  CHECK(all_are(result.to_vector(), 0));
  cr::fill(cells.subspan(32, 32), 0);
  CHECK(to_kept.commit() == 1);
  CHECK(pinned[0] == 0);
  CHECK(!first.is_done());
}

TEST_CASE_TEMPLATE("the host's own access waits", Buffer, cr::managed_buffer<int>, cr::pinned_buffer<int>) {
  support::two_streams test;
  Buffer shared(test.count);
  int sum = 0;
  for (int round = 1; round <= 3; ++round) {
    test.write_slowly(shared, round);
    for (std::size_t i = 0; i < shared.size(); ++i) sum += shared[i];
  }
  CHECK(sum == 6 * 64);
  test.write_slowly(shared, 4);
  CHECK(all_are(shared, 4));
  test.write_slowly(shared, 5);
  CHECK(std::span(shared).back() == 5);

  cr::launch<1, 32>(test.first, slow_copy, shared, test.result);
  CHECK(std::as_const(shared)[0] == 5);
  CHECK(!test.first.is_done());
  for (int& value : shared) value = 6;
  CHECK(all_are(test.result.to_vector(), 5));
}

ORDER_CASE("in a host function it does not") {
  cr::pinned_buffer<int> pinned(count);
  int seen = 0;
  write_slowly(pinned, 1);
  first.enqueue([&] { seen = pinned[0] + *pinned.data(); });
  write_slowly(pinned, 2);
  first.synchronize();
  CHECK(seen == 2);
}

ORDER_CASE("time_ms covers every stream that its function uses") {
  cr::pinned_buffer<int> pinned(1);
  static_cast<void>(cr::time_ms([&] { write_slowly(pinned, 1); }));
  CHECK(support::peek(pinned) == 1);
  static_cast<void>(cr::time_ms(second, [&] { write_slowly(pinned, 2); }));
  CHECK(support::peek(pinned) == 2);

  cr::launch<1, 1>(second, support::slow_fill<int>, pinned, 3);  // The clock starts after this, and so does the work.
  static_cast<void>(cr::time_ms(second, [&] {
    cr::fill_async(first, cells, 0);
    first.synchronize();
    CHECK(support::peek(pinned) == 3);
  }));
}

ORDER_CASE("a scoped_pin outlasts its copies, and a copy of its range follows them") {
  std::vector<int> host(count);
  {
    const cr::scoped_pin pin(host);
    write_slowly(cells, 1);
    cr::memcpy_async(second, host, cells);
    cr::memcpy(result, host);
    CHECK(all_are(result.to_vector(), 1));
    write_slowly(cells, 2);
    cr::memcpy_async(second, host, cells);
  }
  CHECK(all_are(host, 2));
}

__global__ void slow_store(int* cells, int value) {
  for (int i = 0; i < 300; ++i) __nanosleep(100'000);
  cells[threadIdx.x] = value;
}

ORDER_CASE("raw work on an address and a stream that curail gave out is waited for") {
  load(slow_store);
  launch_raw(first.get(), count, slow_store, cells.data(), 1);
  CHECK(all_are(result.to_vector(), 0));
  CHECK(!first.is_done());
  CHECK(all_are(cells.to_vector(), 1));

  {
    const cr::stream brief(cr::non_blocking);
    launch_raw(brief.get(), count, slow_store, cells.data(), 2);
  }
  CHECK(all_are(cells.to_vector(), 2));

  const cr::graph raw = cr::capture([&](cr::stream_ref on) { launch_raw(on, count, slow_store, cells.data(), 3); });
  raw.launch(second);
  cr::launch<1, 32>(quick_copy, cells, result);
  CHECK(all_are(result.to_vector(), 3));

  const cr::graph typed = cr::capture([&](cr::stream_ref on) { cr::launch<1, count>(on, slow_store, result, 4); });
  cr::check(cudaGraphLaunch(typed.executable(), first.get()));
  CHECK(all_are(result.to_vector(), 4));
}

__global__ void push_slowly(cr::append_view<int> to) {
  for (int i = 0; i < 300; ++i) __nanosleep(100'000);
  to.push_back(1);
}

ORDER_CASE("a commit waits for a raw launch on a stream that curail has never seen") {
  load(push_slowly);
  cr::appender to_cells(cells);
  cells.clear();
  cudaStream_t stream = nullptr;
  cr::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  launch_raw(stream, 1, push_slowly, to_cells.view());
  CHECK(to_cells.commit() == 1);
  cr::check(cudaStreamDestroy(stream));
}

ORDER_CASE("a capturing thread's call that would run at once on captured memory is refused") {
  cr::pinned_buffer<int> source(count, 1), target(count);
  const cr::graph graph = cr::capture([&](cr::stream_ref on) {
    cr::launch<1, 32>(on, quick_copy, source, target);
    CHECK(std::as_const(source)[0] == 1);
    CHECK_REFUSED(source[0] = 2, "would run at once");
    CHECK_REFUSED(std::as_const(target)[0], "would run at once");
  });
  graph.launch(first);
  CHECK(all_are(target, 1));

  cudaGraph_t raw = nullptr;
  cr::check(cudaStreamBeginCapture(first.get(), cudaStreamCaptureModeRelaxed));
  cr::launch<1, 32>(first, quick_copy, cells, result);
  CHECK(all_are(cells.to_vector(), 0));
  CHECK_REFUSED(result.to_vector(), "would run at once");
  CHECK_REFUSED(cr::fill_async(second, cells, 1), "would run at once");
  cr::check(cudaStreamEndCapture(first.get(), &raw));
  cr::fill_async(second, cells, 2);
  cr::graph::adopt(raw).launch(first);
  CHECK(all_are(result.to_vector(), 2));
}

}  // namespace host_test
