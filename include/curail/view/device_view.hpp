#pragma once

#include <cstddef>
#include <curail/view/device_span.hpp>
#include <curail/view/layout.hpp>
#include <type_traits>

namespace curail::inline CURAIL_DETAIL_ABI {
namespace detail {

/// Throws usage_error unless rows of these sides can lie `pitch` bytes apart at `data`.
template <class T>
void require_rows(T* data, const triple& sides, std::size_t pitch, source_location where) {
  require_addressable(data, element_count(sides, where), sizeof(T), where);
  const std::size_t row_bytes = byte_count(sides.x, sizeof(T), where);
  if (pitch < row_bytes || pitch % alignof(T) != 0) {
    refuse(text("a pitch of %zu bytes must hold a row of %zu and be a multiple of %zu", pitch, row_bytes, alignof(T)),
           where);
  }
  static_cast<void>(element_count({pitch, sides.y, sides.z}, where));
}

}  // namespace detail

inline namespace CURAIL_DETAIL_TYPES {

/// An image or a volume in memory that a kernel can reach, whose rows may be padded. It owns nothing, and only device
/// code may touch the elements. It is indexed x first.
///
///     __global__ void clear(curail::device_view<float, 2> image) { image[{threadIdx.x, threadIdx.y}] = 0; }
template <class T, int Rank>
class device_view {
 public:
  using element_type = T;                  ///< T, with its const.
  using value_type = std::remove_cv_t<T>;  ///< T, without const.
  static constexpr int rank = Rank;        ///< The number of dimensions: 2 or 3.
  static constexpr detail::role curail_role = detail::role::view;

  /// An empty view.
  constexpr device_view() noexcept = default;

  /// Gives a span a shape, with no gaps between the rows. On the host, throws `usage_error` unless both have the same
  /// number of elements. In a kernel, checked mode reports a shape that is larger than the span.
  __host__ __device__ device_view(device_span<T> span, curail::shape<Rank> sides,
                                  source_location where = source_location::current()) {
    CURAIL_DETAIL_ON_DEVICE_ELSE(void(), detail::require_same_size(detail::padded(sides, 1), span.size(), where));
    if (detail::may_take_part<1>(0, curail::shape<1>(sides.size()), curail::shape<1>(span.size()), where)) {
      tag_ = span.curail_tag().template for_view<T>(form);
      layout_ = layout::rows(span.curail_data(), sides, sides.x * sizeof(T));
    }
  }

  /// Borrows pitched memory that curail did not allocate. On the host, throws `usage_error` for a pitch that is shorter
  /// than a row or misaligned.
  __host__ __device__ device_view(T* data, curail::shape<Rank> sides, detail::any_count pitch_bytes,
                                  [[maybe_unused]] source_location where = source_location::current())
      : tag_(detail::tag_for(data, sides.size() == 0).template for_view<T>(form)),
        layout_(layout::rows(data, sides, pitch_bytes.value)) {
    CURAIL_DETAIL_ON_DEVICE_ELSE(void(), detail::require_rows(data, detail::padded(sides, 1), layout_.pitch, where));
  }

  /// Makes a view of const elements from a view of writable ones.
  template <detail::viewable_as<T> Element>
  __host__ __device__ constexpr device_view(const device_view<Element, Rank>& other) noexcept
      : tag_(other.curail_tag().template for_view<T>(form)),
        layout_{other.curail_data(), other.shape(), other.pitch_bytes(), other.slice_pitch_bytes()} {}

  /// Borrows all of a pitched_buffer, which must outlive the view. A temporary buffer does not compile.
  template <detail::owner Owner>
    requires(detail::pitched<Owner> && std::remove_cvref_t<Owner>::rank == Rank &&
             detail::viewable_as<detail::element_of<Owner>, T>)
  device_view(Owner&& memory) noexcept
      : tag_(memory.curail_tag().template for_view<T>(form)),
        layout_(layout::rows(memory.curail_data(), memory.shape(), memory.pitch_bytes())) {
    detail::refuse_temporary_owner<Owner>();
  }

  /// The address of the first element. Accesses through it are not checked. On the host it does what the owner's `data`
  /// does.
  [[nodiscard]] __host__ __device__ constexpr T* data() const noexcept { return detail::data_of_view(*this); }
  /// The number of elements along each axis.
  [[nodiscard]] __host__ __device__ constexpr curail::shape<Rank> shape() const noexcept { return layout_.extent; }
  /// The number of elements, without the padding.
  [[nodiscard]] __host__ __device__ constexpr std::size_t size() const noexcept { return layout_.extent.size(); }
  /// Whether there are no elements.
  [[nodiscard]] __host__ __device__ constexpr bool empty() const noexcept { return size() == 0; }
  /// The distance from one row to the next, in bytes.
  [[nodiscard]] __host__ __device__ constexpr std::size_t pitch_bytes() const noexcept { return layout_.pitch; }
  /// The distance from one z to the next, in bytes.
  [[nodiscard]] __host__ __device__ constexpr std::size_t slice_pitch_bytes() const noexcept {
    return layout_.slice_pitch;
  }
  [[nodiscard]] __host__ __device__ constexpr detail::view_tag curail_tag() const noexcept { return tag_; }
  [[nodiscard]] __host__ __device__ constexpr T* curail_data() const noexcept { return layout_.data; }
  [[nodiscard]] device_view curail_with(detail::view_tag tag) const noexcept {
    device_view changed = *this;
    changed.tag_ = tag.for_view<T>(form);
    return changed;
  }

  /// The box of these sides that begins at `origin`. On the host, throws `usage_error` unless it fits. In a kernel the
  /// box is checked like an index.
  [[nodiscard]] __host__ __device__ device_view subview(coord<Rank> origin, curail::shape<Rank> sides,
                                                        source_location where = source_location::current()) const {
    device_view part;
    if (detail::may_take_part(origin, sides, layout_.extent, where)) {
      part.tag_ = tag_;
      part.layout_ = layout_.part(origin, sides);
    }
    return part;
  }

  /// The element at `{x, y}`, at `{x, y, z}` or at a coord. Checked mode tests each axis.
  __device__ T& operator[](detail::subscript<Rank> at) const noexcept {
    detail::before_access<T>();
    if (!detail::in_bounds(at, layout_.extent)) return *detail::spare_cell<T>();
    return *layout_.address(at.position);
  }

 private:
  using layout = detail::layout<T, Rank>;
  static constexpr detail::view_form form = Rank == 2 ? detail::view_form::image : detail::view_form::volume;

  detail::view_tag tag_ = detail::view_tag::of_empty(form);
  layout layout_;
};

/// Takes the element type from the memory, and the rank from the shape.
template <detail::device_memory Memory, int Rank>
device_view(Memory&&, shape<Rank>) -> device_view<detail::element_of<Memory>, Rank>;

}  // namespace CURAIL_DETAIL_TYPES
}  // namespace curail::inline CURAIL_DETAIL_ABI
