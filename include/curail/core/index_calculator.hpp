#pragma once

#include <cstddef>
#include <curail/core/limits.hpp>

namespace curail::inline CURAIL_DETAIL_ABI {

/// A block's place in its grid, or a thread's in its block. Axes that are left out are 0.
struct index3 {
  /// Takes one to three integers of any type. One that is negative or too large becomes the largest `unsigned`.
  template <detail::integer_like Column, detail::integer_like Row = int, detail::integer_like Layer = int>
  __host__ __device__ constexpr index3(Column column, Row row = 0, Layer layer = 0) noexcept
      : x(saturated(column)), y(saturated(row)), z(saturated(layer)) {}
  /// Copies CUDA's index type, such as threadIdx.
  __host__ __device__ constexpr index3(uint3 index) noexcept : x(index.x), y(index.y), z(index.z) {}
  /// Copies the three members of a dim3.
  __host__ __device__ constexpr index3(dim3 index) noexcept : x(index.x), y(index.y), z(index.z) {}

  /// Converts to CUDA's index type.
  __host__ __device__ constexpr operator uint3() const noexcept { return {x, y, z}; }

  /// Whether all three axes are equal.
  __host__ __device__ friend constexpr bool operator==(index3 left, index3 right) noexcept {
    return left.x == right.x && left.y == right.y && left.z == right.z;
  }

  unsigned x;  ///< The column.
  unsigned y;  ///< The row.
  unsigned z;  ///< The layer.

 private:
  /// Saturates, so that an oversized index cannot wrap to a valid one.
  __host__ __device__ static constexpr unsigned saturated(detail::any_count index) noexcept {
    return static_cast<unsigned>(detail::smaller(index.value, ~0U));
  }
};

/// Identifies one thread of a launch.
struct thread_location {
  index3 block;   ///< Its blockIdx.
  index3 thread;  ///< Its threadIdx.
};

namespace detail {

/// A thread's position along one axis of the whole grid, widened before it is multiplied.
template <class Index>
__host__ __device__ constexpr Index along(unsigned block, std::size_t block_side, unsigned thread) noexcept {
  return (static_cast<Index>(block) * static_cast<Index>(block_side)) + static_cast<Index>(thread);
}

/// Threads are numbered across the whole grid's rows, not block after block.
template <int Rank, class Index, class Sides>
__host__ __device__ constexpr Index flat_index(const Sides& grid, const Sides& block, index3 block_index,
                                               index3 thread_index) noexcept {
  static_assert(Rank >= 1 && Rank <= 3, "curail: an index has 1, 2 or 3 dimensions");
  Index flat = 0;
  if constexpr (Rank > 2) {
    flat =
        along<Index>(block_index.z, block.z, thread_index.z) * static_cast<Index>(grid.y) * static_cast<Index>(block.y);
  }
  if constexpr (Rank > 1) {
    flat = (flat + along<Index>(block_index.y, block.y, thread_index.y)) *
           (static_cast<Index>(grid.x) * static_cast<Index>(block.x));
  }
  return flat + along<Index>(block_index.x, block.x, thread_index.x);
}

[[noreturn, gnu::cold, gnu::noinline]] inline void refuse_calculator(launch_shape grid, launch_shape block,
                                                                     source_location where) {
  refuse(text("cannot index grid %s, block %s: %s", shape_text(grid).c_str(), shape_text(block).c_str(),
              broken_rule(validate_launch(grid, block))),
         where);
}

[[noreturn, gnu::cold, gnu::noinline]] inline void refuse_position(const char* what, const triple& index,
                                                                   const triple& sides, int rank,
                                                                   source_location where) {
  refuse(text("%s (%s) is outside %s", what, axes_text(rank, ", ", index.x, index.y, index.z).c_str(),
              shape_text(sides, rank).c_str()),
         where);
}

}  // namespace detail

/// Does the arithmetic of `global_index` for any launch shape: on the host, in a kernel or in a constant expression. On
/// the host a mistake throws `usage_error`, and in a kernel it traps.
///
///     static_assert(curail::index_calculator{4, 256}.flat(1, 3) == 259);
class index_calculator {
 public:
  /// Refuses a grid and block that could not be launched.
  __host__ __device__ constexpr index_calculator(launch_shape grid, launch_shape block,
                                                 [[maybe_unused]] source_location where = source_location::current())
      : grid_(grid), block_(block) {
    if (!is_valid_launch(grid, block)) CURAIL_DETAIL_THROW_OR_TRAP(detail::refuse_calculator(grid, block, where));
  }

  /// The number of threads.
  [[nodiscard]] __host__ __device__ constexpr std::size_t size() const noexcept { return grid_.size() * block_.size(); }

  /// The value that `global_index` has in this thread of this block. Refuses an index outside the shape.
  [[nodiscard]] __host__ __device__ constexpr std::size_t flat(
      index3 block, index3 thread, source_location where = source_location::current()) const {
    require_inside("block", {block.x, block.y, block.z}, grid_, 3, where);
    require_inside("thread", {thread.x, thread.y, thread.z}, block_, 3, where);
    return detail::flat_index<3, std::size_t>(grid_, block_, block, thread);
  }

  /// The block and the thread that have this flat index. Refuses an index that is not below `size()`.
  [[nodiscard]] __host__ __device__ constexpr thread_location locate(
      detail::any_count flat_index, source_location where = source_location::current()) const {
    require_inside("flat index", {flat_index.value, 0, 0}, {size(), 1, 1}, 1, where);
    const std::size_t width = grid_.x * block_.x;
    const std::size_t height = grid_.y * block_.y;
    const std::size_t x = flat_index.value % width;
    const std::size_t y = flat_index.value / width % height;
    const std::size_t z = flat_index.value / width / height;
    return {{x / block_.x, y / block_.y, z / block_.z}, {x % block_.x, y % block_.y, z % block_.z}};
  }

 private:
  __host__ __device__ static constexpr void require_inside([[maybe_unused]] const char* what, detail::triple index,
                                                           detail::triple sides, [[maybe_unused]] int rank,
                                                           [[maybe_unused]] source_location where) {
    if (index.x >= sides.x || index.y >= sides.y || index.z >= sides.z) {
      CURAIL_DETAIL_THROW_OR_TRAP(detail::refuse_position(what, index, sides, rank, where));
    }
  }

  launch_shape grid_;
  launch_shape block_;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI
