// What every CUDA device allows, and the one validator of launch shapes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <curail/core/shape.hpp>

namespace curail::inline CURAIL_DETAIL_ABI {

namespace limits {
inline constexpr std::size_t block_threads = 1024;
inline constexpr std::size_t block_z = 64;
inline constexpr std::size_t grid_x = 2'147'483'647;
inline constexpr std::size_t grid_yz = 65'535;
inline constexpr std::size_t cluster_blocks = 8;            ///< The portable size.
inline constexpr std::size_t static_shared_bytes = 49'152;  ///< Also the most that needs no opting in.
inline constexpr std::size_t shared_bytes = 232'448;        ///< The most that any device gives a block.
inline constexpr std::size_t parameter_bytes = 32'764;
}  // namespace limits

/// A grid or block before it is narrowed to dim3: one to three integers of any type, a dim3 or a shape.
struct launch_shape : detail::triple {
  template <detail::integer_like Width, detail::integer_like Height = int, detail::integer_like Depth = int>
  __host__ __device__ constexpr launch_shape(Width width, Height height = 1, Depth depth = 1) noexcept
      : detail::triple{static_cast<std::size_t>(width), static_cast<std::size_t>(height),
                       static_cast<std::size_t>(depth)} {}

  __host__ __device__ constexpr launch_shape(dim3 sides) noexcept : detail::triple{sides.x, sides.y, sides.z} {}

  template <int Rank>
  __host__ __device__ constexpr launch_shape(const shape<Rank>& sides) noexcept
      : detail::triple(detail::padded(sides, 1)) {}

  /// The product of the sides, which cannot wrap in a valid grid or block.
  [[nodiscard]] __host__ __device__ constexpr std::size_t size() const noexcept { return x * y * z; }
};

enum class launch_problem {
  none,
  empty_dimension,  ///< Zero or negative.
  block_too_deep,
  block_too_large,
  grid_too_wide,
  grid_too_tall,     ///< In y or z.
  too_many_threads,  ///< The total needs more than 64 bits.
};

/// The first rule that this launch shape breaks.
[[nodiscard]] __host__ __device__ constexpr launch_problem validate_launch(launch_shape grid,
                                                                           launch_shape block) noexcept {
  const std::size_t sides[] = {grid.x, grid.y, grid.z, block.x, block.y, block.z};
  for (const std::size_t side : sides) {
    if (side == 0 || side > detail::largest_count) return launch_problem::empty_dimension;
  }
  if (block.z > limits::block_z) return launch_problem::block_too_deep;
  if (block.x > limits::block_threads || block.y > limits::block_threads || block.size() > limits::block_threads) {
    return launch_problem::block_too_large;
  }
  if (grid.x > limits::grid_x) return launch_problem::grid_too_wide;
  if (grid.y > limits::grid_yz || grid.z > limits::grid_yz) return launch_problem::grid_too_tall;
  // The first test spares ordinary launches a division.
  if (grid.size() > SIZE_MAX / limits::block_threads && detail::product_exceeds(grid.size(), block.size(), SIZE_MAX)) {
    return launch_problem::too_many_threads;
  }
  return launch_problem::none;
}

[[nodiscard]] __host__ __device__ constexpr bool is_valid_launch(launch_shape grid, launch_shape block) noexcept {
  return validate_launch(grid, block) == launch_problem::none;
}

namespace detail {

// A static_assert needs a literal, so each rule is worded once, as a macro, for both kinds of refusal.
#define CURAIL_DETAIL_EMPTY_DIMENSION "every grid and block dimension is at least 1; cover<Block>(n) accepts an n of 0"
#define CURAIL_DETAIL_BLOCK_TOO_DEEP "a block's z is at most 64; put the long side in x"
#define CURAIL_DETAIL_BLOCK_TOO_LARGE "a block has at most 1024 threads; use a smaller block and more blocks"
#define CURAIL_DETAIL_GRID_TOO_WIDE "a grid's x is at most 2147483647; use fewer blocks and grid_stride"
#define CURAIL_DETAIL_GRID_TOO_TALL "a grid's y and z are at most 65535; put the long side in x, or use grid_stride"
#define CURAIL_DETAIL_TOO_MANY_THREADS "a launch has fewer than 2^64 threads; use fewer blocks and grid_stride"

constexpr const char* broken_rule(launch_problem problem) noexcept {
  switch (problem) {
    case launch_problem::empty_dimension: return CURAIL_DETAIL_EMPTY_DIMENSION;
    case launch_problem::block_too_deep: return CURAIL_DETAIL_BLOCK_TOO_DEEP;
    case launch_problem::block_too_large: return CURAIL_DETAIL_BLOCK_TOO_LARGE;
    case launch_problem::grid_too_wide: return CURAIL_DETAIL_GRID_TOO_WIDE;
    case launch_problem::grid_too_tall: return CURAIL_DETAIL_GRID_TOO_TALL;
    default: return CURAIL_DETAIL_TOO_MANY_THREADS;
  }
}

template <launch_problem Problem>
constexpr void refuse_constant_shape() noexcept {
  static_assert(Problem != launch_problem::empty_dimension, "curail: " CURAIL_DETAIL_EMPTY_DIMENSION);
  static_assert(Problem != launch_problem::block_too_deep, "curail: " CURAIL_DETAIL_BLOCK_TOO_DEEP);
  static_assert(Problem != launch_problem::block_too_large, "curail: " CURAIL_DETAIL_BLOCK_TOO_LARGE);
  static_assert(Problem != launch_problem::grid_too_wide, "curail: " CURAIL_DETAIL_GRID_TOO_WIDE);
  static_assert(Problem != launch_problem::grid_too_tall, "curail: " CURAIL_DETAIL_GRID_TOO_TALL);
  static_assert(Problem != launch_problem::too_many_threads, "curail: " CURAIL_DETAIL_TOO_MANY_THREADS);
}

}  // namespace detail
}  // namespace curail::inline CURAIL_DETAIL_ABI
