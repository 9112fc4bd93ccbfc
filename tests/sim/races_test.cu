#include <cstring>
#include <vector>

#include "sim/planted_bugs.cuh"
#include "support/simulator.hpp"

namespace races_test {

SIMULATOR_CASE("each planted bug is found, and its twin passes, in any order of threads") {
  for (const std::uint64_t seed : {0U, 1U, 2U}) {
    cr::sim::set_seed(seed);
    for (const planted::bug_case& each : planted::cases) {
      INFO(std::string(each.name), ", seed ", seed);
      CHECK_SAYS(cr::error, planted::run(each, true), each.finding, "planted_bugs.cuh:");
      CHECK(support::message_of<cr::error>([&] { planted::run(each, false); }) == "");
    }
  }
}

constexpr int first_line = __LINE__;
__global__ void pass_on(int* cells) {
  if (blockIdx.x == 0 && threadIdx.x == 1) cells[2] = 5;
  if (blockIdx.x == 1 && threadIdx.x == 3) cells[0] = cells[2];
}

SIMULATOR_CASE("a race names both threads, who wrote, the memory, the offset and the lines") {
  cr::sim::set_seed(0);
  cr::device_buffer<int> cells(4);
  cr::launch<2, 4>(pass_on, cells);
  CHECK_SAYS(cr::error, cr::synchronize(),
             "pass_on went wrong: a race on global memory, byte 8 of the 16-byte allocation",
             "block (0, 0, 0), thread (1, 0, 0) wrote it (", support::at_line(first_line + 2),
             "block (1, 0, 0), thread (3, 0, 0) read it (", support::at_line(first_line + 3));
}

__global__ void poke(int* cell) { *cell += 1; }

SIMULATOR_CASE("a stray access does not happen") {
  std::vector<int> host{1};
  cr::launch<1, 1>(poke, cr::unchecked(host.data()));
  CHECK_SAYS(cr::error, cr::synchronize(), "tried to");
  CHECK(host[0] == 1);

  const cr::stream stream;
  int* const freed = cr::stream_buffer<int>(stream, 1).data();
  cr::launch<1, 1>(stream, poke, cr::unchecked(freed));
  CHECK_SAYS(cr::error, cr::synchronize(), "not allocated at this point in the stream");

  cr::device_buffer<char> short_one(3);
  cr::launch<1, 1>(poke, reinterpret_cast<int*>(short_one.data()));
  CHECK_SAYS(cr::error, cr::synchronize(), "runs past its end");
}

SIMULATOR_CASE("unwritten memory stays unwritten through a copy") {
  cr::device_buffer<int> fresh(2, cr::uninitialized), copy(2);
  cr::fill(fresh.subspan(0, 1), 1);
  cr::memcpy(copy, fresh);
  cr::launch<1, 1>(poke, copy);
  cr::synchronize();
  cr::launch<1, 1>(poke, copy.subspan(1, 1));
  CHECK_SAYS(cr::error, cr::synchronize(), "byte 4", "nothing had written");
}

struct padded {
  char tag;
  double value;
};

__global__ void move_structs(padded* cells, char* bytes) {
  __shared__ padded staged[8];
  staged[threadIdx.x].tag = 1;
  staged[threadIdx.x].value = threadIdx.x;
  std::memset(bytes + threadIdx.x, 1, blockIdx.x + 1);
  __syncthreads();
  cells[threadIdx.x] = staged[7 - threadIdx.x];
  cells[threadIdx.x].tag = bytes[7 - threadIdx.x];
}

__global__ void hand_over(int* data, volatile int* ready) {
  if (blockIdx.x == 0) {
    data[threadIdx.x] = 4;
    __syncthreads();
    if (threadIdx.x != 0) return;
    __threadfence();
    *ready = 1;
  } else {
    while (*ready == 0) __nanosleep(10);
    __threadfence();
    data[8 + threadIdx.x] = data[7 - threadIdx.x];
  }
}

SIMULATOR_CASE("padding, neighbouring bytes and a volatile flag are no races") {
  cr::device_buffer<padded> cells(8, cr::uninitialized);
  cr::device_buffer<char> bytes(8, cr::uninitialized);
  cr::launch<1, 8>(move_structs, cells, bytes);
  CHECK(cells.to_vector()[0].value == 7);

  cr::device_buffer<int> data(16, cr::uninitialized);
  cr::device_value<int> ready;
  cr::launch(cr::config<2, 8>().cooperative(), hand_over, data, ready);
  CHECK(data.to_vector() == std::vector(16, 4));
}

struct hidden {
  const int* pointer;
};
int host_global[2] = {1, 2};
__device__ int device_global[2];

__global__ void follow(hidden argument, bool really, int* result) { *result = really ? argument.pointer[0] : 0; }

SIMULATOR_CASE("a host pointer in a struct or a lambda is found when it is followed") {
  cr::device_value<int> result;
  const std::vector<int> heap(1);
  const int stack = 1;
  static const int constant = 3;
  for (const int* const pointer : {heap.data(), &stack, &constant, static_cast<const int*>(&host_global[1])}) {
    cr::launch<1, 1>(follow, hidden{pointer}, false, result);
    cr::synchronize();
    cr::launch<1, 1>(follow, hidden{pointer}, true, result);
    CHECK_SAYS(cr::error, cr::synchronize(), "tried to read", "host");
    cr::for_each(1, [=, to = result.data()](std::size_t) { *to = *pointer; });
    CHECK_SAYS(cr::error, cr::synchronize(), "tried to read", "host");
  }
  cr::launch<1, 1>(follow, hidden{cr::symbol(device_global).data()}, true, result);
  CHECK(result.get() == 0);
}

template <class T>
__global__ void copy_at(char* bytes, int offset) {
  *reinterpret_cast<T*>(bytes + offset) = *reinterpret_cast<const T*>(bytes + 32);
}

__global__ void add_at(char* bytes, int offset) { atomicAdd(reinterpret_cast<int*>(bytes + offset), 1); }

SIMULATOR_CASE("a misaligned access is found") {
  cr::device_buffer<char> bytes(64);
  cr::launch<1, 1>(copy_at<double>, bytes, 4);
  CHECK_SAYS(cr::error, cr::synchronize(), "tried to write", "byte 4", "misaligned", "multiple of 8");
#ifndef __clang__  // It copies a struct with memcpy, which promises no alignment.
  cr::launch<1, 1>(copy_at<float4>, bytes, 8);
  CHECK_SAYS(cr::error, cr::synchronize(), "misaligned");
#endif
  cr::launch<1, 1>(add_at, bytes, 2);
  CHECK_SAYS(cr::error, cr::synchronize(), "misaligned");
  cr::launch<1, 1>(copy_at<float3>, bytes, 4);
  cr::launch<1, 1>(copy_at<padded>, bytes, 8);
  cr::synchronize();
}

constexpr int shuffle_line = __LINE__ + 5;
__global__ void sum_partial_warp(bool guarded, int* total) {
  const unsigned mask = (1U << blockDim.x) - 1;
  int sum = 1;
  for (unsigned step = 16; step != 0; step /= 2) {
    const int other = __shfl_down_sync(mask, sum, step);
    if (!guarded || threadIdx.x + step < blockDim.x) sum += other;
  }
  if (threadIdx.x == 0) total[blockIdx.x] = sum;
}

SIMULATOR_CASE("a value from an absent lane is found if a result depends on it") {
  cr::device_buffer<int> total(2);
  cr::launch<2, 20>(sum_partial_warp, true, total);
  CHECK(total.to_vector() == std::vector{20, 20});
  cr::launch<2, 20>(sum_partial_warp, false, total);
  CHECK_SAYS(cr::error, cr::synchronize(), "absent from its __shfl_down_sync", support::at_line(shuffle_line));
}

__global__ void await_flag(volatile int* flag, int* data, unsigned setter) {
  if (threadIdx.x == setter) {
    data[0] = 5;
    __threadfence();
    *flag = 1;
  } else if (threadIdx.x == 0) {
    while (*flag == 0) {
    }
    __threadfence();
    data[1] = data[0];
  }
}

SIMULATOR_CASE("a thread that spins on a volatile flag lets the others run, and is reported if none sets it") {
  cr::device_buffer<int> data(2);
  cr::device_value<int> flag, never_set;
  cr::launch<1, 64>(await_flag, flag, data, 63U);
  CHECK(data.to_vector()[1] == 5);
  cr::launch<1, 2>(await_flag, never_set, data, 63U);
  CHECK_SAYS(cr::error, cr::synchronize(), "thread (0, 0, 0) spins on a volatile variable");
}

}  // namespace races_test
