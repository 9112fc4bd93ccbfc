#pragma once

#include <cstddef>
#include <curail/core/shape.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// Where the elements of a 2D or 3D view lie. Pitches are in bytes: a row's need not be a whole number of elements.
template <class T, int Rank>
struct layout {
  static_assert(Rank == 2 || Rank == 3, "curail: a view or pitched buffer has 2 or 3 dimensions; use a span for 1");

  [[nodiscard]] __host__ __device__ T* address(const coord<Rank>& at) const noexcept {
    char* const first = const_cast<char*>(reinterpret_cast<const volatile char*>(data));
    const triple index = padded(at, 0);
    return reinterpret_cast<T*>(first + (index.z * slice_pitch) + (index.y * pitch)) + index.x;
  }

  [[nodiscard]] __host__ __device__ layout part(const coord<Rank>& origin, const shape<Rank>& sides) const noexcept {
    return {address(origin), sides, pitch, slice_pitch};
  }

  /// Rows `row_pitch` bytes apart, and slices with no gap between them.
  [[nodiscard]] __host__ __device__ static layout rows(T* first, const shape<Rank>& sides,
                                                       std::size_t row_pitch) noexcept {
    return {first, sides, row_pitch, row_pitch * sides.y};
  }

  T* data = nullptr;
  shape<Rank> extent;
  std::size_t pitch = 0;
  std::size_t slice_pitch = 0;
};

/// Throws usage_error unless a dense view of this shape has exactly `count` elements.
inline void require_same_size(const triple& sides, std::size_t count, source_location where) {
  if (const std::size_t needed = element_count(sides, where); needed != count) {
    refuse(text("a shape of %s has %zu elements, but its memory has %zu", shape_text(sides).c_str(), needed, count),
           where);
  }
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
