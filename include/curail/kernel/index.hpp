// Where the calling thread is in its grid.
#pragma once

#include <cstddef>
#include <curail/core/block.hpp>
#include <curail/core/index_calculator.hpp>

namespace curail::inline CURAIL_DETAIL_ABI {

/// The calling thread's index in the whole grid: `blockIdx.x * blockDim.x + threadIdx.x`, computed in 64 bits. With a
/// Rank of 2 or 3, threads are numbered along the rows of the whole grid. Ask for a 32-bit Index only if the launch is
/// known to fit it.
///
///     if (const auto i = curail::global_index(); i < values.size()) values[i] *= 2;
template <int Rank = 1, detail::integer Index = std::size_t>
[[nodiscard]] __device__ Index global_index() noexcept {
  return detail::flat_index<Rank, Index, dim3>(gridDim, blockDim, uint3(blockIdx), uint3(threadIdx));
}

/// The calling thread's position along each axis of the whole grid.
///
///     if (const auto at = curail::global_coord<2>(); image.shape().contains(at)) image[at] = 0;
template <int Rank, detail::integer Index = std::size_t>
[[nodiscard]] __device__ coord<Rank, Index> global_coord() noexcept {
  coord<Rank, Index> at;
  at.x = detail::along<Index>(blockIdx.x, blockDim.x, threadIdx.x);
  if constexpr (Rank > 1) at.y = detail::along<Index>(blockIdx.y, blockDim.y, threadIdx.y);
  if constexpr (Rank > 2) at.z = detail::along<Index>(blockIdx.z, blockDim.z, threadIdx.z);
  return at;
}

/// Returns threadIdx, in a kernel that declares its `block`. The compiler then knows the index's range, and drops the
/// bounds checks that cannot fail.
template <unsigned Width, unsigned Height, unsigned Depth>
[[nodiscard]] __device__ index3 thread_index(block<Width, Height, Depth> /*declared*/) noexcept {
  const uint3 at = threadIdx;
  return {at.x % Width, at.y % Height, at.z % Depth};
}

}  // namespace curail::inline CURAIL_DETAIL_ABI
