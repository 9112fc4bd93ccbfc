#pragma once

#include <cstddef>
#include <curail/view/device_view.hpp>
#include <curail/view/tensor_bounds.hpp>
#include <curail/view/tensor_layout.hpp>
#include <type_traits>

namespace curail::inline CURAIL_DETAIL_ABI {

/// As a tensor_view's Layout, the default: each stride may be positive, negative or zero.
struct any_strides {};

/// As a tensor_view's Layout: the last axis has stride 1, so that `row` gives a device_span. launch verifies it.
struct contiguous_rows {};

inline namespace CURAIL_DETAIL_TYPES {

/// A tensor of 1 to 8 axes in memory that a kernel can reach, indexed as in NumPy: `t(batch, row, column)`. Strides are
/// in elements. With `int` as Offset a kernel computes addresses in 32 bits, and launch verifies that they fit.
///
/// Only device code touches the elements; the other members work on the host too. There, what they refuse throws
/// usage_error. In a checked kernel it is reported like a bad access, and gives an empty view. An unchecked kernel
/// trusts indices and ranges, and traps on the rest.
template <class T, int Rank, class Layout = any_strides, class Offset = std::ptrdiff_t>
class tensor_view {
  static constexpr bool has_rows = std::is_same_v<Layout, contiguous_rows>;
  static constexpr bool is_narrow = sizeof(Offset) == 4;
  static_assert((has_rows || std::is_same_v<Layout, any_strides>) && detail::integer<Offset> &&
                    std::is_signed_v<Offset> && sizeof(Offset) >= 4,
                "curail: a tensor_view's Layout is any_strides or contiguous_rows, and its Offset is a signed integer "
                "of 32 or 64 bits");

  using layout = detail::tensor_layout<Rank>;
  using problem = detail::tensor_problem;
  template <int NewRank>
  using part = tensor_view<T, NewRank, any_strides, Offset>;

 public:
  using element_type = T;                  ///< T, with its const.
  using value_type = std::remove_cv_t<T>;  ///< T, without const.
  /// The type of an extent: size_t, or unsigned with 32-bit offsets.
  using size_type = std::make_unsigned_t<Offset>;
  static constexpr int rank = Rank;  ///< The number of axes.
  static constexpr detail::role curail_role = detail::role::view;
  template <class Element>
  using curail_view_of = tensor_view<Element, Rank, Layout, Offset>;
  using curail_general = tensor_view<T, Rank>;

  /// Every extent is 0.
  constexpr tensor_view() noexcept = default;

  /// A dense, row-major view. Refuses extents that do not have the span's number of elements.
  __host__ __device__ tensor_view(device_span<T> span, const curail::extents<Rank>& sides,
                                  source_location where = source_location::current()) {
    if (detail::is_allowed<trust>(layout::size_problem(sides, span.size()), where)) {
      assign_if_suited(span.curail_tag(), span.curail_data(), layout::dense(sides), where);
    }
  }

  /// Borrows memory that curail did not allocate; `data` is the element whose indices are all 0. On the host, refuses a
  /// negative extent, offsets that overflow, and a null or misaligned pointer.
  __host__ __device__ tensor_view(T* data, const curail::extents<Rank>& sides,
                                  const detail::axis_values<Rank, std::ptrdiff_t>& strides,
                                  source_location where = source_location::current()) {
    layout given;
    for (int axis = 0; axis < Rank; ++axis)
      given.axes[axis] = {static_cast<std::ptrdiff_t>(sides[axis]), strides[axis]};
    CURAIL_DETAIL_ON_DEVICE_ELSE(void(), detail::require_layout(data, given, where));
    assign_if_suited(detail::tag_for(data, sides.size() == 0), data, given, where);
  }

  /// Adds const, or changes Layout or Offset. Refuses a view that does not have what those ask for.
  template <detail::viewable_as<T> Element, class OtherLayout, class OtherOffset>
  __host__ __device__ tensor_view(const tensor_view<Element, Rank, OtherLayout, OtherOffset>& other,
                                  [[maybe_unused]] source_location where = CURAIL_DETAIL_CONVERTING_CALLER) {
    if constexpr ((has_rows && !std::is_same_v<OtherLayout, Layout>) || sizeof(Offset) < sizeof(OtherOffset)) {
      assign_if_suited(other.tag_, other.data_, other.curail_layout(), where);
    } else {
      assign(other.tag_, other.data_, other.curail_layout());
    }
  }

  /// An image's `view[{x, y}]` becomes `t(y, x)`. Refuses a pitch that is not a whole number of elements.
  template <detail::viewable_as<T> Element>
  __host__ __device__ tensor_view(const device_view<Element, Rank>& image,
                                  source_location where = CURAIL_DETAIL_CONVERTING_CALLER) {
    const detail::triple sides = detail::padded(image.shape(), 1);
    const std::size_t lengths[] = {sides.x, sides.y, sides.z};
    const std::size_t pitches[] = {sizeof(T), image.pitch_bytes(), image.slice_pitch_bytes()};
    if (image.pitch_bytes() % sizeof(T) != 0) {
      CURAIL_DETAIL_ON_DEVICE_ELSE(
          __trap(),
          detail::refuse(detail::text("strides count elements, and a pitch of %zu bytes is no multiple of %zu",
                                      image.pitch_bytes(), sizeof(T)),
                         where));
    }
    layout given;
    for (int axis = 0; axis < Rank; ++axis) {
      given.axes[Rank - 1 - axis] = {static_cast<std::ptrdiff_t>(lengths[axis]),
                                     static_cast<std::ptrdiff_t>(pitches[axis] / sizeof(T))};
    }
    assign_if_suited(image.curail_tag(), image.curail_data(), given, where);
  }

  /// The whole of a device_tensor or a pitched_buffer.
  template <detail::owner Owner>
    requires(std::remove_cvref_t<Owner>::rank == Rank && detail::viewable_as<detail::element_of<Owner>, T>)
  tensor_view(Owner&& memory, source_location where = CURAIL_DETAIL_CONVERTING_CALLER)
      : tensor_view(memory.view(), where) {
    detail::refuse_temporary_owner<Owner>();
  }

  /// The element whose indices are all 0, which is not the lowest in memory if a stride is negative. On the host it
  /// does what the owner's `data` does.
  [[nodiscard]] __host__ __device__ constexpr T* data() const noexcept { return detail::data_of_view(*this); }
  /// The length of every axis.
  [[nodiscard]] __host__ __device__ constexpr curail::extents<Rank> extents() const noexcept {
    return curail_layout().sides();
  }
  /// The product of the extents.
  [[nodiscard]] __host__ __device__ constexpr std::size_t size() const noexcept { return extents().size(); }
  /// Whether an extent is 0.
  [[nodiscard]] __host__ __device__ constexpr bool empty() const noexcept { return size() == 0; }
  /// Whether the elements lie side by side in row-major order. Axes of extent 1 do not count.
  [[nodiscard]] __host__ __device__ constexpr bool is_contiguous() const noexcept { return curail_layout().is_dense(); }

  /// The length of an axis. Refuses one that the tensor does not have.
  [[nodiscard]] __host__ __device__ size_type extent(detail::any_count axis,
                                                     source_location where = source_location::current()) const {
    return has_axis(axis.value, where) ? static_cast<size_type>(curail_layout()[axis.value].extent) : 0;
  }

  /// The distance in elements between neighbours along an axis. Refuses one that the tensor does not have.
  [[nodiscard]] __host__ __device__ Offset stride(detail::any_count axis,
                                                  source_location where = source_location::current()) const {
    return has_axis(axis.value, where) ? static_cast<Offset>(curail_layout()[axis.value].stride) : 0;
  }

  /// The element, by one index for each axis. Checked mode tests each of them.
  template <detail::integer_like... Indices>
  __device__ T& operator()(detail::subscript<1> first, Indices... others) const noexcept {
    static_assert(1 + sizeof...(Indices) == Rank,
                  "curail: the number of indices is not the tensor's rank; give one for each axis");
    const std::size_t at[] = {first.position.x, static_cast<std::size_t>(others)...};
    detail::before_access<T>();
    if (!detail::in_tensor(at, curail_layout(), first.site)) return *detail::spare_cell<T>();
    return data_[offset_of(at)];
  }

  /// The row at one index for each axis but the last, as a span. The view's Layout must be contiguous_rows.
  template <detail::integer_like... Indices>
  [[nodiscard]] __host__ __device__ device_span<T> row(detail::located_index first, Indices... others) const {
    require_rows<1 + sizeof...(Indices)>();
    const std::size_t at[] = {first.value, static_cast<std::size_t>(others)...};
    if (!detail::is_allowed<trust>(detail::index_problem(at, curail_layout()), first.where)) return {};
    return {tag_, data_ + offset_of(at), static_cast<size_type>(extents_[Rank - 1])};
  }

  /// A view of rank 1 as a span. Its Layout must be contiguous_rows.
  [[nodiscard]] __host__ __device__ device_span<T> row() const noexcept {
    require_rows<0>();
    return {tag_, data_, size()};
  }

  /// Fixes one index and drops its axis: `select(1, 3)` is NumPy's `t[:, 3]`. Refuses a bad axis or index, and a
  /// negative one is bad.
  [[nodiscard]] __host__ __device__ auto select(detail::any_count axis, detail::any_count index,
                                                source_location where = source_location::current()) const {
    static_assert(Rank > 1, "curail: select would leave a tensor with no axis; use slice, or t(index) in a kernel");
    constexpr int fewer = Rank > 1 ? Rank - 1 : 1;
    part<fewer> made;
    if (!has_axis(axis.value, where)) return made;
    const layout whole = curail_layout();
    const auto [length, step] = whole[axis.value];
    const auto at = static_cast<std::ptrdiff_t>(index.value);
    const problem::kind found = at >= 0 && at < length ? problem::none : problem::bad_index;
    if (!detail::is_allowed<trust>({found, static_cast<int>(axis.value), at, length}, where)) return made;
    detail::tensor_layout<fewer> rest;
    for (std::size_t kept = 0; kept + 1 < Rank; ++kept)
      rest.axes[kept] = kept < axis.value ? whole.axes[kept] : whole.axes[kept + 1];
    made.assign(tag_, start_of(rest, at, step), rest);
    return made;
  }

  /// Keeps part of one axis: `slice(1, 2, 8, 3)` is NumPy's `t[:, 2:8:3]`. Going down, an `end` of -1 is the place
  /// before the first element, so `slice(axis, n - 1, -1, -1)` reverses. Refuses a bad axis, a step of 0, and any other
  /// bound that NumPy would wrap or clamp.
  [[nodiscard]] __host__ __device__ part<Rank> slice(detail::any_count axis, detail::any_count begin,
                                                     detail::any_count end, detail::any_count step = 1,
                                                     source_location where = source_location::current()) const {
    part<Rank> made;
    if (!has_axis(axis.value, where)) return made;
    const detail::index_range range{static_cast<std::ptrdiff_t>(begin.value), static_cast<std::ptrdiff_t>(end.value),
                                    static_cast<std::ptrdiff_t>(step.value)};
    layout kept = curail_layout();
    const auto [length, distance] = kept[axis.value];
    const problem::kind found = range.fits(length) ? problem::none : problem::bad_slice;
    if (!detail::is_allowed<trust>({found, static_cast<int>(axis.value), range.begin, length, range.end, range.step},
                                   where))
      return made;
    // The stride can wrap only where it is never used.
    kept.set(axis.value, {range.size(), static_cast<std::ptrdiff_t>(static_cast<std::size_t>(distance) * step.value)});
    made.assign(tag_, start_of(kept, range.begin, distance), kept);
    return made;
  }

  /// Reorders the axes, so that the result's axis i is this one's `axes[i]`: `permute({1, 0})` transposes. Refuses an
  /// axis that is missing or named twice.
  [[nodiscard]] __host__ __device__ part<Rank> permute(const detail::axis_values<Rank, std::size_t>& axes,
                                                       source_location where = source_location::current()) const {
    part<Rank> made;
    layout moved;
    unsigned named = 0;
    for (int at = 0; at < Rank; ++at) {
      if (!has_axis(axes[at], where)) return made;
      const problem::kind found = (named >> axes[at] & 1) == 0 ? problem::none : problem::repeated_axis;
      if (!detail::is_allowed<trap>({found, static_cast<int>(axes[at])}, where)) return made;
      named |= 1U << axes[at];
      moved.axes[at] = curail_layout()[axes[at]];
    }
    made.assign(tag_, data_, moved);
    return made;
  }

  /// The same elements in row-major order, with other extents and 64-bit offsets. Refuses another number of elements,
  /// and extents that no strides can give; copy such a view into a device_tensor first.
  template <int NewRank>
  [[nodiscard]] __host__ __device__ tensor_view<T, NewRank> reshape(
      const curail::extents<NewRank>& sides, source_location where = source_location::current()) const {
    tensor_view<T, NewRank> made;
    detail::tensor_layout<NewRank> wanted;
    if (detail::is_allowed<trap>(curail_layout().reshape(sides, wanted), where)) made.assign(tag_, data_, wanted);
    return made;
  }

  [[nodiscard]] __host__ __device__ constexpr detail::view_tag curail_tag() const noexcept { return tag_; }
  [[nodiscard]] __host__ __device__ constexpr T* curail_data() const noexcept { return data_; }
  [[nodiscard]] tensor_view curail_with(detail::view_tag tag) const noexcept {
    tensor_view changed;
    changed.assign(tag, data_, curail_layout());
    return changed;
  }

  [[nodiscard]] __host__ __device__ constexpr layout curail_layout() const noexcept {
    layout whole;
    for (int axis = 0; axis < Rank; ++axis)
      whole.axes[axis] = {static_cast<std::ptrdiff_t>(static_cast<size_type>(extents_[axis])), stride_of(axis)};
    return whole;
  }

  /// What keeps a layout from having what Layout and Offset ask for.
  [[nodiscard]] __host__ __device__ static constexpr problem curail_problem(const layout& given) noexcept {
    const problem found = has_rows ? given.row_problem() : problem();
    return found.what == problem::none && is_narrow ? given.narrowing_problem() : found;
  }

 private:
  template <class, int, class, class>
  friend class tensor_view;

  static constexpr detail::view_form form = is_narrow ? detail::view_form::narrow_tensor : detail::view_form::tensor;
  static constexpr detail::if_unchecked trust = detail::if_unchecked::trust;
  static constexpr detail::if_unchecked trap = detail::if_unchecked::trap;

  template <std::size_t Indices>
  __host__ __device__ static constexpr void require_rows() noexcept {
    static_assert(has_rows,
                  "curail: only a tensor_view<T, Rank, contiguous_rows> has rows; ask for that in the kernel's "
                  "parameter, or convert a part to it");
    static_assert(!has_rows || Indices + 1 == Rank, "curail: row takes one index for each axis but the last");
  }

  __host__ __device__ static bool has_axis(std::size_t axis, source_location where) {
    return detail::is_allowed<trap>(
        {axis < Rank ? problem::none : problem::bad_axis, -1, static_cast<std::ptrdiff_t>(axis), Rank}, where);
  }

  [[nodiscard]] __host__ __device__ constexpr Offset stride_of(int axis) const noexcept {
    return has_rows && axis == Rank - 1 ? 1 : strides_[axis];
  }

  template <std::size_t Count>
  [[nodiscard]] __host__ __device__ constexpr Offset offset_of(const std::size_t (&at)[Count]) const noexcept {
    Offset offset = 0;
    for (int term = 0; term < int{Count}; ++term) {
      // A sum that starts with the index that needs no multiplying takes one multiply-add for each of the others.
      const int axis = has_rows ? int{Count} - 1 - term : term;
      offset += static_cast<Offset>(at[axis]) * stride_of(axis);
    }
    return offset;
  }

  /// An empty part keeps the base pointer, to stay inside the memory. Unchecked kernels skip this test.
  template <class Part>
  [[nodiscard]] __host__ __device__ T* start_of(const Part& kept, std::ptrdiff_t index,
                                                std::ptrdiff_t step) const noexcept {
    const bool stays = CURAIL_DETAIL_ON_DEVICE_ELSE(is_checked, true) && kept.sides().size() == 0;
    return stays ? data_ : data_ + (static_cast<Offset>(index) * static_cast<Offset>(step));
  }

  __host__ __device__ constexpr void assign(detail::view_tag tag, T* data, const layout& given) noexcept {
    tag_ = tag.for_view<T>(form, Rank);
    data_ = data;
    for (int axis = 0; axis < Rank; ++axis) {
      extents_[axis] = static_cast<Offset>(given.axes[axis].extent);
      strides_[axis] = static_cast<Offset>(given.axes[axis].stride);
    }
  }

  __host__ __device__ void assign_if_suited(detail::view_tag tag, T* data, const layout& given, source_location where) {
    if (detail::is_allowed<trap>(curail_problem(given), where)) assign(tag, data, given);
  }

  detail::view_tag tag_ = detail::view_tag::of_empty(form, Rank);
  T* data_ = nullptr;
  detail::axis_values<Rank, Offset> extents_;
  alignas(8) detail::axis_values<Rank, Offset> strides_;  // Lets a kernel load 32-bit strides in pairs.
};

/// Takes the element type and the rank from a tensor or an image.
template <class Memory>
  requires(detail::device_memory<Memory> &&
           (detail::pitched<Memory> || (detail::tensor<Memory> && detail::owner<Memory>)))
tensor_view(Memory&&) -> tensor_view<detail::element_of<Memory>, std::remove_cvref_t<Memory>::rank>;

/// Takes the element type from the memory, and the rank from the list of extents.
template <detail::dense_device_memory Memory, int Rank>
tensor_view(Memory&&, const detail::any_count (&)[Rank]) -> tensor_view<detail::element_of<Memory>, Rank>;

/// Takes the element type from the memory, and the rank from the extents.
template <detail::dense_device_memory Memory, int Rank>
tensor_view(Memory&&, extents<Rank>) -> tensor_view<detail::element_of<Memory>, Rank>;

/// Takes the element type from the pointer, and the rank from the lists.
template <class T, int Rank>
tensor_view(T*, const detail::any_count (&)[Rank], const detail::any_count (&)[Rank]) -> tensor_view<T, Rank>;

}  // namespace CURAIL_DETAIL_TYPES
}  // namespace curail::inline CURAIL_DETAIL_ABI
