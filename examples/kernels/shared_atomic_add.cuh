#pragma once

#include <cstdint>
#include <curail/curail.hpp>

namespace cr = curail;

using cell_block = cr::block<4, 8>;

__global__ void increment_cells(cell_block /*block*/, cr::device_view<std::uint32_t, 2> cells) {
  __shared__ cr::shared_array<std::uint32_t, cell_block::x, cell_block::y> staged;
  const cr::coord<2> at{threadIdx.x, threadIdx.y};
  staged[at] = cells[at];
  __syncthreads();
  atomicAdd(&staged[at], 1U);
  __syncthreads();
  cells[at] = staged[at];
}

/// Here the threads contend for one cell, so the sum is right only with an atomic.
__global__ void count_threads(cell_block /*block*/, std::uint32_t* total) {
  __shared__ std::uint32_t count;
  const bool first = threadIdx.x == 0 && threadIdx.y == 0;
  if (first) count = *total;
  __syncthreads();
  atomicAdd(&count, 1U);
  __syncthreads();
  if (first) *total = count;
}
