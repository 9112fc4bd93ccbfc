#pragma once

#include <cstddef>
#include <cstdint>
#include <curail/view/device_span.hpp>

namespace curail::inline CURAIL_DETAIL_ABI {
namespace detail {

/// atomicAdd(count, 1), made once for all the lanes that come here together with the same `count`.
template <class Count>
__device__ Count take_place(Count* count) noexcept {
  const unsigned lane = ((((threadIdx.z * blockDim.y) + threadIdx.y) * blockDim.x) + threadIdx.x) % 32;
  const auto together = __match_any_sync(active_lanes(), reinterpret_cast<Count>(count));
  const auto ahead = static_cast<Count>(__popc(together & ((1U << lane) - 1)));
  const Count first = ahead == 0 ? atomicAdd(count, static_cast<Count>(__popc(together))) : 0;
  return __shfl_sync(together, first, __popc((together - 1) & ~together)) + ahead;
}

}  // namespace detail

inline namespace CURAIL_DETAIL_MODE {

/// A kernel's parameter for adding elements to a buffer. Give `launch` an appender for it.
///
///     __global__ void keep_even(curail::device_span<const int> in, curail::append_view<int> out) {
///       for (const auto i : curail::grid_stride(in.size())) {
///         if (in[i] % 2 == 0) out.push_back(in[i]);
///       }
///     }
template <class T>
class append_view {
 public:
  /// Used by `appender`, from which you get one. The one element of `count` counts every push_back, and adding `shift`
  /// to it gives the next free place in `room`.
  append_view(device_span<T> room, device_span<unsigned long long> count, std::size_t shift) noexcept
      : room_(room), count_(count), shift_(shift) {}

  /// Adds the value, in no order among threads, or returns false if there is no room. Any threads may call it, and
  /// those of a warp that do so together share one atomic.
  __device__ bool push_back(const T& value, detail::access_site here = detail::access_site::current()) const noexcept {
    const std::size_t place = detail::take_place(&count_[detail::subscript<1>(0, here)]) + shift_;
    if (place >= room_.size()) return false;
    room_[detail::subscript<1>(place, here)] = value;
    return true;
  }

 private:
  device_span<T> room_;
  device_span<unsigned long long> count_;
  std::size_t shift_;
};

}  // namespace CURAIL_DETAIL_MODE
}  // namespace curail::inline CURAIL_DETAIL_ABI
