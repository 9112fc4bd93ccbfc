#pragma once

#include <curail/memory/basic_buffer.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::inline CURAIL_DETAIL_MODE {

/// Owns elements in device memory, which the host reaches only by copying. The members are in basic_buffer.hpp.
template <class T>
class device_buffer : public detail::basic_buffer<device_buffer<T>, T, cudaMemoryTypeDevice> {
 public:
  using detail::basic_buffer<device_buffer<T>, T, cudaMemoryTypeDevice>::basic_buffer;
};

template <detail::contiguous_memory From>
device_buffer(const From&) -> device_buffer<detail::value_of<From>>;

}  // namespace curail::inline CURAIL_DETAIL_ABI::inline CURAIL_DETAIL_MODE
