// Each case ends the CUDA context or the process, so CTest runs each by itself.
#include <chrono>
#include <future>
#include <optional>
#include <vector>

#include "support/staging.hpp"

namespace fatal_test {

__global__ void increment(cr::device_span<int> count) { ++count[0]; }

__global__ void crash([[maybe_unused]] int* wild) {
#ifdef CURAIL_SIMULATOR
  __trap();
#else
  *wild = 1;
#endif
}

TEST_CASE("unwinding") {
  const support::failure_log failures;
  bool caught = false;
  try {
    const support::eager_staging staging(3);
    const cr::stream stream;
    const cr::event event;
    const cr::memory_pool pool;
    const cr::device_buffer<int> device(std::vector<int>(100'000));
    const cr::managed_buffer<int> managed(1);
    const cr::pinned_buffer<int> pinned(1);
    const cr::pitched_buffer<int, 2> pitched({2, 2});
    const cr::stream_buffer<int> pooled(stream, 1, pool);
    const cr::graph graph = cr::capture([](cr::stream_ref) {});
    cr::launch<1, 1>(crash, cr::unchecked(reinterpret_cast<int*>(8)));
    static_cast<void>(device.to_vector());
  } catch (const cr::error& failure) {
    caught = true;
    CHECK(failure.code() == (cr::is_simulated ? cudaErrorLaunchFailure : cudaErrorIllegalAddress));
    CHECK(failure.is_sticky());
    CHECK(support::says(failure.what(), {"a copy failed"}));
  }
  CHECK(caught);
  CHECK(support::failure_log::seen.size() >= 4);
  CHECK_SAYS(cr::error, (cr::launch<1, 1>(crash, nullptr)), "every later call fails");
  CHECK_SAYS(cr::error, cr::device_buffer<int>(1), "every later call fails");
}

TEST_CASE("callback") {
  const support::failure_log failures;
  const cr::stream stream;
  std::promise<void> promise;
  std::future<void> future = promise.get_future();
  cr::pinned_buffer<int> cell(1);
  cr::launch<1, 1>(stream, crash, cell);  // Loading a kernel can wait, so that is done first.
  cr::launch<1, 1>(stream, support::slow_fill<int>, cell, 1);
  cr::launch<1, 1>(stream, crash, cr::unchecked(reinterpret_cast<int*>(8)));
  stream.enqueue([kept = std::move(promise)]() mutable { kept.set_value(); });
  CHECK_THROWS_AS(stream.synchronize(), cr::error);
  REQUIRE(future.wait_for(std::chrono::seconds(30)) == std::future_status::ready);
  CHECK_THROWS_AS(future.get(), std::future_error);  // Destroyed, and not called.
}

struct long_lived {
  cr::stream stream;
  cr::event event;
  cr::device_buffer<int> device{1};
  cr::pinned_buffer<int> pinned{1};
  cr::stream_buffer<int> pooled{stream, 1};
};
// Constructed before the runtime starts, and so destroyed after it has gone. CTest checks that nothing is printed.
std::optional<long_lived> global;

TEST_CASE("exit") {
  cr::set_staging({3, 8192, 1000, 0});
  support::generator random(30);
  CHECK(support::survives_round_trip(100'000, 0, random));
  CHECK(global.emplace().device.size() == 1);
}

TEST_CASE("reset") {
  cr::set_staging({3, 8192, 1000, 0});
  support::generator random(31);
  const auto count_launches = [] {  // The later ones use a handle that must not outlive its context.
    cr::device_buffer<int> count(1);
    for (int launch = 0; launch < 3; ++launch) cr::launch<1, 1>(increment, count);
    return count.to_vector()[0];
  };
  CHECK(support::survives_round_trip(100'000, 0, random));
  CHECK(count_launches() == 3);
  cr::check(cudaDeviceReset());
  CHECK(count_launches() == 3);
  CHECK(support::survives_round_trip(100'000, 0, random));
}

// CTest requires the status 1 of these two, and 0 of the third.

TEST_CASE("unthrown_callback") {
  const cr::stream stream;
  stream.enqueue([] { throw std::range_error("nobody waits"); });
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
}

TEST_CASE("unthrown_crash") {
  const cr::device_buffer<int> cell(1);
  CHECK_NOTHROW(cr::launch<1, 1>(crash, cr::unchecked(reinterpret_cast<int*>(8))));
}

TEST_CASE("thrown_crash") {
  const cr::device_buffer<int> cell(1);
  cr::launch<1, 1>(crash, cr::unchecked(reinterpret_cast<int*>(8)));
  CHECK_THROWS_AS(cr::synchronize(), cr::error);
}

}  // namespace fatal_test
