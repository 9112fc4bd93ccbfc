// Loops and branches on the device.
#include <random>
#include <stdexcept>

#include "support/raw.cuh"

namespace conditional_test {

__global__ void is_below(const int* count, int limit, cr::condition holds) { holds.set(*count < limit); }
__global__ void is_odd(const int* count, cr::condition holds) { holds.set(*count % 2 != 0); }
__global__ void add(int* count, int more) { *count += more; }

auto below(cr::device_value<int>& count, int limit) {
  return
      [&count, limit](cr::stream_ref on, cr::condition holds) { cr::launch<1, 1>(on, is_below, count, limit, holds); };
}

auto adding(cr::device_value<int>& count, int more) {
  return [&count, more](cr::stream_ref on) { cr::launch<1, 1>(on, add, count, more); };
}

TEST_CASE("a loop tests before each turn, and later work waits for its end") {
  cr::device_value<int> count;
  const cr::graph graph = cr::capture([&](cr::stream_ref s) {
    cr::capture_while(s, below(count, 10), adding(count, 3));
    cr::launch<1, 1>(s, add, count, 100);
  });
  for (const auto& [first, last] : {std::pair(0, 112), {10, 110}, {9, 112}}) {
    count.set(first);
    graph.launch();
    CHECK(count.get() == last);
  }
}

TEST_CASE("loops and branches nest, with copies, fills and forks") {
  std::minstd_rand engine(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  for (int round = 0; round < 6; ++round) {
    const int rows = static_cast<int>(engine() % 6), columns = static_cast<int>(engine() % 4);
    cr::device_value<int> row, column, total, beside, copy;
    const cr::stream side(cr::non_blocking);
    const auto odd_row = [&](cr::stream_ref on, cr::condition holds) { cr::launch<1, 1>(on, is_odd, row, holds); };
    const auto each_column = [&](cr::stream_ref on) {
      cr::capture_if(on, odd_row, adding(total, 1));
      adding(column, 1)(on);
    };
    const auto each_row = [&](cr::stream_ref on) {
      side.wait(on);
      adding(beside, 2)(side);
      cr::fill_async(on, column, 0);
      cr::capture_while(on, below(column, columns), each_column);
      cr::memcpy_async(on, copy, total);
      adding(row, 1)(on);
      on.wait(side);
    };
    cr::capture([&](cr::stream_ref s) { cr::capture_while(s, below(row, rows), each_row); }).launch();
    CHECK(copy.get() == rows / 2 * columns);
    CHECK(beside.get() == 2 * rows);
  }
}

TEST_CASE("a body may use memory that its graph allocates outside it, and replay a plain graph") {
  cr::device_value<int> result;
  const cr::graph inner = cr::capture(adding(result, 10));
  const cr::graph graph = cr::capture([&](cr::stream_ref s) {
    cr::stream_buffer<int> count(s, 1);
    cr::fill_async(s, count, 0);
    cr::capture_while(
        s, [&](cr::stream_ref on, cr::condition again) { cr::launch<1, 1>(on, is_below, count, 3, again); },
        [&](cr::stream_ref on) {
          cr::launch<1, 1>(on, add, count.data(), 1);
          inner.launch(on);
        });
  });
  graph.launch();
  graph.launch();
  CHECK(result.get() == 60);
}

TEST_CASE("an update replaces a loop") {
  cr::device_value<int> count;
  cr::graph graph;
  for (const int limit : {4, 9}) {
    graph.update([&](cr::stream_ref s) { cr::capture_while(s, below(count, limit), adding(count, 1)); });
    graph.launch();
    CHECK(count.get() == limit);
  }
}

TEST_CASE("what a body cannot do is refused by name") {
  cr::device_value<int> count;
  const auto looping = [&](auto body) {
    return cr::capture([&](cr::stream_ref s) { cr::capture_while(s, below(count, 1), body); });
  };
  cr::event event;
  CHECK_REFUSED(looping([](cr::stream_ref on) { on.enqueue([] {}); }), "cannot call the host");
  CHECK_REFUSED(looping([](cr::stream_ref on) { cr::stream_buffer<int>(on, 1); }), "cannot allocate");
  CHECK_REFUSED(looping([&](cr::stream_ref on) { event.record(on); }), "event with timing");
  CHECK_REFUSED(looping([&](cr::stream_ref) { static_cast<void>(count.get()); }), "cannot be captured");
  int on_host[1];
  const auto download = [&](cr::stream_ref on) { cr::memcpy_async(on, on_host, count); };
  CHECK_REFUSED(looping(download), "cannot copy pageable host memory");
  const cr::graph downloading = cr::capture(download),
                  calling = cr::capture([](cr::stream_ref on) { on.enqueue([] {}); });
  const cr::graph nested = cr::capture([&](cr::stream_ref on) { calling.launch(on); });
  CHECK_REFUSED(looping([&](cr::stream_ref on) { downloading.launch(on); }), "cannot copy pageable host memory");
  CHECK_REFUSED(looping([&](cr::stream_ref on) { nested.launch(on); }), "cannot call the host");
  CHECK_REFUSED(looping([](cr::stream_ref on) { cr::check(cudaLaunchHostFunc(on, [](void*) {}, nullptr)); }),
                "cannot call the host");
  CHECK_THROWS_AS(looping([](cr::stream_ref) { throw std::range_error("the caller's"); }), std::range_error);

  const cr::stream stream;
  CHECK_REFUSED(cr::capture_if(stream, below(count, 1), adding(count, 1)), "must be part of a graph");
  const cr::graph loop = looping(adding(count, 1));
  CHECK_REFUSED(cr::capture([&](cr::stream_ref s) { loop.launch(s); }), "loops or branches");
  loop.launch(stream);
  CHECK(count.get() == 1);
}

TEST_CASE("a body that gives work to an outer stream is refused") {
  cr::device_value<int> count;
  const cr::stream side(cr::non_blocking);
  const auto with_body = [&](auto work) {
    return cr::capture([&](cr::stream_ref outer) {
      side.wait(outer);
      cr::capture_if(outer, below(count, 0), [&](cr::stream_ref) { work(outer); });
      outer.wait(side);
    });
  };
  CHECK_REFUSED(with_body(adding(count, 1)), "an outer stream");
  CHECK_REFUSED(with_body([&](cr::stream_ref) { cr::fill_async(side, count, 1); }), "an outer stream");
  CHECK_REFUSED(with_body([&](cr::stream_ref outer) { cr::check(cudaMemsetAsync(count.data(), 1, 4, outer)); }),
                "an outer stream");
  CHECK(count.get() == 0);
}

TEST_CASE("a loop may be part of a raw capture") {
  cr::device_value<int> count;
  const cr::stream stream;
  cudaGraph_t recorded = nullptr;
  REQUIRE(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal) == cudaSuccess);
  cr::capture_while(stream, below(count, 5), adding(count, 1));
  REQUIRE(cudaStreamEndCapture(stream.get(), &recorded) == cudaSuccess);
  const cr::graph graph = cr::graph::adopt(recorded);
  graph.launch(stream);
  CHECK(count.get() == 5);

  cudaGraphExec_t second = nullptr;
  CHECK(raw::fails_with(cudaGraphInstantiate(&second, recorded), cudaErrorNotSupported));
}

}  // namespace conditional_test
