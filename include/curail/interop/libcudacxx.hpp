// curail's memory as libcu++'s span and mdspan. Those do not know their memory space, and are not bounds-checked.
#pragma once

#include <cstddef>
#include <cuda/std/array>
#include <cuda/std/mdspan>
#include <cuda/std/span>
#include <curail/view/tensor_view.hpp>

namespace curail::inline CURAIL_DETAIL_ABI {

/// A buffer or a span as a `cuda::std::span`, whose indices are not checked.
template <detail::dense_device_memory Memory>
[[nodiscard]] cuda::std::span<detail::element_of<Memory>> to_cuda_span(Memory&& memory) noexcept {
  detail::refuse_temporary_owner<Memory>();
  return {memory.data(), memory.size()};
}

/// An image or a volume as a `cuda::std::mdspan` that is indexed x first. Throws `usage_error` if the pitch is not a
/// whole number of elements.
template <detail::device_memory Memory, std::size_t Rank = std::remove_cvref_t<Memory>::rank>
  requires detail::pitched<Memory>
[[nodiscard]] auto to_mdspan(Memory&& memory, source_location where = source_location::current()) {
  detail::refuse_temporary_owner<Memory>();
  using element = detail::element_of<Memory>;
  using extents = cuda::std::dextents<std::size_t, Rank>;
  if (memory.pitch_bytes() % sizeof(element) != 0) {
    detail::refuse(detail::text("an mdspan counts strides in elements, and a pitch of %zu bytes is no multiple of %zu",
                                memory.pitch_bytes(), sizeof(element)),
                   where);
  }
  cuda::std::array<std::size_t, Rank> sides{memory.shape().x, memory.shape().y};
  cuda::std::array<std::size_t, Rank> strides{1, memory.pitch_bytes() / sizeof(element)};
  if constexpr (Rank == 3) {
    sides[2] = memory.shape().z;
    strides[2] = memory.slice_pitch_bytes() / sizeof(element);
  }
  const cuda::std::layout_stride::mapping<extents> mapping(extents(sides), strides);
  return cuda::std::mdspan<element, extents, cuda::std::layout_stride>(memory.data(), mapping);
}

namespace detail {

/// The strides for an mdspan, in which each must be at least the next smaller one times that one's extent.
template <int Rank>
cuda::std::array<std::size_t, Rank> mdspan_strides(const tensor_layout<Rank>& layout, source_location where) {
  const bool is_dense = layout.is_dense();
  const tensor_layout<Rank> given = is_dense ? tensor_layout<Rank>::dense(layout.sides()) : layout;
  std::ptrdiff_t beyond = 1;
  for (int axis = 0; axis < Rank && !is_dense; ++axis) {
    const auto [extent, stride] = given.axes[axis];
    if (extent == 1) continue;
    std::ptrdiff_t least = 1;
    for (const tensor_axis& other : given.axes) {
      const bool is_inner = &other != &given.axes[axis] && other.extent > 1 && other.stride <= stride;
      if (is_inner && other.stride * other.extent > least) least = other.stride * other.extent;
    }
    if (stride < least)
      refuse(text("an mdspan needs a stride of at least %td, and axis %d has %td", least, axis, stride), where);
    if (stride * extent > beyond) beyond = stride * extent;
  }
  cuda::std::array<std::size_t, Rank> strides{};
  for (std::size_t axis = 0; axis < Rank; ++axis) {
    strides[axis] =
        static_cast<std::size_t>(is_dense || given.axes[axis].extent != 1 ? given.axes[axis].stride : beyond);
  }
  return strides;
}

}  // namespace detail

/// A tensor as a `cuda::std::mdspan` that is indexed as the tensor is. Throws `usage_error` for strides that
/// layout_stride forbids: one that is not positive, or is less than a smaller one times that one's extent.
template <detail::tensor Memory, int Rank = std::remove_cvref_t<Memory>::rank>
[[nodiscard]] auto to_mdspan(Memory&& memory, source_location where = source_location::current()) {
  detail::refuse_temporary_owner<Memory>();
  using element = detail::element_of<Memory>;
  using sizes = cuda::std::dextents<std::size_t, Rank>;
  const tensor_view<element, Rank> view(memory, where);
  cuda::std::array<std::size_t, Rank> sides{};
  for (std::size_t axis = 0; axis < Rank; ++axis) sides[axis] = view.extent(axis);
  const cuda::std::layout_stride::mapping<sizes> mapping(sizes(sides),
                                                         detail::mdspan_strides(view.curail_layout(), where));
  return cuda::std::mdspan<element, sizes, cuda::std::layout_stride>(view.data(), mapping);
}

inline namespace CURAIL_DETAIL_MODE {

/// A strided mdspan as a tensor_view that is indexed in the same way. A kernel must be able to reach the elements.
template <class T, class Extents, class Layout, int Rank = static_cast<int>(Extents::rank())>
  requires(Layout::template mapping<Extents>::is_always_strided())
[[nodiscard]] __host__ __device__ tensor_view<T, Rank> to_tensor_view(
    const cuda::std::mdspan<T, Extents, Layout>& given, source_location where = source_location::current()) {
  extents<Rank> sides;
  detail::axis_values<Rank, std::ptrdiff_t> strides;
  for (std::size_t axis = 0; axis < Rank; ++axis) {
    sides[axis] = static_cast<std::size_t>(given.extent(axis));
    strides[axis] = static_cast<std::ptrdiff_t>(given.stride(axis));
  }
  return {given.data_handle(), sides, strides, where};
}

/// A `cuda::std::span` as a device_span. A kernel must be able to reach the elements.
template <class T, std::size_t Extent>
[[nodiscard]] __host__ __device__ device_span<T> to_device_span(cuda::std::span<T, Extent> span) {
  return {span.data(), span.size()};
}

}  // namespace CURAIL_DETAIL_MODE
}  // namespace curail::inline CURAIL_DETAIL_ABI
