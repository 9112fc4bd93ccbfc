// Where the calling thread is in its grid.
#pragma once

#include <cstddef>
#include <curail/core/block.hpp>
#include <curail/core/index_calculator.hpp>

namespace curail::inline CURAIL_DETAIL_ABI {

/// The thread's flat index in a launch of `Rank` dimensions. A 32-bit Index is for launches known to fit it.
template <int Rank = 1, detail::integer Index = std::size_t>
[[nodiscard]] __device__ Index global_index() noexcept {
  return detail::flat_index<Rank, Index, dim3>(gridDim, blockDim, uint3(blockIdx), uint3(threadIdx));
}

/// The thread's position along each axis of the whole grid.
template <int Rank, detail::integer Index = std::size_t>
[[nodiscard]] __device__ coord<Rank, Index> global_coord() noexcept {
  coord<Rank, Index> at;
  at.x = detail::along<Index>(blockIdx.x, blockDim.x, threadIdx.x);
  if constexpr (Rank > 1) at.y = detail::along<Index>(blockIdx.y, blockDim.y, threadIdx.y);
  if constexpr (Rank > 2) at.z = detail::along<Index>(blockIdx.z, blockDim.z, threadIdx.z);
  return at;
}

/// threadIdx in a kernel that declares its block. The remainders change nothing, but tell the compiler its range, so
/// that it drops the bounds checks that cannot fail.
template <unsigned Width, unsigned Height, unsigned Depth>
[[nodiscard]] __device__ index3 thread_index(block<Width, Height, Depth> /*declared*/) noexcept {
  const uint3 at = threadIdx;
  return {at.x % Width, at.y % Height, at.z % Depth};
}

}  // namespace curail::inline CURAIL_DETAIL_ABI
