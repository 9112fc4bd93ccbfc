// Counts of any integer type, and arithmetic on them that cannot wrap unnoticed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <curail/core/message.hpp>
#include <curail/core/traits.hpp>
#include <type_traits>

namespace curail::inline CURAIL_DETAIL_ABI {
namespace detail {

/// The largest count or size in bytes. Every negative count lies above it once it is converted to size_t.
inline constexpr std::size_t largest_count = PTRDIFF_MAX;

/// A parameter that takes any integer without a conversion warning, and no floating-point number.
struct any_count {
  template <integer_like Integer>
  __host__ __device__ constexpr any_count(Integer count) noexcept : value(static_cast<std::size_t>(count)) {}

  std::size_t value;
};

__host__ __device__ constexpr bool product_exceeds(std::size_t left, std::size_t right, std::size_t limit) noexcept {
  return right != 0 && left > limit / right;
}

__host__ __device__ constexpr std::size_t divide_rounding_up(std::size_t total, std::size_t step) noexcept {
  return (total / step) + (total % step != 0 ? 1 : 0);
}

__host__ __device__ constexpr std::size_t smaller(std::size_t left, std::size_t right) noexcept {
  return left < right ? left : right;
}

/// Whether [offset, offset + count) lies inside [0, size).
__host__ __device__ constexpr bool is_subrange(std::size_t offset, std::size_t count, std::size_t size) noexcept {
  return offset <= size && count <= size - offset;
}

/// Throws usage_error if the count is negative or the product too large.
[[gnu::noinline]] inline std::size_t byte_count(std::size_t count, std::size_t element_bytes, source_location where) {
  if (product_exceeds(count, element_bytes, largest_count)) {
    refuse(text("a count of %td elements of %zu bytes is outside 0 to %zu", to_signed(count), element_bytes,
                largest_count / element_bytes),
           where);
  }
  return count * element_bytes;
}

template <class Integer>
constexpr bool is_negative([[maybe_unused]] Integer value) noexcept {
  if constexpr (std::is_signed_v<Integer>) {
    return value < 0;
  } else {
    return false;
  }
}

template <class To, class From>
constexpr bool fits(From value) noexcept {
  const auto converted = static_cast<To>(value);
  return static_cast<From>(converted) == value && is_negative(converted) == is_negative(value);
}

/// "-1 is outside 0 to 255"
template <class To, class From>
[[gnu::cold]] text misfit_text(From value) {
  constexpr auto highest = ~0ULL >> (64 - (8 * sizeof(To)) + (std::is_signed_v<To> ? 1 : 0));
  constexpr auto lowest = std::is_signed_v<To> ? -static_cast<long long>(highest) - 1 : 0;
  if (is_negative(value)) return text("%lld is outside %lld to %llu", static_cast<long long>(value), lowest, highest);
  return text("%llu is outside %lld to %llu", static_cast<unsigned long long>(value), lowest, highest);
}

}  // namespace detail

/// Converts an integer to another integer type. Throws `usage_error` if that would change its value.
///
///     const int count = curail::narrow<int>(buffer.size());
template <class To, class From>
[[nodiscard]] constexpr To narrow(From value, source_location where = source_location::current()) {
  constexpr bool integers = detail::integer<To> && detail::integer<From>;
  static_assert(integers, "curail: narrow converts between integer types; use static_cast to round a number");
  if constexpr (integers) {
    if (!detail::fits<To>(value))
      detail::refuse(detail::text("cannot narrow: %s", detail::misfit_text<To>(value).c_str()), where);
  }
  return static_cast<To>(value);
}

}  // namespace curail::inline CURAIL_DETAIL_ABI
