// The library on machines that only the simulator can offer.
#include <stdexcept>
#include <vector>

#include "support/simulator.hpp"
#include "support/staging.hpp"

namespace machines_test {

namespace sim = cr::sim;
constexpr auto add_to_each = support::add_to_each<int>;

__global__ void store(int* cell) { *cell = 1; }

template <class Make>
auto on_device(int index, Make make) {
  const cr::device_guard guard(index);
  return make();
}

SIMULATOR_CASE("what is refused, or empty, makes no CUDA call") {
  const std::uint64_t before = sim::call_count();
  {
    cr::device_buffer<int> none(0), moved = std::move(none);
    const cr::pitched_buffer<int, 2> flat({0, 3});
    const cr::stream_buffer<int> unpooled(cr::stream_ref(), 0);
    cr::fill(moved, 1);
    cr::memcpy(moved, std::vector<int>());
    cr::launch(cr::cover<32>(0), add_to_each, moved, 1);
    CHECK_THROWS_AS(cr::device_buffer<double>((1ULL << 61) + 1), cr::usage_error);
    CHECK_THROWS_AS(cr::managed_buffer<int>(-1), cr::usage_error);
    CHECK_THROWS_AS(cr::memcpy(moved, std::vector<int>(1)), cr::usage_error);
  }
  CHECK(sim::call_count() == before);
  CHECK_THROWS_AS(cr::launch(cr::config(1ULL << 32, 1), store, nullptr), cr::usage_error);
  CHECK(sim::call_count() == before + 1);  // cudaFuncGetName, for the message.
}

SIMULATOR_CASE("no driver, an old driver and no device are told apart") {
  sim::set_driver_version(0);
  CHECK(cr::device_count() == 0);
  CHECK_SAYS(cr::error, cr::device_buffer<int>(1), "no CUDA driver is installed");
  CHECK(cudaGetLastError() == cudaErrorInsufficientDriver);
  sim::set_driver_version(12020);
  CHECK_SAYS(cr::error, cr::stream(), "supports CUDA 12.2 and this program needs 13");
  sim::reset();
  sim::set_device_count(0);
  CHECK(cr::devices().empty());
  CHECK_SAYS(cr::error, (cr::launch<1, 1>(store, nullptr)), "no CUDA device");
  CHECK_THROWS_AS(sim::set_device_count(-1), std::out_of_range);
  CHECK_THROWS_AS(sim::set_memory_bytes(0, 1), std::out_of_range);
}

SIMULATOR_CASE("memory is finite, managed memory too") {
  sim::set_memory_bytes(0, 1 << 20);
  const cr::device_buffer<char> most(900'000);
  CHECK_SAYS(cr::out_of_memory, cr::managed_buffer<char>(200'000), "200000 bytes of managed memory", "free of 1048576");
  CHECK_SAYS(cr::out_of_memory, (cr::pitched_buffer<char, 2>({1000, 1000})), "1000000 bytes");
}

SIMULATOR_CASE("a buffer that cannot double takes part of what is left") {
  sim::set_memory_bytes(0, 1 << 20);
  cr::device_buffer<char> cells(400'000, 1);
  cells.resize(500'000);
  CHECK((cells.capacity() == 575'000 && cells.to_vector()[399'999] == 1));
  CHECK_SAYS(cr::out_of_memory, cells.resize(600'000), "600000 bytes");
}

SIMULATOR_CASE("buffers grow, and tensors are copied, on their own devices") {
  sim::set_device_count(2);
  sim::set_peer_access(false);
  auto cells = on_device(1, [] { return cr::device_buffer<int>{1, 2}; });
  auto pooled = on_device(1, [] { return cr::stream_buffer<int>(cr::stream(), 0); });
  cells.clear();
  cells.shrink_to_fit();
  cells.append({1, 2, 3, 4});
  pooled.resize(2);
  pooled.append(cells);
  CHECK((cells.device_index() == 1 && pooled.device_index() == 1 && pooled.to_vector()[5] == 4));

  const auto there = cr::tensor_view(cells, {2, 2}).permute({1, 0});
  cr::device_tensor here(there);
  CHECK((here.device_index() == 0 && here.to_vector() == std::vector{1, 3, 2, 4}));
  CHECK_REFUSED(cr::memcpy(here.view().permute({1, 0}), there), "device 0 cannot reach a tensor_view on device 1");
  CHECK_REFUSED(cr::fill_async(cr::stream(), there, 0), "device 0 cannot reach a tensor_view on device 1");
  cr::fill(there.select(0, 0), 9);
  cr::memcpy(there.select(0, 1), here.view().select(0, 0));
  CHECK((cells.to_vector() == std::vector{9, 1, 9, 3} && cr::device::current().index() == 0));
}

SIMULATOR_CASE("a release after the runtime has gone is silent, and any other failure is not") {
  const support::failure_log failures;
  for (const cudaError_t status : {cudaErrorCudartUnloading, cudaErrorInvalidValue}) {
    sim::fail_calls_to("cudaFree", status);
    static_cast<void>(cr::device_buffer<int>(1));
  }
  REQUIRE(support::failure_log::seen.size() == 1);
  CHECK(support::says(support::failure_log::seen[0], {"freeing memory failed", "cudaErrorInvalidValue"}));
}

SIMULATOR_CASE("without concurrent managed access, hints do nothing") {
  sim::set_attribute(0, cudaDevAttrConcurrentManagedAccess, 0);
  const std::uint64_t before = sim::call_count("cudaMemPrefetchAsync") + sim::call_count("cudaMemAdvise");
  cr::managed_buffer<int> cells{1};
  cells.advise(cr::advice::read_mostly);
  cells.prefetch_to_device();
  cr::launch<1, 1>(add_to_each, cells, 1);
  cells.prefetch_to_host();
  CHECK(cells[0] == 2);
  CHECK(sim::call_count("cudaMemPrefetchAsync") + sim::call_count("cudaMemAdvise") == before);
}

SIMULATOR_CASE("pageable memory passes where the device can reach it") {
  sim::set_attribute(0, cudaDevAttrPageableMemoryAccess, 1);
  int local = 0;
  cr::launch<1, 1>(store, &local);
  cr::synchronize();
  CHECK(local == 1);
}

SIMULATOR_CASE("an older device says what it lacks") {
  cr::device_value<int> cell;
  sim::set_attribute(0, cudaDevAttrClusterLaunch, 0);
  sim::set_attribute(0, cudaDevAttrCooperativeLaunch, 0);
  CHECK_SAYS(cr::error, cr::launch(cr::config<2, 1>().cluster<2>(), store, cell), "no clusters");
  CHECK_REFUSED(cr::launch(cr::config<2, 1>().cooperative(), store, cell), "no cooperative launch");
  sim::set_kernel_properties(store, {.has_code = false});
  CHECK_SAYS(cr::error, (cr::launch<1, 1>(store, cell)), "-arch=sm_90");
}

SIMULATOR_CASE("owners remember their device, and the caller's stays") {
  sim::set_device_count(3);
  {
    auto cells = on_device(1, [] { return cr::device_buffer<int>(std::vector<int>(20'000, 1)); });
    auto stream = on_device(1, [] { return cr::stream(); });
    auto pool = on_device(2, [] { return cr::memory_pool(); });
    CHECK((cells.device_index() == 1 && stream.device_index() == 1 && pool.device_index() == 2));
    CHECK(cells.clone().device_index() == 1);
    CHECK(cr::stream_buffer<int>(stream, 1).device_index() == 1);
    CHECK_REFUSED(cr::stream_buffer<int>(stream, 1, pool), "a pool of device 2", "stream of device 1");
    CHECK_REFUSED(cr::event().record(stream), "event of device 0", "stream of device 1");

    const support::eager_staging staging(2);
    CHECK(cr::time_ms(stream, [&] { cr::launch<1, 8>(stream, add_to_each, cells, 1); }) >= 0);
    on_device(1, [&] {
      return cr::capture([&](cr::stream_ref s) { cr::launch<1, 8>(s, add_to_each, cells, 1); });
    }).launch();
    CHECK(cells.to_vector() == std::vector(cells.size(), 3));
    CHECK(cr::device(1).memory().free_bytes < cr::device(2).memory().free_bytes);
    cr::device(1).synchronize();
  }
  CHECK(cr::device::current().index() == 0);

  const std::uint64_t switches = sim::call_count("cudaSetDevice");
  const cr::device_guard same(0);
  static_cast<void>(cr::device_buffer<int>(3).to_vector());
  CHECK(sim::call_count("cudaSetDevice") == switches);
}

SIMULATOR_CASE("a copy between devices follows the work on both") {
  sim::set_device_count(2);
  cr::device_buffer<int> near(2);
  auto far = on_device(1, [] { return cr::device_buffer<int>(2); });
  cr::device(1).make_current();
  cr::launch<1, 2>(add_to_each, far, 5);
  cr::memcpy(near, far);
  CHECK(near.to_vector() == std::vector{5, 5});
  CHECK(cr::device::current().index() == 1);
}

SIMULATOR_CASE("a blocking call waits for the caller's device and for the memory's") {
  sim::set_device_count(2);
  cr::managed_buffer<int> managed(1);
  auto pinned = on_device(1, [] { return cr::pinned_buffer<int>(1); });
  {
    const cr::device_guard guard(1);
    cr::launch<1, 1>(add_to_each, managed, 1);
    CHECK(managed.to_vector()[0] == 1);
    cr::launch<1, 1>(add_to_each, managed, 1);
    managed.prefetch_to_host();
    CHECK(managed[0] == 2);
    cr::launch<1, 1>(add_to_each, pinned, 3);
  }
  CHECK(pinned.to_vector()[0] == 3);
  {
    const cr::device_guard unchanged(0);
    cr::device(1).make_current();
  }
  CHECK(cr::device::current().index() == 0);
}

SIMULATOR_CASE("a kernel reaches another device's buffer only with peer access") {
  sim::set_device_count(2);
  auto far = on_device(1, [] { return cr::device_buffer<int>(1); });
  CHECK_REFUSED((cr::launch<1, 1>(store, far)), "argument 1 is on device 1 and the launch on device 0");
  CHECK_REFUSED((cr::launch<1, 1>(store, far.data())), "is on device 1");
  sim::set_peer_access(false);
  CHECK_REFUSED(cr::device(0).enable_access_to(cr::device(1)), "no path");
  sim::set_peer_access(true);
  cr::device(0).enable_access_to(cr::device(1));
  cr::device(0).enable_access_to(cr::device(1));
  cr::launch<1, 1>(store, far);
  cr::synchronize();
  CHECK(far.to_vector()[0] == 1);
  CHECK(cudaPeekAtLastError() == cudaSuccess);
}

SIMULATOR_CASE("a copy whose sizes are past CUDA's limits is cut into ones that are not") {
  support::generator random(41);
  const cr::shape<3> whole{5, 9, 7};
  const std::vector<char> values = random.values<char>(whole.size());
  const cr::device_buffer<char> source(values);
  cr::device_buffer<char> target(whole.size());
  for (int round = 0; round < 100; ++round) {
    const cr::shape<3> box{random.between(1, 4), random.between(1, 8), random.between(1, 6)};
    const auto result_with_limit = [&](std::size_t limit) {
      sim::set_attribute(0, cudaDevAttrMaxPitch, static_cast<int>(limit));
      cr::fill(target, 0);
      cr::memcpy(cr::device_view(target, whole).subview({1, 1, 1}, box),
                 cr::device_view(source, whole).subview({0, 1, 0}, box));
      return target.to_vector();
    };
    REQUIRE(result_with_limit(random.between(1, 8)) == result_with_limit(1000));
  }
}

SIMULATOR_CASE("a device that cannot pin read-only memory says so") {
  static const char constant[64] = "read-only";
  sim::set_attribute(0, cudaDevAttrHostRegisterReadOnlySupported, 0);
  CHECK_SAYS(cr::error, cr::scoped_pin(constant), "cannot pin read-only memory");
}

SIMULATOR_CASE("staging is lazy and bounded, and gives way to the plain copy") {
  support::generator random(40);
  const auto pinned_by = [&](const cr::staging_options& options, std::size_t bytes) {
    cr::set_staging(options);
    const std::size_t before = sim::live_resources().allocations;
    CHECK(support::survives_round_trip(bytes, 1, random));
    const std::size_t pinned = sim::live_resources().allocations - before;
    cr::release_staging();
    CHECK(sim::live_resources().allocations == before);
    return pinned;
  };
  static_cast<void>(cr::device_buffer<int>(1));  // Checked mode pins its record.
  CHECK(pinned_by({3, 4096, 10'000, 0}, 100'000) == 1);
  CHECK(pinned_by({3, 4096, 10'000, 0}, 9'000) == 0);
  CHECK(pinned_by({0, 4096, 10'000, 0}, 100'000) == 0);
  CHECK(pinned_by({3, 4096, 10'000, 1'000'000}, 100'000) == 0);
  CHECK(pinned_by({8, 4096, 10'000, 25'000}, 100'000) == 1);
  sim::fail_calls_to("cudaHostRegister", cudaErrorMemoryAllocation);
  CHECK(pinned_by({3, 4096, 10'000, 0}, 100'000) == 0);
  CHECK(cudaPeekAtLastError() == cudaSuccess);
  cr::set_staging({});
}

SIMULATOR_CASE("growth stays amortised when there is no room to double") {
  cr::device_buffer<char> growing(1 << 20, cr::uninitialized);
  const cr::memory_info now = cr::device::current().memory();
  sim::set_memory_bytes(0, now.total_bytes - now.free_bytes + (1 << 20) + 50'000);
  int moves = 0;
  for (int round = 0; round < 10'000; ++round) {
    const std::size_t before = growing.capacity();
    growing.resize(growing.size() + 1, cr::uninitialized);
    moves += growing.capacity() != before ? 1 : 0;
  }
  CHECK(moves == 1);
}

}  // namespace machines_test
