#pragma once

#include <cstddef>
#include <cstdint>
#include <curail/view/device_span.hpp>

namespace curail::inline CURAIL_DETAIL_ABI {
namespace detail {

/// Warp-aggregated atomicAdd(count, 1): one atomic for all converged lanes with the same `count`.
template <class Count>
__device__ Count take_place(Count* count) noexcept {
  const unsigned lane = ((((threadIdx.z * blockDim.y) + threadIdx.y) * blockDim.x) + threadIdx.x) % 32;
  const auto together = __match_any_sync(active_lanes(), reinterpret_cast<Count>(count));
  const auto ahead = static_cast<Count>(__popc(together & ((1U << lane) - 1)));
  const Count first = ahead == 0 ? atomicAdd(count, static_cast<Count>(__popc(together))) : 0;
  return __shfl_sync(together, first, __popc((together - 1) & ~together)) + ahead;
}

inline namespace CURAIL_DETAIL_TYPES {

template <class... T>
struct columns {
  __device__ void set(const subscript<1>& /*at*/) const noexcept {}
};

template <class T, class... Others>
struct columns<T, Others...> : columns<Others...> {
  explicit columns(device_span<T> own, device_span<Others>... others) noexcept
      : columns<Others...>{others...}, first(own) {}

  __device__ void set(const subscript<1>& at, const T& value, const Others&... others) const noexcept {
    first[at] = value;
    columns<Others...>::set(at, others...);
  }

  device_span<T> first;
};

}  // namespace CURAIL_DETAIL_TYPES
}  // namespace detail

/// What `push_back` returns: whether there was room, and where the element went.
class append_result {
 public:
  using value_type = std::size_t;  ///< The type of the index.

  /// Used by `append_view`.
  __host__ __device__ constexpr append_result(std::size_t index, bool fits) noexcept : index_(fits ? index : none) {}

  /// Whether the element was added.
  __host__ __device__ constexpr operator bool() const noexcept { return index_ != none; }
  /// The element's index in the buffer, or SIZE_MAX if there was no room.
  [[nodiscard]] __host__ __device__ constexpr std::size_t operator*() const noexcept { return index_; }
  /// The same. A narrower integer does not compile, since it could be meant for either the index or the success.
  template <detail::integer Index>
  __host__ __device__ constexpr operator Index() const noexcept {
    static_assert(
        sizeof(Index) >= sizeof(std::size_t),
        "curail: push_back gives a bool or a size_t; write bool(result) for the success, or *result for the index");
    return static_cast<Index>(index_);
  }

 private:
  static constexpr std::size_t none = SIZE_MAX;

  std::size_t index_;
};

inline namespace CURAIL_DETAIL_TYPES {

/// A kernel's parameter for adding elements to a buffer, or rows to several. Give `launch` an appender for it.
///
///     __global__ void keep_even(curail::device_span<const int> in, curail::append_view<int> out) {
///       for (const auto i : curail::grid_stride(in.size())) {
///         if (in[i] % 2 == 0) out.push_back(in[i]);
///       }
///     }
template <class... T>
class append_view {
 public:
  /// Used by `appender`, from which you get one. The one element of `count` counts every push_back, and adding `shift`
  /// to it gives the next free place in the rooms, which have one size.
  append_view(device_span<T>... rooms, device_span<unsigned long long> count, std::size_t shift) noexcept
      : rooms_(rooms...), count_(count), shift_(shift) {}

  /// Adds one value to each column, all at one index and in no order among threads. The result converts to that index,
  /// and to false if there was no room. Any threads may call it, and those of a warp that do so together share one
  /// atomic.
  __device__ append_result push_back(const T&... values,
                                     detail::access_site here = detail::access_site::current()) const noexcept {
    const std::size_t place = detail::take_place(&count_[detail::subscript<1>(0, here)]) + shift_;
    const bool fits = place < rooms_.first.size();
    if (fits) rooms_.set(detail::subscript<1>(place, here), values...);
    return {place, fits};
  }

 private:
  detail::columns<T...> rooms_;
  device_span<unsigned long long> count_;
  std::size_t shift_;
};

}  // namespace CURAIL_DETAIL_TYPES
}  // namespace curail::inline CURAIL_DETAIL_ABI
