// What only the simulator can show: several devices, and which calls are made.
#include "support/order.cuh"
#include "support/simulator.hpp"

namespace devices_test {

using support::all_are;
using support::quick_copy;

template <class Calls>
std::uint64_t runtime_calls(Calls calls) {
  const std::uint64_t before = cr::sim::call_count();
  calls();
  return cr::sim::call_count() - before;
}

SIMULATOR_CASE("the rule holds between devices") {
  cr::sim::set_device_count(2);
  support::two_streams near;
  const cr::device_guard guard(1);
  support::two_streams far;
  near.write_slowly(near.cells, 1);
  cr::memcpy_async(far.second, far.cells, near.cells);
  cr::fill_async(near.second, near.cells, 2);
  CHECK(all_are(near.cells.to_vector(), 2));
  CHECK(all_are(far.cells.to_vector(), 1));

  cr::memcpy_async(far.first, far.result, near.cells);
  near.cells = {};
  CHECK(all_are(far.result.to_vector(), 2));
}

SIMULATOR_CASE("a wait that the program has made is not made again") {
  support::two_streams test;
  const cr::stream third(cr::non_blocking);
  const auto copy = [&] { cr::launch<1, 32>(test.second, quick_copy, test.cells, test.result); };
  copy();
  test.second.synchronize();
  const std::uint64_t alone = runtime_calls(copy);
  test.second.synchronize();
  test.write_slowly(test.cells, 1);
  cr::event written;
  SUBCASE("for a stream") { test.second.wait(test.first); }
  SUBCASE("for an event") {
    written.record(test.first);
    test.second.wait(written);
  }
  SUBCASE("through a third stream") {
    third.wait(test.first);
    test.second.wait(third);
  }
  SUBCASE("on the host") { test.first.synchronize(); }
  CHECK(runtime_calls(copy) == alone);
  CHECK(all_are(test.result.to_vector(), 1));
}

SIMULATOR_CASE("bookkeeping for streams that come and go stays bounded") {
  cr::device_buffer<int> cells(1);
  const auto timelines = [] {
    const cr::detail::state_lock held;
    return cr::detail::timelines().all.size();
  };
  const std::size_t before = timelines();
  for (int round = 0; round < 1500; ++round) {
    cudaStream_t raw = nullptr;
    cr::check(cudaStreamCreate(&raw));
    const cr::stream owned;
    cr::fill_async(raw, cells, 0);
    cr::fill_async(owned, cells, 0);
    cr::check(cudaStreamDestroy(raw));
    if (round % 16 == 0) cr::check(cudaDeviceSynchronize());
  }
  CHECK(timelines() <= before + 400);
}

}  // namespace devices_test
