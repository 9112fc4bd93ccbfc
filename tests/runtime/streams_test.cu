#include <stdexcept>
#include <thread>
#include <type_traits>
#include <utility>

#include "support/support.cuh"

namespace streams_test {

static_assert(!std::is_convertible_v<cr::stream, cr::stream_ref> && std::is_trivially_copyable_v<cr::stream_ref>);

TEST_CASE("a stream is blocking and of normal priority unless asked") {
  const auto settings = [](const cr::stream& stream) {
    std::pair<unsigned, int> found;
    cr::check(cudaStreamGetFlags(stream.get(), &found.first));
    cr::check(cudaStreamGetPriority(stream.get(), &found.second));
    return found;
  };
  int highest = 0;
  cr::check(cudaDeviceGetStreamPriorityRange(nullptr, &highest));
  CHECK(settings(cr::stream()) == std::pair(0U, 0));
  CHECK(settings(cr::stream(cr::stream_priority::highest)) == std::pair(0U, highest));
  CHECK(settings(cr::stream(cr::non_blocking, cr::stream_priority{-1})) == std::pair(1U, -1));
}

TEST_CASE("streams and events take and give native handles") {
  CHECK(cr::stream_ref(nullptr).get() == cudaStreamLegacy);
  cr::stream stream;
  cudaStream_t raw_stream = stream.release();
  CHECK_REFUSED(stream.synchronize(), "stream is empty");
  CHECK_REFUSED(cr::stream_ref(stream), "stream is empty");
  CHECK(cr::stream_ref(raw_stream).is_done());
  CHECK(cr::stream::adopt(raw_stream).get() == raw_stream);
  CHECK_REFUSED(cr::stream::adopt(cudaStreamPerThread), "default stream");
  CHECK_REFUSED(cr::stream::adopt(nullptr), "null handle");

  cr::event event;
  cudaEvent_t raw_event = event.release();
  CHECK_REFUSED(event.record(), "event is empty");
  CHECK(cr::event::adopt(raw_event).get() == raw_event);
}

TEST_CASE("host callbacks run in stream order, and their exceptions reach the handler") {
  const support::failure_log failures;
  const cr::stream stream;
  cr::pinned_buffer<int> cell(1);
  int seen = 0;
  cr::launch<1, 1>(stream, support::slow_fill<int>, cell, 5);
  stream.enqueue([&] { seen = cell[0]; });
  stream.enqueue([] { throw std::runtime_error("bad luck"); });
  stream.enqueue([] { throw 1; });
  stream.enqueue([] { static_cast<void>(cr::narrow<char>(999)); });
  stream.synchronize();
  CHECK(seen == 5);
  REQUIRE(support::failure_log::seen.size() == 3);
  CHECK(support::says(support::failure_log::seen[0], {"callback threw: bad luck"}));
  CHECK(support::says(support::failure_log::seen[1], {"not a std::exception"}));
  CHECK(support::says(support::failure_log::seen[2], {"999 is outside"}));
}

TEST_CASE("timing waits for the work") {
  cr::pinned_buffer<int> cell(1);
  CHECK(cr::time_ms([&] { cr::launch<1, 1>(support::slow_fill<int>, cell, 5); }) > 0);
  CHECK(cell[0] == 5);
  CHECK(cr::time_ms([&](cr::stream_ref s) { cr::fill_async(s, cell, 6); }) >= 0);
  CHECK(cell[0] == 6);

  cr::event timed, untimed(cr::no_timing);
  CHECK_SAYS(cr::error, cr::elapsed_ms(timed, timed), "must have been recorded");
  timed.record();
  untimed.record();
  CHECK_SAYS(cr::error, cr::elapsed_ms(timed, untimed), "no_timing");
}

TEST_CASE("devices describe themselves") {
  REQUIRE(cr::device_count() >= 1);
  CHECK(cr::devices().size() == static_cast<std::size_t>(cr::device_count()));
  const cr::device gpu = cr::device::current();
  const cr::device_properties is = gpu.properties();
  CHECK(!is.name.empty());
  CHECK(is.multiprocessors == gpu.attribute(cudaDevAttrMultiProcessorCount));
  CHECK(is.compute_capability / 10 == gpu.attribute(cudaDevAttrComputeCapabilityMajor));
  CHECK(is.shared_bytes_per_block >= cr::limits::static_shared_bytes);
  CHECK(gpu.memory().total_bytes == is.memory_bytes);
  CHECK(gpu.can_access(gpu));
  CHECK_REFUSED(cr::device(cr::device_count()), "the devices are 0 to " + std::to_string(cr::device_count() - 1));
  CHECK_REFUSED(cr::device_guard(-1), "no device -1");
}

TEST_CASE("with no handler, a wait throws what a host function threw") {
  const cr::stream stream(cr::non_blocking), other(cr::non_blocking);
  stream.enqueue([] { throw std::range_error("the first"); });
  stream.enqueue([] { throw cr::usage_error("curail: the second"); });
  cr::check(cudaStreamSynchronize(stream.get()));
  std::thread([&] { CHECK_NOTHROW(other.synchronize()); }).join();
  CHECK_SAYS(cr::error, stream.synchronize(), "a host callback threw: the first");
  CHECK_REFUSED(other.synchronize(), "the second");
  CHECK_NOTHROW(cr::synchronize());
}

}  // namespace streams_test
