// Sizes and positions in one to three dimensions. The order is x, y, z, and x is contiguous.
#pragma once

#include <cstddef>
#include <curail/core/count.hpp>

namespace curail::inline CURAIL_DETAIL_ABI {
namespace detail {

template <int Rank, class Index>
struct axes {
  static_assert(never<Index>, "curail: a shape or coordinate has 1, 2 or 3 dimensions");
};
template <class Index>
struct axes<1, Index> {
  Index x = 0;
};
template <class Index>
struct axes<2, Index> {
  Index x = 0, y = 0;
};
template <class Index>
struct axes<3, Index> {
  Index x = 0, y = 0, z = 0;
};

using triple = bad_access::per_axis;

/// The three axes, with `absent` for those beyond the rank.
template <int Rank, class Index>
__host__ __device__ constexpr triple padded(const axes<Rank, Index>& values, std::size_t absent) noexcept {
  triple all{static_cast<std::size_t>(values.x), absent, absent};
  if constexpr (Rank > 1) all.y = static_cast<std::size_t>(values.y);
  if constexpr (Rank > 2) all.z = static_cast<std::size_t>(values.z);
  return all;
}

__host__ __device__ constexpr bool same(const triple& left, const triple& right) noexcept {
  return left.x == right.x && left.y == right.y && left.z == right.z;
}

/// "4 x 8"
[[gnu::cold, gnu::noinline]] inline text shape_text(const triple& sides, int rank) {
  return axes_text(rank, " x ", sides.x, sides.y, sides.z);
}

/// The same, without trailing sides of 1.
[[gnu::cold, gnu::noinline]] inline text shape_text(const triple& sides) {
  if (sides.z != 1) return shape_text(sides, 3);
  return shape_text(sides, sides.y != 1 ? 2 : 1);
}

}  // namespace detail

/// A position in one to three dimensions. It has the members x, y and z, up to its rank.
template <int Rank, class Index = std::size_t>
struct coord : detail::axes<Rank, Index> {
  /// The origin.
  constexpr coord() noexcept = default;

  /// Takes one integer of any type for each axis, x first.
  template <detail::integer_like... Values>
    requires(sizeof...(Values) == Rank)
  __host__ __device__ constexpr coord(Values... values) noexcept
      : detail::axes<Rank, Index>{static_cast<Index>(values)...} {}

  /// Whether every axis is equal.
  __host__ __device__ friend constexpr bool operator==(const coord& left, const coord& right) noexcept {
    return detail::same(detail::padded(left, 0), detail::padded(right, 0));
  }
};

/// A size in one to three dimensions. It has the members x, y and z, up to its rank, and x is the contiguous axis.
///
///     const curail::shape<2> size{1920, 1080};
template <int Rank>
struct shape : detail::axes<Rank, std::size_t> {
  /// Every side is 0.
  __host__ __device__ constexpr shape() noexcept : detail::axes<Rank, std::size_t>{} {
    // If this were defaulted, nvcc would compile the base's constructor for the host alone.
  }

  /// Takes one integer of any type for each axis, x first.
  template <detail::integer_like... Sides>
    requires(sizeof...(Sides) == Rank)
  __host__ __device__ constexpr explicit(Rank == 1) shape(Sides... sides) noexcept
      : detail::axes<Rank, std::size_t>{static_cast<std::size_t>(sides)...} {}

  /// The product of the sides.
  [[nodiscard]] __host__ __device__ constexpr std::size_t size() const noexcept {
    const detail::triple sides = detail::padded(*this, 1);
    return sides.x * sides.y * sides.z;
  }

  /// Whether the position lies inside on every axis.
  template <class Index = std::size_t>
  [[nodiscard]] __host__ __device__ constexpr bool contains(const coord<Rank, Index>& position) const noexcept {
    const detail::triple at = detail::padded(position, 0);
    const detail::triple sides = detail::padded(*this, 1);
    return at.x < sides.x && at.y < sides.y && at.z < sides.z;
  }

  /// Whether every side is equal.
  __host__ __device__ friend constexpr bool operator==(const shape& left, const shape& right) noexcept {
    return detail::same(detail::padded(left, 1), detail::padded(right, 1));
  }
};

/// Takes the rank from the number of sides.
template <class... Sides>
shape(Sides...) -> shape<sizeof...(Sides)>;

namespace detail {

/// Checked shape::size(): throws usage_error for a negative side or an overflowing product.
inline std::size_t element_count(const triple& sides, source_location where) {
  if (sides.x > largest_count || sides.y > largest_count || sides.z > largest_count ||
      product_exceeds(sides.x, sides.y, largest_count) || product_exceeds(sides.x * sides.y, sides.z, largest_count)) {
    refuse(text("a shape of %s is outside 0 to %zu elements", shape_text(sides).c_str(), largest_count), where);
  }
  return sides.x * sides.y * sides.z;
}

/// Whether the box that begins at `origin` lies inside `whole`.
template <int Rank>
__host__ __device__ constexpr bool is_part(const coord<Rank>& origin, const shape<Rank>& part,
                                           const shape<Rank>& whole) noexcept {
  const triple from = padded(origin, 0);
  const triple sides = padded(part, 1);
  const triple limit = padded(whole, 1);
  return is_subrange(from.x, sides.x, limit.x) && is_subrange(from.y, sides.y, limit.y) &&
         is_subrange(from.z, sides.z, limit.z);
}

template <int Rank>
void require_part(const coord<Rank>& origin, const shape<Rank>& part, const shape<Rank>& whole, source_location where) {
  if (is_part(origin, part, whole)) return;
  const triple from = padded(origin, 0);
  refuse(text("%s elements from offset %s do not fit in %s", shape_text(padded(part, 1), Rank).c_str(),
              axes_text(Rank, ", ", from.x, from.y, from.z).c_str(), shape_text(padded(whole, 1), Rank).c_str()),
         where);
}

}  // namespace detail
}  // namespace curail::inline CURAIL_DETAIL_ABI
