// Loops that share any number of elements among any number of threads.
#pragma once

#include <cstddef>
#include <curail/kernel/index.hpp>
#include <type_traits>

namespace curail::inline CURAIL_DETAIL_ABI {
namespace detail {

struct stride_end {};

/// A thread's flat index over some axes of the launch, and the number of threads over those axes.
struct stride_axis {
  std::size_t first;
  std::size_t step;
};

/// The loop's last axis absorbs the launch's remaining axes. Blocks stay contiguous, so that accesses coalesce.
template <int Rank>
__device__ stride_axis last_stride_axis() noexcept {
  unsigned thread = threadIdx.z, threads = blockDim.z, row = blockIdx.z, rows = gridDim.z;
  if constexpr (Rank < 3) {
    thread = (thread * blockDim.y) + threadIdx.y, threads *= blockDim.y;
    row = (row * gridDim.y) + blockIdx.y, rows *= gridDim.y;
  }
  std::size_t block = row, blocks = rows;
  if constexpr (Rank < 2) {
    thread = (thread * blockDim.x) + threadIdx.x, threads *= blockDim.x;
    block = (block * gridDim.x) + blockIdx.x, blocks *= gridDim.x;
  }
  return {(block * threads) + thread, blocks * threads};
}

/// A range that is its own iterator. An axis that runs out starts again and steps the next; the last one ends the loop.
template <int Rank, bool Flat>
class stride_range {
 public:
  __device__ explicit stride_range(const shape<Rank>& extent) noexcept
      : extent_(padded(extent, 1)), first_(padded(global_coord<Rank>(), 0)), at_(first_) {
    at_.*last = last_stride_axis<Rank>().first;
    if constexpr (Rank == 2) {
      if (first_.x >= extent_.x) at_.y = extent_.y;
    } else if constexpr (Rank == 3) {
      if (first_.x >= extent_.x || first_.y >= extent_.y) at_.z = extent_.z;
    }
  }

  [[nodiscard]] __device__ stride_range begin() const noexcept { return *this; }
  [[nodiscard]] __device__ stride_end end() const noexcept { return {}; }

  __device__ bool operator!=(stride_end /*end*/) const noexcept { return at_.*last < extent_.*last; }

  __device__ auto operator*() const noexcept {
    if constexpr (Flat) {
      return at_.x;
    } else if constexpr (Rank == 1) {
      return coord<1>(at_.x);
    } else if constexpr (Rank == 2) {
      return coord<2>(at_.x, at_.y);
    } else {
      return coord<3>(at_.x, at_.y, at_.z);
    }
  }

  __device__ stride_range& operator++() noexcept {
    if constexpr (Rank > 1) {
      at_.x += std::size_t{gridDim.x} * blockDim.x;
      if (at_.x < extent_.x) return *this;
      at_.x = first_.x;
    }
    if constexpr (Rank > 2) {
      at_.y += std::size_t{gridDim.y} * blockDim.y;
      if (at_.y < extent_.y) return *this;
      at_.y = first_.y;
    }
    at_.*last += last_stride_axis<Rank>().step;
    return *this;
  }

 private:
  using axis = std::size_t triple::*;
  static constexpr axis outer = Rank == 2 ? &triple::y : &triple::z, last = Rank == 1 ? &triple::x : outer;

  triple extent_;
  triple first_;
  triple at_;
};

}  // namespace detail

/// The indices below `count` that this thread should handle, so that a launch of any size and shape visits each once.
/// They are of type size_t. A negative count gives none.
///
///     for (const auto i : curail::grid_stride(values.size())) values[i] *= 2;
template <detail::integer_like Count>
[[nodiscard]] __device__ detail::stride_range<1, true> grid_stride(Count count) noexcept {
  if constexpr (std::is_signed_v<Count>) count = count < 0 ? Count{0} : count;
  return detail::stride_range<1, true>(shape<1>(count));
}

/// The coordinates in `extent` that this thread should handle, so that a launch of any size and shape visits each once.
template <int Rank>
[[nodiscard]] __device__ detail::stride_range<Rank, false> grid_stride(const shape<Rank>& extent) noexcept {
  return detail::stride_range<Rank, false>(extent);
}

}  // namespace curail::inline CURAIL_DETAIL_ABI
