// The manual's table of what calls and owners do inside, across and after a capture. graph_test.cu has the refusals.
#include <cstdint>
#include <stdexcept>
#include <vector>

#include "support/support.cuh"

namespace captures_test {

constexpr auto add_to_each = support::add_to_each<int>;

/// A capture as a framework makes one.
template <class Work>
cr::graph capture_raw(cr::stream_ref stream, Work work) {
  cudaGraph_t graph = nullptr;
  cr::check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  work(stream);
  cr::check(cudaStreamEndCapture(stream, &graph));
  return cr::graph::adopt(graph);
}

/// Calls test(capture), where capture(stream, work) is first curail's and then a raw one.
template <class Test>
void with_both_captures(Test test) {
  const support::failure_log failures;
  test([](cr::stream_ref stream, auto work) { return cr::capture(stream, work); });
  test([](cr::stream_ref stream, auto work) { return capture_raw(stream, work); });
  CHECK(support::failure_log::seen.empty());
}

TEST_CASE("everything that takes a stream is recorded, in anybody's capture") {
  with_both_captures([](auto capture) {
    const cr::stream stream, side(cr::non_blocking);
    cr::managed_buffer<int> cells(2);
    cr::pinned_buffer<int> first(2), second(2);
    cr::event forked(cr::no_timing);
    int calls = 0;
    const cr::graph inner = cr::capture([&](cr::stream_ref s) { cr::launch<1, 2>(s, add_to_each, cells, 1); });
    const cr::graph graph = capture(stream, [&](cr::stream_ref s) {
      cells.prefetch_to_device_async(s);
      cr::stream_buffer<int> scratch(s, 2);
      cr::fill_async(s, scratch, 300);
      cr::memcpy_async(s, cells, scratch);
      forked.record(s);
      side.wait(forked);
      inner.launch(side);
      inner.launch(side);
      scratch.release_after(side);
      cells.prefetch_to_host_async(s);
      cr::memcpy_async(s, first, cells);
      cr::memcpy_async(s, second, first);
      s.enqueue([&] { ++calls; });
    });
    CHECK(second.to_vector() == std::vector{0, 0});
    graph.launch(stream);
    graph.launch();
    CHECK(second.to_vector() == std::vector{302, 302});
    CHECK(calls == 2);
  });
}

TEST_CASE("making streams, events and pools, and asking questions, leaves a capture whole") {
  with_both_captures([](auto capture) {
    const cr::stream stream;
    cr::device_buffer<int> cell(1);
    capture(stream, [&](cr::stream_ref s) {
      const cr::stream made;
      const cr::event event;
      const cr::memory_pool pool;
      const cr::device gpu = cr::device::current();
      CHECK((pool.usage().used_bytes == 0 && gpu.memory().free_bytes != 0 && !gpu.properties().name.empty()));
      cr::set_staging(cr::get_staging());
      cr::launch(s, cr::resident<32>(add_to_each).cooperative(), add_to_each, cell, 1);
    }).launch();
    CHECK(cell.to_vector()[0] == 1);
  });
}

TEST_CASE("events time a graph at each replay") {
  cr::pinned_buffer<int> cell(1);
  cr::event start, stop, untimed(cr::no_timing);
  const cr::stream stream(cr::non_blocking), side(cr::non_blocking);
  const cr::graph graph = cr::capture([&](cr::stream_ref s) {
    cr::event gone_before_the_replay;
    gone_before_the_replay.record(s);
    side.wait(gone_before_the_replay);
    start.record(side);
    cr::launch<1, 1>(side, support::slow_fill<int>, cell, 1);
    stop.record(side);
    s.wait(stop);
    untimed.record(s);
  });
  CHECK_SAYS(cr::error, stop.synchronize(), "recorded inside a capture", "replay the graph first");
  for (int replay = 0; replay < 2; ++replay) {
    cell[0] = 0;
    graph.launch(stream);
    CHECK(cr::elapsed_ms(start, stop) > 0);
    CHECK(cell[0] == 1);
  }
  CHECK_SAYS(cr::error, untimed.is_done(), "inside a capture", "no_timing");
  CHECK_SAYS(cr::error, stream.wait(untimed), "inside a capture");
  CHECK_SAYS(cr::error, cr::capture([&](cr::stream_ref s) { s.wait(stop); }), "uncaptured work");
  untimed.record(stream);
  untimed.synchronize();
}

TEST_CASE("a stream_buffer that is kept from a capture serves one replay") {
  with_both_captures([](auto capture) {
    const cr::stream stream, other(cr::non_blocking);
    cr::pinned_buffer<int> finished(1);
    cr::stream_buffer<int> kept;
    const auto work = [&](cr::stream_ref s) {
      kept = cr::stream_buffer<int>(s, 1);
      cr::launch<1, 1>(s, support::slow_fill<int>, kept, 5);
      cr::memcpy_async(s, finished, kept);
    };
    const cr::graph unused = capture(stream, work);
    CHECK_REFUSED(kept.to_vector(), "a graph that has not been replayed");
    kept = {};

    const cr::graph graph = capture(stream, work);
    graph.launch(other);
    CHECK_SAYS(cr::error, graph.launch(other), "made in the capture and kept can serve one replay only");
    kept = {};
    CHECK(finished[0] == 5);
  });
}

TEST_CASE("another graph may use it, and dropping it inside a later capture frees it at once") {
  const cr::stream stream;
  cr::device_buffer<int> result(1);
  cr::stream_buffer<int> kept;
  const cr::graph first = cr::capture(stream, [&] {
    kept = cr::stream_buffer<int>(stream, 1);
    cr::fill_async(stream, kept, 300);
  });
  const cr::graph second = cr::capture(stream, [&] { cr::memcpy_async(stream, result, kept); });
  first.launch(stream);
  second.launch(stream);
  const cr::graph third = cr::capture(stream, [&] {
    kept = {};
    cr::launch<1, 1>(stream, add_to_each, result, 1);
  });
  third.launch(stream);
  third.launch(stream);
  CHECK(result.to_vector()[0] == 302);
}

TEST_CASE("one that is kept from a capture that failed is dropped without a word") {
  const support::failure_log failures;
  cr::stream_buffer<int> kept;
  const auto failing = [&](cr::stream_ref s) {
    kept = cr::stream_buffer<int>(s, 1);
    throw std::range_error("");
  };
  CHECK_THROWS_AS(static_cast<void>(cr::capture(failing)), std::range_error);
  kept = {};
  CHECK(support::failure_log::seen.empty());
}

TEST_CASE("an older stream_buffer that is dropped inside a capture is freed after its work") {
  with_both_captures([](auto capture) {
    const cr::stream stream;
    const cr::memory_pool pool;
    cr::pinned_buffer<int> finished(1);
    cr::stream_buffer<int> on_captured(stream, 1, pool), on_default(cr::stream_ref(), 1, pool);
    cr::launch<1, 1>(stream, support::slow_fill<int>, on_captured, 1);
    cr::memcpy_async(stream, finished, on_captured);
    const cr::graph graph = capture(stream, [&](cr::stream_ref) {
      on_captured = {};
      CHECK(finished[0] == 1);
      on_default = {};
    });
    cr::synchronize();
    CHECK(pool.usage().used_bytes == 0);
  });
}

TEST_CASE("a graph that allocates is refused inside another, and its memory can be trimmed") {
  const auto reserved = [] {
    std::uint64_t bytes = 0;
    cr::check(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrReservedMemCurrent, &bytes));
    return bytes;
  };
  {
    const cr::graph graph = cr::capture([](cr::stream_ref s) { const cr::stream_buffer<char> scratch(s, 4 << 20); });
    static_cast<void>(cr::capture([&](cr::stream_ref s) { CHECK_REFUSED(graph.launch(s), "a graph that allocates"); }));
    graph.launch();
    cr::synchronize();
  }
  CHECK(reserved() >= 4 << 20);
  cr::default_pool().trim();
  CHECK(reserved() == 0);
}

TEST_CASE("a capture on a project's own stream keeps CUDA's guard") {
  const cr::stream stream;
  cr::device_buffer<int> cell(1);
  cr::graph graph = cr::capture(stream, [&] { cr::check(cudaMemsetAsync(cell.data(), 1, 1, stream.get())); });
  const auto escaping = [&] { CHECK(cudaMemsetAsync(cell.data(), 2, 1) == cudaErrorStreamCaptureImplicit); };
  CHECK_SAYS(cr::error, graph.update(stream, escaping), "default stream");
  CHECK_REFUSED(cr::capture(nullptr, [] {}), "a default stream cannot be captured");
  graph.launch(stream);
  CHECK(cell.to_vector()[0] == 1);
}

}  // namespace captures_test
