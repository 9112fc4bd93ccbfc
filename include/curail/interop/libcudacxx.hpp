// curail's memory as libcu++'s span and mdspan. Those do not know their memory space, and are not bounds-checked.
#pragma once

#include <cstddef>
#include <cuda/std/array>
#include <cuda/std/mdspan>
#include <cuda/std/span>
#include <curail/view/device_view.hpp>

namespace curail::inline CURAIL_DETAIL_ABI {

template <detail::device_memory Memory>
  requires(!detail::pitched<Memory>)
[[nodiscard]] cuda::std::span<detail::element_of<Memory>> to_cuda_span(Memory&& memory) noexcept {
  detail::refuse_temporary_owner<Memory>();
  return {memory.data(), memory.size()};
}

/// Indexed (x, y[, z]), in curail's order. Throws usage_error if the pitch is not a whole number of elements.
template <detail::device_memory Memory, std::size_t Rank = std::remove_cvref_t<Memory>::rank>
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

inline namespace CURAIL_DETAIL_MODE {

/// The caller vouches that a kernel can reach the elements.
template <class T, std::size_t Extent>
[[nodiscard]] __host__ __device__ device_span<T> to_device_span(cuda::std::span<T, Extent> span) {
  return {span.data(), span.size()};
}

}  // namespace CURAIL_DETAIL_MODE
}  // namespace curail::inline CURAIL_DETAIL_ABI
