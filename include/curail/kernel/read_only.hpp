// What `const T* __restrict__` promises, for views: nothing writes this element while the kernel runs. The compiler may
// then keep it in a register across stores. For the element types of __ldg: numbers and CUDA's vectors.
#pragma once

#include <curail/view/device_view.hpp>
#include <type_traits>

namespace curail::inline CURAIL_DETAIL_ABI {

/// Reads an element that nothing writes while the kernel runs, which is what `const T* __restrict__` promises. The
/// compiler may then keep it in a register across stores. T is a number or one of CUDA's vector types.
template <class T>
[[nodiscard]] __device__ std::remove_const_t<T> load_read_only(device_span<T> span, detail::subscript<1> at) noexcept {
  return __ldg(&span[at]);
}

/// Reads an element of an image that nothing writes while the kernel runs. T is a number or one of CUDA's vector types.
template <class T, int Rank>
[[nodiscard]] __device__ std::remove_const_t<T> load_read_only(
    device_view<T, Rank> view, std::type_identity_t<detail::subscript<Rank>> at) noexcept {
  return __ldg(&view[at]);
}

}  // namespace curail::inline CURAIL_DETAIL_ABI
