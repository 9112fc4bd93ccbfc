// The shape of a tile, and what TMA allows of it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <curail/core/limits.hpp>

namespace curail::inline CURAIL_DETAIL_ABI {

/// After a tile's extents, asks for TMA's swizzle, which spreads a column over shared memory's banks. A row must then
/// have 32, 64 or 128 bytes.
inline constexpr std::size_t swizzled = SIZE_MAX;

namespace detail {

inline constexpr int most_tile_axes = 5;

template <class T, std::size_t... Given>
struct tile_layout {
  __host__ __device__ static constexpr std::size_t extent(int axis) noexcept {
    constexpr std::size_t all[] = {Given..., 0};
    return all[axis < 0 ? 0 : axis];
  }

  static constexpr bool is_swizzled = extent(int{sizeof...(Given)} - 1) == swizzled;
  static constexpr int axes = int{sizeof...(Given)} - (is_swizzled ? 1 : 0);

  // Each test assumes those before it, so that one mistake is one error.
  static constexpr bool has_elements =
      device_copyable<T> && (sizeof(T) == 1 || sizeof(T) == 2 || sizeof(T) == 4 || sizeof(T) == 8);
  static_assert(has_elements,
                "curail: a tile's elements are trivially copyable and have 1, 2, 4 or 8 bytes; make the parts of a "
                "larger one an axis");
  static constexpr bool has_extents =
      axes >= 1 && axes <= most_tile_axes && ((Given - 1 < 256 ? 1 : 0) + ... + 0) == axes;
  static_assert(!has_elements || has_extents, "curail: a tile has 1 to 5 extents, each from 1 to 256; use more tiles");
  static constexpr bool is_valid = has_elements && has_extents;

  static constexpr int rank = is_valid ? axes : 1;
  static constexpr std::size_t row_bytes = is_valid ? extent(rank - 1) * sizeof(T) : 32;
  static_assert(is_swizzled || row_bytes % 16 == 0,
                "curail: a tile's last extent covers a multiple of 16 bytes; round it up");
  static_assert(!is_swizzled || row_bytes == 32 || row_bytes == 64 || row_bytes == 128,
                "curail: a swizzled tile's last extent covers 32, 64 or 128 bytes; change it, or drop the swizzle");

  static constexpr std::size_t count = is_valid ? ((Given == swizzled ? 1 : Given) * ... * 1) : 1;
  static_assert(count * sizeof(T) <= limits::shared_bytes,
                "curail: no device gives a block more than 232448 bytes of shared memory; use smaller tiles");

  /// The swizzle's pattern repeats after 8 rows.
  static constexpr std::size_t alignment =
      is_swizzled && row_bytes % 32 == 0 && 128 % row_bytes == 0 ? 8 * row_bytes : 128;
};

}  // namespace detail
}  // namespace curail::inline CURAIL_DETAIL_ABI
