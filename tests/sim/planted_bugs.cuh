// Plain kernels, each with a bug when `bug` is true and correct otherwise. `cells` has 2048 ints that start as 0,
// 1, 2...
#pragma once

#include <cooperative_groups.h>

#include <curail/curail.hpp>
#include <numeric>
#include <vector>

namespace cr = curail;

namespace planted {

// NOLINTBEGIN(readability-non-const-parameter): the kernels share one signature.
__global__ void reverse_block(bool bug, int* cells, int* /*fresh*/) {
  __shared__ int s[1024];
  s[threadIdx.x] = cells[threadIdx.x];
  if (!bug) __syncthreads();
  cells[threadIdx.x] = s[blockDim.x - 1 - threadIdx.x];
}

__global__ void shared_add(bool bug, int* cells, int* /*fresh*/) {
  __shared__ int total;
  if (threadIdx.x == 0) total = 0;
  __syncthreads();
  bug ? total += 1 : atomicAdd(&total, 1);
  __syncthreads();
  if (threadIdx.x == 0) cells[0] = total;
}

__global__ void global_add(bool bug, int* cells, int* /*fresh*/) { bug ? cells[0] += 1 : atomicAdd(cells, 1); }

__global__ void reused_tile(bool bug, int* cells, int* /*fresh*/) {
  __shared__ int tile[64];
  int sum = 0;
  for (unsigned start = 0; start < 128; start += 64) {
    tile[threadIdx.x] = cells[start + threadIdx.x];
    __syncthreads();
    sum += tile[63 - threadIdx.x];
    if (!bug) __syncthreads();
  }
  cells[1024 + threadIdx.x] = sum;
}

__global__ void tree_sum(bool bug, int* cells, int* /*fresh*/) {
  __shared__ int sums[256];
  sums[threadIdx.x] = cells[threadIdx.x];
  __syncthreads();
  for (unsigned step = 128; step > 0; step /= 2) {
    if (threadIdx.x < step) sums[threadIdx.x] += sums[threadIdx.x + step];
    if (!bug) __syncthreads();
  }
  if (threadIdx.x == 0) cells[0] = sums[0];
}

__global__ void lockstep_warp(bool bug, int* cells, int* /*fresh*/) {
  __shared__ volatile int sums[32];
  sums[threadIdx.x] = cells[threadIdx.x];
  for (unsigned step = 16; step > 0; step /= 2) {
    if (!bug) __syncwarp();
    if (threadIdx.x < step) sums[threadIdx.x] = sums[threadIdx.x] + sums[threadIdx.x + step];
  }
  if (threadIdx.x == 0) cells[0] = sums[0];
}

__global__ void across_warps(bool bug, int* cells, int* /*fresh*/) {
  __shared__ int s[64];
  s[threadIdx.x] = cells[threadIdx.x];
  __syncwarp();
  cells[threadIdx.x] = s[threadIdx.x ^ (bug ? 32U : 16U)];
}

__global__ void late_zeroing(bool bug, int* cells, int* /*fresh*/) {
  __shared__ int bins[4];
  if (threadIdx.x < 4) bins[threadIdx.x] = 0;
  if (!bug) __syncthreads();
  atomicAdd(&bins[threadIdx.x % 4], 1);
  __syncthreads();
  if (threadIdx.x < 4) cells[threadIdx.x] = bins[threadIdx.x];
}

__global__ void stencil_in_place(bool bug, int* cells, int* fresh) {
  const auto i = cr::global_index();
  const int sum = cells[i] + cells[i + 1];
  __syncthreads();
  (bug ? cells : fresh)[i] = sum;
}

__global__ void one_flag(bool bug, int* cells, int* /*fresh*/) {
  cells[0] = bug ? static_cast<int>(blockIdx.x) + 1 : 1;
}

__device__ unsigned finished_blocks;

template <bool WeakFence>
__global__ void last_block(bool bug, int* cells, int* fresh) {
  __shared__ bool is_last;
  if (threadIdx.x == 0) {
    fresh[blockIdx.x] = cells[blockIdx.x];
    if (!bug) __threadfence();
    if (bug && WeakFence) __threadfence_block();
    is_last = atomicAdd(&finished_blocks, 1U) == gridDim.x - 1;
  }
  __syncthreads();
  if (!is_last) return;
  if (threadIdx.x < gridDim.x) atomicAdd(&cells[1024], static_cast<volatile int*>(fresh)[threadIdx.x]);
  if (threadIdx.x == 0) finished_blocks = 0;
}

__global__ void spin_lock(bool bug, int* cells, int* /*fresh*/) {
  while (atomicCAS(&cells[0], 0, 1) != 0) {
  }
  __threadfence();
  cells[1] += 1;
  if (!bug) __threadfence();
  atomicExch(&cells[0], 0);
}

__global__ void swap_loop(bool bug, int* cells, int* /*fresh*/) {
  int seen = cells[2];
  for (int assumed = seen - 1; !bug && assumed != seen;) {
    assumed = seen;
    seen = atomicCAS(&cells[2], assumed, assumed + 3);
  }
  if (bug) atomicExch(&cells[2], seen + 3);
}

__global__ void two_phases(bool bug, int* cells, int* fresh) {
  const auto i = cr::global_index();
  fresh[i] = cells[i];
  bug ? __syncthreads() : cooperative_groups::this_grid().sync();
  cells[i] = fresh[127 - i];
}

__device__ int from_a_helper(bool bug, int value) {
  __shared__ int halo[34];
  halo[threadIdx.x + 1] = value;
  if (!bug && threadIdx.x == 0) halo[0] = 0;
  __syncthreads();
  return halo[threadIdx.x];
}

__global__ void missing_halo(bool bug, int* cells, int* /*fresh*/) {
  cells[threadIdx.x] = from_a_helper(bug, cells[threadIdx.x]);
}

__global__ void never_zeroed(bool bug, int* cells, int* fresh) {
  if (!bug) fresh[threadIdx.x] = 0;
  fresh[threadIdx.x] += cells[threadIdx.x];
}

__global__ void write_past(bool bug, int* cells, int* /*fresh*/) {
  const auto i = cr::global_index();
  if (i < (bug ? 2049U : 2048U)) cells[i] = 1;
}

__global__ void read_past(bool bug, int* cells, int* fresh) {
  fresh[threadIdx.x] = cells[2016 + threadIdx.x + (bug ? 1 : 0)];
}

__global__ void shared_past(bool bug, int* cells, int* /*fresh*/) {
  int* const s = cr::dynamic_shared<int>().data();
  if (bug || threadIdx.x < 64) s[threadIdx.x] = cells[threadIdx.x];
}

// NOLINTEND(readability-non-const-parameter)

struct bug_case {
  const char* name;
  void (*kernel)(bool, int*, int*);
  unsigned blocks;
  unsigned threads;
  const char* finding;
};

inline const std::vector<bug_case> cases{
    {"reverse without its barrier", reverse_block, 1, 4, "a race on shared memory, byte"},
    {"the same, 1024 threads", reverse_block, 1, 1024, "a race on shared memory, byte"},
    {"+= on one shared cell", shared_add, 1, 32, "a race on shared memory, byte 0 of total"},
    {"+= on one global cell", global_add, 64, 256, "a race on global memory, byte 0 of the 8192-byte allocation"},
    {"tile reused without a barrier", reused_tile, 1, 64, "a race on shared memory"},
    {"tree sum without barriers", tree_sum, 1, 256, "a race on shared memory"},
    {"warp assumed in lockstep", lockstep_warp, 1, 32, "a race on shared memory"},
    {"__syncwarp across warps", across_warps, 1, 64, "a race on shared memory"},
    {"zeroing races with atomics", late_zeroing, 1, 128, "atomically wrote"},
    {"stencil in place across blocks", stencil_in_place, 4, 32, "a race on global memory"},
    {"blocks store different flags", one_flag, 4, 32, "a race on global memory"},
    {"last block without a fence", last_block<false>, 8, 32, "a race on global memory"},
    {"last block with a block fence", last_block<true>, 8, 32, "a race on global memory"},
    {"lock released without a fence", spin_lock, 4, 2, "a race on global memory, byte 4"},
    {"exchange instead of a swap loop", swap_loop, 2, 32, "a race on global memory, byte 8"},
    {"block barrier for a grid sync", two_phases, 4, 32, "a race on global memory"},
    {"shared halo never written", missing_halo, 1, 32, "shared memory, byte 0 of halo"},
    {"device memory never written", never_zeroed, 1, 32, "which nothing had written"},
    {"write past an allocation", write_past, 9, 256, "tried to write byte 8192 of the 8192-byte allocation"},
    {"read past an allocation", read_past, 1, 32, "tried to read byte 8192"},
    {"write past dynamic shared memory", shared_past, 1, 65, "byte 256 of 256 bytes of dynamic shared memory"},
};

inline void run(const bug_case& which, bool bug) {
  std::vector<int> counting(2048);
  std::iota(counting.begin(), counting.end(), 0);
  cr::device_buffer<int> cells(counting), fresh(2048, cr::uninitialized);
  cr::write_symbol(finished_blocks, 0);
  const auto config = cr::config(which.blocks, which.threads).shared<int>(which.kernel == shared_past ? 64 : 0);
  cr::launch(which.kernel == two_phases ? config.cooperative() : config, which.kernel, bug, cells, fresh);
  cr::synchronize();
}

}  // namespace planted
