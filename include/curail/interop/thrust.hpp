// curail's memory as Thrust's iterators, and back.
#pragma once

#include <thrust/device_ptr.h>
#include <thrust/system/cuda/execution_policy.h>

#include <curail/runtime/stream_ref.hpp>
#include <curail/view/device_span.hpp>

namespace curail::inline CURAIL_DETAIL_ABI {

/// Thrust's iterator to the first element of a buffer or a span.
template <detail::dense_device_memory Memory>
[[nodiscard]] thrust::device_ptr<detail::element_of<Memory>> thrust_begin(Memory&& memory) noexcept {
  detail::refuse_temporary_owner<Memory>();
  return thrust::device_pointer_cast(memory.data());
}

/// Thrust's iterator past the last element of a buffer or a span.
template <detail::dense_device_memory Memory>
[[nodiscard]] thrust::device_ptr<detail::element_of<Memory>> thrust_end(Memory&& memory) noexcept {
  detail::refuse_temporary_owner<Memory>();
  return thrust::device_pointer_cast(memory.data() + memory.size());
}

/// An execution policy that queues on the stream, and waits only where an algorithm returns a value.
[[nodiscard]] inline auto thrust_on(stream_ref stream) { return thrust::cuda::par_nosync.on(stream.get()); }

inline namespace CURAIL_DETAIL_MODE {

/// A view of a thrust::device_vector.
template <class Vector, class Pointer = decltype(std::declval<Vector&>().data().get())>
[[nodiscard]] device_span<std::remove_pointer_t<Pointer>> to_device_span(Vector& vector) {
  return {vector.data().get(), vector.size()};
}

}  // namespace CURAIL_DETAIL_MODE
}  // namespace curail::inline CURAIL_DETAIL_ABI
