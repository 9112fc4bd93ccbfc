// Reads and writes a span 16 bytes at a time. Pack i holds the elements from i * wide<T>::size on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <curail/view/device_span.hpp>
#include <type_traits>

namespace curail::inline CURAIL_DETAIL_ABI {

/// The elements of one 16-byte access.
template <class T>
struct alignas(16) wide {
  static_assert(16 % sizeof(T) == 0, "curail: wide access needs elements of 1, 2, 4, 8 or 16 bytes");
  /// The number of elements in one pack.
  static constexpr std::size_t size = sizeof(T) < 16 ? 16 / sizeof(T) : 1;

  /// One of the elements. The index is not checked.
  __host__ __device__ constexpr T& operator[](std::size_t lane) noexcept { return lanes[lane]; }
  /// One of the elements, for reading.
  __host__ __device__ constexpr const T& operator[](std::size_t lane) const noexcept { return lanes[lane]; }

  T lanes[size];  ///< The elements, in the order of their addresses.
};

/// How many packs hold `count` elements; the last may be partial.
template <class T>
[[nodiscard]] __host__ __device__ constexpr std::size_t wide_count(std::size_t count) noexcept {
  return detail::divide_rounding_up(count, wide<T>::size);
}

namespace detail {

template <class T>
__device__ bool is_whole_aligned_pack(const device_span<T>& span, std::size_t pack) noexcept {
  return pack < span.size() / wide<T>::size && reinterpret_cast<std::uintptr_t>(span.curail_data()) % 16 == 0;
}

template <class T>
__device__ bool pack_in_bounds(const device_span<T>& span, const subscript<1>& pack) noexcept {
  const std::size_t first = pack.position.x * wide<T>::size;
  return in_bounds(subscript<1>(first, pack.site), shape<1>(span.size()));
}

}  // namespace detail

/// Reads the 16 bytes that begin at element `pack * wide<T>::size`, in one access. Elements past the span's end come
/// back as `padding`, such as -INFINITY for a maximum. A partial pack, or a span that is not aligned to 16 bytes, is
/// read element by element.
template <class T>
[[nodiscard]] __device__ wide<std::remove_const_t<T>> load_wide(device_span<T> span, detail::subscript<1> pack,
                                                                std::remove_const_t<T> padding = {}) noexcept {
  using values = wide<std::remove_const_t<T>>;
  values loaded{};
  for (auto& lane : loaded.lanes) lane = padding;
  if (!detail::pack_in_bounds(span, pack)) return loaded;
  const std::size_t first = pack.position.x * values::size;
  if (detail::is_whole_aligned_pack(span, pack.position.x)) {
    loaded = *reinterpret_cast<const values*>(span.curail_data() + first);
  } else {
    for (std::size_t lane = 0; lane < values::size; ++lane) {
      if (first + lane < span.size()) loaded[lane] = span.curail_data()[first + lane];
    }
  }
  return loaded;
}

/// Writes the 16 bytes that begin at element `pack * wide<T>::size`, in one access. Elements past the span's end are
/// dropped. A partial pack, or a span that is not aligned to 16 bytes, is written element by element.
template <class T>
__device__ void store_wide(device_span<T> span, detail::subscript<1> pack, const wide<T>& values) noexcept {
  if (!detail::pack_in_bounds(span, pack)) return;
  const std::size_t first = pack.position.x * wide<T>::size;
  if (detail::is_whole_aligned_pack(span, pack.position.x)) {
    *reinterpret_cast<wide<T>*>(span.curail_data() + first) = values;
  } else {
    for (std::size_t lane = 0; lane < wide<T>::size; ++lane) {
      if (first + lane < span.size()) span.curail_data()[first + lane] = values[lane];
    }
  }
}

}  // namespace curail::inline CURAIL_DETAIL_ABI
