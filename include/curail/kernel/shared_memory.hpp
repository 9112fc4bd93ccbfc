#pragma once

#include <cstddef>
#include <curail/core/limits.hpp>
#include <curail/view/device_span.hpp>
#include <type_traits>

namespace curail::inline CURAIL_DETAIL_ABI::inline CURAIL_DETAIL_TYPES {

/// An array for shared memory, with one to three sides, whose indices checked mode tests. Declare it `__shared__`. Its
/// elements start out unwritten.
///
///     __shared__ curail::shared_array<float, 32, 8> tile;
///     tile[{threadIdx.x, threadIdx.y}] = 0;
template <class T, std::size_t... Sides>
class shared_array {
  static constexpr int rank = sizeof...(Sides);
  static constexpr std::size_t count = (Sides * ... * 1);
  static constexpr bool has_sides = rank >= 1 && rank <= 3 && count > 0;
  static constexpr bool is_small =
      ((Sides <= limits::static_shared_bytes) && ...) && count <= limits::static_shared_bytes / sizeof(T);
  static_assert(has_sides, "curail: a shared_array has one to three sides, each at least 1");
  static_assert(!has_sides || is_small,
                "curail: static shared memory is at most 49152 bytes; use dynamic_shared and .shared<T>(count)");

 public:
  /// The number of elements.
  [[nodiscard]] __host__ __device__ static constexpr std::size_t size() noexcept { return count; }
  /// The number of elements along each axis.
  [[nodiscard]] __host__ __device__ static constexpr curail::shape<rank> shape() noexcept {
    return curail::shape<rank>(Sides...);
  }

  /// The address of the first element. Accesses through it are not checked.
  [[nodiscard]] __device__ T* data() noexcept { return reinterpret_cast<T*>(bytes_); }
  /// The address of the first element, for reading.
  [[nodiscard]] __device__ const T* data() const noexcept { return reinterpret_cast<const T*>(bytes_); }

  /// Every element, row after row.
  [[nodiscard]] __device__ device_span<T> span() noexcept { return {data(), size()}; }

  /// The element at `i`, `{x, y}` or `{x, y, z}`. Checked mode tests each axis.
  __device__ T& operator[](detail::subscript<rank> at) noexcept { return element(data(), at); }
  /// The element at `i`, `{x, y}` or `{x, y, z}`, for reading.
  __device__ const T& operator[](detail::subscript<rank> at) const noexcept { return element(data(), at); }

 private:
  template <class Element>
  __device__ static Element& element(Element* first, const detail::subscript<rank>& at) noexcept {
    const detail::triple index = detail::padded(at.position, 0);
    const detail::triple sides = detail::padded(shape(), 1);
    using offset = std::conditional_t<is_checked, unsigned, std::size_t>;  // A checked kernel is short of registers.
    const auto flat = static_cast<offset>((((index.z * sides.y) + index.y) * sides.x) + index.x);
    if constexpr (is_checked && !is_simulated) {
      // A thread's own index is in bounds if the block fits the array. That test is uniform, so the compiler takes it
      // out of a loop, and makes a version of the loop with no checks, which it can unroll.
      const bool fits =
          blockDim.x <= sides.x && (rank < 2 || blockDim.y <= sides.y) && (rank < 3 || blockDim.z <= sides.z);
      if (fits) [[likely]] {
        const auto is_inside = [](std::size_t along, unsigned own, std::size_t side) {
          return along == own || along < side;
        };
        if (is_inside(index.x, threadIdx.x, sides.x) && is_inside(index.y, threadIdx.y, sides.y) &&
            is_inside(index.z, threadIdx.z, sides.z))
          return first[flat];
      }
    }
    return detail::in_bounds(at, shape()) ? first[flat] : *detail::spare_cell<Element>();
  }

  // Bytes, because a __shared__ variable may not run T's constructor.
  alignas(T) unsigned char bytes_[has_sides && is_small ? count * sizeof(T) : 1];
};

/// The dynamic shared memory that the launch asked for with `.shared<T>(count)`. It is aligned to 16 bytes, to T and to
/// `Alignment`, up to 1024; a bulk tensor copy needs 128. Calls with one alignment return the same bytes, whatever T
/// is. Calls with different ones may begin at different bytes, so divide the memory from one call.
template <class T, std::size_t Alignment = alignof(T)>
[[nodiscard]] __device__ device_span<T> dynamic_shared() noexcept {
  constexpr std::size_t alignment = Alignment < alignof(T) ? alignof(T) : Alignment;
  static_assert(alignment <= 1024 && (Alignment & (Alignment - 1)) == 0,
                "curail: dynamic shared memory is aligned to a power of two up to 1024 bytes");
  return {static_cast<T*>(detail::dynamic_shared_data<alignment>()), detail::dynamic_shared_bytes() / sizeof(T)};
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::inline CURAIL_DETAIL_TYPES
