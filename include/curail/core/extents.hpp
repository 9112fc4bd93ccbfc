// A tensor's sizes, in NumPy's order: the last axis is the fastest.
#pragma once

#include <cstddef>
#include <curail/core/count.hpp>

namespace curail::inline CURAIL_DETAIL_ABI {
namespace detail {

inline constexpr int most_axes = 8;

/// One number for each axis, written in braces as integers of any types.
template <int Rank, class Value>
struct axis_values {
  static_assert(Rank >= 1 && Rank <= most_axes, "curail: a tensor has 1 to 8 axes; reshape it, or merge some");

  constexpr axis_values() noexcept = default;

  template <integer_like... Values>
    requires(sizeof...(Values) > 0)
  __host__ __device__ constexpr axis_values(Values... given) noexcept {
    static_assert(sizeof...(Values) == Rank,
                  "curail: the number of values is not the tensor's rank; give one for each axis");
    if constexpr (sizeof...(Values) == Rank) {
      int axis = 0;
      ((values[axis++] = static_cast<Value>(given)), ...);
    }
  }

  __host__ __device__ constexpr Value& operator[](any_count axis) noexcept { return values[axis.value]; }
  __host__ __device__ constexpr const Value& operator[](any_count axis) const noexcept { return values[axis.value]; }

  Value values[Rank > 0 ? Rank : 1]{};
};

/// "(2, 3, 4)"
template <class Value>
[[gnu::cold, gnu::noinline]] text list_text(const Value* values, int count) noexcept {
  text list("(%td", static_cast<std::ptrdiff_t>(values[0]));
  for (int at = 1; at < count; ++at) list = text("%s, %td", list.c_str(), static_cast<std::ptrdiff_t>(values[at]));
  return text("%s)", list.c_str());
}

/// The product of the extents, or SIZE_MAX if one is negative or those that are not 0 have too large a product.
template <int Rank>
__host__ __device__ constexpr std::size_t checked_product(const axis_values<Rank, std::size_t>& sides) noexcept {
  std::size_t product = 1;
  bool is_empty = false;
  for (const std::size_t side : sides.values) {
    if (product_exceeds(product, side, largest_count)) return SIZE_MAX;
    is_empty |= side == 0;
    if (side != 0) product *= side;
  }
  return is_empty ? 0 : product;
}

/// Throws usage_error for a negative extent or a wrapped product.
template <int Rank>
std::size_t element_count(const axis_values<Rank, std::size_t>& sides, source_location where) {
  const std::size_t count = checked_product(sides);
  if (count > largest_count) {
    refuse(text("extents %s are outside 0 to %zu elements", list_text(sides.values, Rank).c_str(), largest_count),
           where);
  }
  return count;
}

}  // namespace detail

/// The length of each axis of a tensor, slowest first: `{batch, rows, columns}`. `[axis]` reads or sets one.
template <int Rank>
struct extents : detail::axis_values<Rank, std::size_t> {
  /// All 0.
  constexpr extents() noexcept = default;

  /// One integer of any type for each axis.
  template <detail::integer_like... Sides>
    requires(sizeof...(Sides) > 0)
  __host__ __device__ constexpr extents(Sides... sides) noexcept : detail::axis_values<Rank, std::size_t>(sides...) {}

  /// The product of the lengths.
  [[nodiscard]] __host__ __device__ constexpr std::size_t size() const noexcept {
    std::size_t product = 1;
    for (const std::size_t side : this->values) product *= side;
    return product;
  }

  /// Whether every axis has the same length in both.
  __host__ __device__ friend constexpr bool operator==(const extents& left, const extents& right) noexcept {
    bool same = true;
    for (int axis = 0; axis < Rank; ++axis) same &= left[axis] == right[axis];
    return same;
  }
};

/// Takes the rank from the number of lengths.
template <class... Sides>
extents(Sides...) -> extents<sizeof...(Sides)>;

}  // namespace curail::inline CURAIL_DETAIL_ABI
