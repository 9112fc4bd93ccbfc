// What every CUDA device allows, and the one validator of launch shapes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <curail/core/shape.hpp>

namespace curail::inline CURAIL_DETAIL_ABI {

/// The limits on a launch that hold for every CUDA device.
namespace limits {
inline constexpr std::size_t block_threads = 1024;          ///< The most threads in a block.
inline constexpr std::size_t block_z = 64;                  ///< The largest z of a block.
inline constexpr std::size_t grid_x = 2'147'483'647;        ///< The largest x of a grid.
inline constexpr std::size_t grid_yz = 65'535;              ///< The largest y and z of a grid.
inline constexpr std::size_t cluster_blocks = 8;            ///< The most blocks in a portable cluster.
inline constexpr std::size_t large_cluster_blocks = 16;     ///< The most on a device that allows more.
inline constexpr std::size_t static_shared_bytes = 49'152;  ///< The most static shared memory in a block.
inline constexpr std::size_t shared_bytes = 232'448;        ///< The most shared memory in a block.
inline constexpr std::size_t parameter_bytes = 32'764;      ///< The most bytes of kernel parameters.
}  // namespace limits

/// The size of a grid or a block, with members x, y and z. Unlike dim3, it keeps a value that is too large, so that
/// `launch` can refuse it.
struct launch_shape : detail::triple {
  /// Takes one to three integers of any type.
  template <detail::integer_like Width, detail::integer_like Height = int, detail::integer_like Depth = int>
  __host__ __device__ constexpr launch_shape(Width width, Height height = 1, Depth depth = 1) noexcept
      : detail::triple{static_cast<std::size_t>(width), static_cast<std::size_t>(height),
                       static_cast<std::size_t>(depth)} {}

  /// Copies a dim3.
  __host__ __device__ constexpr launch_shape(dim3 sides) noexcept : detail::triple{sides.x, sides.y, sides.z} {}

  /// Copies a shape, with 1 for the axes that it lacks.
  template <int Rank>
  __host__ __device__ constexpr launch_shape(const shape<Rank>& sides) noexcept
      : detail::triple(detail::padded(sides, 1)) {}

  /// The product of the sides, which cannot wrap in a valid grid or block.
  [[nodiscard]] __host__ __device__ constexpr std::size_t size() const noexcept { return x * y * z; }
};

/// The rules that a grid and a block can break, as `validate_launch` reports them.
enum class launch_problem {
  none,              ///< The shape can be launched.
  empty_dimension,   ///< A side is zero or negative.
  block_too_deep,    ///< The block's z is above 64.
  block_too_large,   ///< The block has more than 1024 threads.
  grid_too_wide,     ///< The grid's x is above 2^31 - 1.
  grid_too_tall,     ///< The grid's y or z is above 65535.
  too_many_threads,  ///< The number of threads needs more than 64 bits.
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

/// Whether every CUDA device accepts this grid and block. A kernel's registers may still need a smaller block.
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
