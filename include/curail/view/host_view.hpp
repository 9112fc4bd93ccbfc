#pragma once

#include <cstddef>
#include <curail/order/host_access.hpp>
#include <curail/view/layout.hpp>
#include <type_traits>

namespace curail::inline CURAIL_DETAIL_ABI {

/// Gives a host range a shape, so that a box within it can be one side of a copy.
template <class T, int Rank>
class host_view {
 public:
  using element_type = T;                  ///< T, with its const.
  using value_type = std::remove_cv_t<T>;  ///< T, without const.
  static constexpr int rank = Rank;        ///< The number of dimensions: 2 or 3.
  static constexpr detail::role curail_role = detail::role::host_view;

  /// Borrows the range as rows with no gaps. Throws `usage_error` unless the shape has as many elements as the range.
  template <class Range>
    requires(detail::viewable_as<detail::element_of<Range>, T> &&
             (detail::host_range<Range> || (detail::owner<Range> && requires(Range& range) { range.begin(); })) &&
             (std::is_lvalue_reference_v<Range> || std::ranges::enable_borrowed_range<Range>))
  host_view(Range&& range, curail::shape<Rank> sides, source_location where = source_location::current())
      : layout_(layout::rows(detail::data_of(range), sides, sides.x * sizeof(T))) {
    detail::require_same_size(detail::padded(sides, 1), detail::size_of(range), where);
    if constexpr (detail::owner<Range>) tag_ = range.curail_tag();
  }

  /// The address of the first element. Over a buffer, it does what that buffer's `data` does.
  [[nodiscard]] T* data() const noexcept { return detail::given_out(*this); }
  /// The number of elements along each axis.
  [[nodiscard]] curail::shape<Rank> shape() const noexcept { return layout_.extent; }
  /// The number of elements.
  [[nodiscard]] std::size_t size() const noexcept { return layout_.extent.size(); }
  /// The distance from one row to the next, in bytes.
  [[nodiscard]] std::size_t pitch_bytes() const noexcept { return layout_.pitch; }
  /// The distance from one z to the next, in bytes.
  [[nodiscard]] std::size_t slice_pitch_bytes() const noexcept { return layout_.slice_pitch; }
  [[nodiscard]] detail::view_tag curail_tag() const noexcept { return tag_; }
  [[nodiscard]] T* curail_data() const noexcept { return layout_.data; }
  [[nodiscard]] host_view curail_with(detail::view_tag tag) const noexcept {
    host_view changed = *this;
    changed.tag_ = tag;
    return changed;
  }

  /// The box of these sides that begins at `origin`. Throws `usage_error` unless it fits.
  [[nodiscard]] host_view subview(coord<Rank> origin, curail::shape<Rank> sides,
                                  source_location where = source_location::current()) const {
    detail::require_part(origin, sides, layout_.extent, where);
    host_view part = *this;
    part.layout_ = layout_.part(origin, sides);
    return part;
  }

 private:
  using layout = detail::layout<T, Rank>;
  layout layout_;
  detail::view_tag tag_;
};

/// Takes the element type from the range, and the rank from the shape.
template <class Range, int Rank>
host_view(Range&&, shape<Rank>) -> host_view<detail::element_of<Range>, Rank>;

}  // namespace curail::inline CURAIL_DETAIL_ABI
