// A kernel that polls an unordered view is released by the host, a copy or a kernel. A wait or a late event in the
// wrong place would hold up what releases it, and the kernel would give up.
#include <chrono>
#include <thread>

#include "support/order.cuh"

namespace polling_test {

__device__ long long now() {
#ifdef __CUDA_ARCH__
  return clock64();
#else
  return 0;  // The simulator has no clock, and the test has a time limit.
#endif
}

__device__ int poll(const volatile int& flag) {
  for (const long long start = now(); flag == 0 && now() - start < 8'000'000'000;) __nanosleep(10'000);
  return flag;
}

__global__ void await(cr::device_span<int> flag, cr::device_span<int> seen) { seen[0] = poll(flag[0]); }
__global__ void await_volatile(const volatile int* flag, cr::device_span<int> seen) { seen[0] = poll(*flag); }
void release(int& flag, int value) { __atomic_store_n(&flag, value, __ATOMIC_RELEASE); }

__global__ void raise_flag(cr::device_span<int> flag) { atomicExch(flag.data(), 1); }

/// Before the kernel is released, its stream's earlier work is needed by another stream and by the host.
struct poller : support::two_streams {
  poller() { load(await, await_volatile, raise_flag); }

  template <class Kernel, class Flag>
  void start(cr::stream_ref stream, Kernel kernel, Flag&& flag) {
    cr::launch<1, 32>(stream, support::add_to_each<int>, cells, 1);
    cr::launch<1, 32>(stream, support::add_to_each<int>, early, 1);
    cr::launch<1, 1>(stream, kernel, flag, seen);
    cr::launch<1, 32>(second, support::quick_copy, cells, result);
    second.synchronize();
    CHECK(early[0] == 1);
  }

  cr::pinned_buffer<int> seen = cr::pinned_buffer<int>(1), early = cr::pinned_buffer<int>(1);
  cr::pinned_buffer<int> host_flag = cr::pinned_buffer<int>(1);
  cr::device_buffer<int> device_flag = cr::device_buffer<int>(1);
  const cr::pinned_buffer<int> one{1};
};

TEST_CASE_FIXTURE(poller, "host") {
  SUBCASE("unordered") { start(first, await, cr::unordered(host_flag)); }
  SUBCASE("volatile") { start(first, await_volatile, host_flag); }
  SUBCASE("on the default stream") { start({}, await, cr::unordered(host_flag)); }
  release(host_flag[0], 1);
  CHECK(seen[0] == 1);
}

TEST_CASE_FIXTURE(poller, "host, as in the manual") {
  // NOLINTBEGIN(readability-container-data-pointer): data() would expose the buffer to raw work.
  cr::launch<1, 1>(first, await, cr::unordered(host_flag), seen);
  __atomic_store_n(&host_flag[0], 1, __ATOMIC_RELEASE);  // Does not wait for the kernel.
  // NOLINTEND(readability-container-data-pointer)
  CHECK(seen[0] == 1);
}

TEST_CASE_FIXTURE(poller, "copy") {
  SUBCASE("queued") {
    start(first, await, cr::unordered(device_flag));
    cr::memcpy_async(second, device_flag, one);
    second.synchronize();
  }
  SUBCASE("blocking") {
    start(first, await_volatile, device_flag);
    cr::memcpy(device_flag, one);
  }
  SUBCASE("blocking, beside the default stream") {
    start({}, await, cr::unordered(device_flag));
    cr::memcpy(cr::unordered(device_flag), one);
  }
  CHECK(seen[0] == 1);
}

#ifndef CURAIL_SIMULATOR  // It runs one kernel at a time.
TEST_CASE_FIXTURE(poller, "kernel") {
  start(first, await, cr::unordered(device_flag));
  cr::launch<1, 1>(second, raise_flag, device_flag);
  CHECK(seen[0] == 1);
}
#endif

TEST_CASE_FIXTURE(poller, "graph") {
  const cr::graph graph =
      cr::capture([&](cr::stream_ref on) { cr::launch<1, 1>(on, await_volatile, host_flag, seen); });
  cr::launch<1, 32>(first, support::add_to_each<int>, early, 1);
  graph.launch(first);
  release(host_flag[0], early[0]);
  CHECK(seen[0] == 1);
}

TEST_CASE_FIXTURE(poller, "host_function") {
  cr::launch<1, 32>(first, support::add_to_each<int>, early, 1);
  int* const flag = host_flag.data();
  first.enqueue([flag, deadline = std::chrono::steady_clock::now() + std::chrono::seconds(4)] {
    while (__atomic_load_n(flag, __ATOMIC_ACQUIRE) == 0 && std::chrono::steady_clock::now() < deadline)
      std::this_thread::yield();
    __atomic_fetch_add(flag, 1, __ATOMIC_ACQ_REL);
  });
  CHECK(early[0] == 1);
  CHECK(__atomic_exchange_n(flag, 1, __ATOMIC_ACQ_REL) == 0);
  first.synchronize();
}

}  // namespace polling_test
