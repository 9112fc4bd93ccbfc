// What would end or hang the process, and on the simulator must end with a report.
#undef NDEBUG

#include <cassert>
#include <chrono>
#include <cstddef>
#include <stdexcept>
#include <string>
#include <thread>

#include "support/simulator.hpp"

namespace crashes_test {

namespace sim = cr::sim;

// UBSan would report these itself.
__attribute__((no_sanitize("undefined"))) __global__ void divide(cr::device_span<int> out,
                                                                 cr::device_span<const int> by) {
  out[threadIdx.x] = 100 / by[threadIdx.x];
}

SIMULATOR_CASE("a division by zero names its thread, unless a bad index caused it") {
  cr::device_buffer<int> out(4);
  const cr::device_buffer<int> short_one{5, 4, 2}, with_zero{5, 4, 0, 1};
  cr::launch<1, 4>(divide, out, short_one);
  CHECK_SAYS(cr::kernel_fault, cr::synchronize(), "index 3 is outside extent 3");
  cr::launch(cr::config<2, 4>().cooperative(), divide, out, with_zero);
  CHECK_SAYS(cr::error, cr::synchronize(), "divide", "thread (2, 0, 0) divided an integer by zero");
  cr::launch<1, 2>(divide, out, with_zero);
  CHECK(out.to_vector()[1] == 25);
}

int recurse(int depth) {  // NOLINT(misc-no-recursion): that is the point.
  volatile char frame[200]{};
  return depth < 0 ? 0 : recurse(depth + 1) + frame[static_cast<std::size_t>(depth) % sizeof frame];
}

enum class ending { assertion, stack, large_frame, address };

[[gnu::noinline]] int use_large_frame() {
  volatile char frame[2 << 20];
  frame[threadIdx.x] = 1;
  return frame[threadIdx.x];
}

constexpr int assert_line = __LINE__ + 3;
__global__ void end_badly(ending how, int* cell) {
  if (blockIdx.x != 1 || threadIdx.x != 2) return;
  assert(how != ending::assertion);
  if (how == ending::stack) *cell = recurse(0);
  if (how == ending::large_frame) *cell = use_large_frame();
  if (how == ending::address) *cell = 1;
}

SIMULATOR_CASE("an assertion, a stack overflow and a wild pointer end the context, and name their thread") {
  const auto report = [](ending how, cudaError_t code) {
    std::string message;
    cr::launch<2, 4>(end_badly, how, cr::unchecked(reinterpret_cast<int*>(64)));
    try {
      cr::synchronize();
    } catch (const cr::error& failure) {
      CHECK((failure.code() == code && failure.is_sticky()));
      message = failure.what();
    }
    sim::reset();
    CHECK(support::says(message, {"end_badly", "block (1, 0, 0), thread (2, 0, 0)"}));
    return message;
  };
  CHECK(support::says(report(ending::assertion, cudaErrorAssert),
                      {"how != ending::assertion", support::at_line(assert_line)}));
  CHECK(support::contains(report(ending::stack, cudaErrorIllegalAddress), "overflowed its stack"));
  CHECK(support::contains(report(ending::large_frame, cudaErrorIllegalAddress), "overflowed its stack"));
  CHECK(support::contains(report(ending::address, cudaErrorIllegalAddress), "address at 0x40"));
}

/// Raises the first flag, and waits for the host to raise the second.
__global__ void shake_hands(int* flags) {
  atomicExch(&flags[0], 1);
  while (atomicAdd(&flags[1], 0) == 0) {
  }
  atomicExch(&flags[2], 1);
}

SIMULATOR_CASE("queued work runs after the idle time, while the host polls a flag and calls the runtime") {
  cr::pinned_buffer<int> owner(3);
  const auto flags = cr::unordered(owner);
  const auto await = [&](int index) {
    while (__atomic_load_n(flags.data() + index, __ATOMIC_ACQUIRE) == 0) std::this_thread::yield();
  };
  sim::set_idle_time(std::chrono::milliseconds(0));
  const cr::stream stream(cr::non_blocking);
  cr::launch<1, 1>(stream, shake_hands, flags);
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  CHECK(support::peek(owner) == 0);
  sim::set_idle_time(std::chrono::milliseconds(5));
  await(0);
  CHECK(!stream.is_done());
  cr::fill_async(cr::stream_ref(), flags.subspan(1, 1), -1);
  cr::stream_ref().synchronize();
  await(2);
  stream.synchronize();
  CHECK_THROWS_AS(sim::set_idle_time(std::chrono::milliseconds(-1)), std::out_of_range);
}

SIMULATOR_CASE("a raw graph that outlives its memory is a fault, and writes nowhere") {
  const cr::stream stream;
  cr::device_buffer<int> cell(1);
  const cr::graph graph = cr::capture(stream, [&] { cr::check(cudaMemsetAsync(cell.data(), 0, 4, stream.get())); });
  cell = {};
  graph.launch();
  CHECK_SAYS(cr::error, cr::synchronize(), "cudaMemsetAsync used memory that had been freed");
  sim::reset();
}

SIMULATOR_CASE("fail_calls_to knows each call by its own name, and no other") {
  cudaStream_t stream = nullptr;
  cudaEvent_t event = nullptr;
  int* memory = nullptr;
  sim::fail_calls_to("cudaStreamCreate");
  CHECK(cudaStreamCreate(&stream) == cudaErrorUnknown);
  sim::fail_calls_to("cudaEventCreate");
  CHECK(cudaEventCreate(&event) == cudaErrorUnknown);
  sim::fail_calls_to("cudaMallocHost", cudaErrorMemoryAllocation);
  sim::fail_call(1000, cudaErrorInvalidValue);  // Each keeps a status of its own.
  CHECK(cudaMallocHost(&memory, 4) == cudaErrorMemoryAllocation);
  CHECK(sim::call_count("cudaMallocHost") != 0);
  CHECK_SAYS(std::out_of_range, sim::fail_calls_to("cudaMaloc"), "no runtime call 'cudaMaloc'");
  CHECK_SAYS(std::out_of_range, sim::call_count("malloc"), "'malloc'");
}

__global__ void split_barrier() { threadIdx.x == 0 ? __syncthreads() : __syncthreads(); }  // NOLINT(*-branch-clone)

// These end the process badly, so each is a test of its own.
TEST_CASE("unwaited_assertion" * doctest::skip()) { cr::launch<2, 4>(end_badly, ending::assertion, nullptr); }
TEST_CASE("unwaited_barrier" * doctest::skip()) { cr::launch<1, 2>(split_barrier); }

TEST_CASE("ignored_division" * doctest::skip()) {
  static auto& cells = *new cr::device_buffer<int>(1);
  cr::launch<1, 1>(divide, cells, cells);
  CHECK(cudaDeviceSynchronize() == cudaErrorSimulatorFinding);
}

}  // namespace crashes_test
