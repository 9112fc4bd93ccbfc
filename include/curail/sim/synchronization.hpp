// Barriers, fences and warp operations.
#pragma once

#include <cstdint>
#include <cstring>
#include <curail/sim/indices.hpp>
#include <curail/sim/kernel_calls.hpp>
#include <type_traits>

namespace curail::sim::detail {

inline unsigned sync_block(const char* operation, bool vote, site where) noexcept {
  return barrier(wait_kind::barrier, operation, vote, where);
}

inline unsigned thread_rank() noexcept { return static_cast<unsigned>(flatten(threadIdx, blockDim)); }
inline unsigned lane_index() noexcept { return thread_rank() % 32; }

template <class T>
std::uint64_t bits_of(T value) noexcept {
  static_assert(sizeof(T) <= 8 && std::is_trivially_copyable_v<T>, "curail: a warp exchanges at most 8 bytes a lane");
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  return bits;
}

template <class T>
warp_values exchange_in_warp(const char* operation, unsigned mask, T value, site where) noexcept {
  warp_values values;
  meet_in_warp(operation, mask, detail::bits_of(value), &values, where);
  return values;
}

template <class T>
T shuffle(const char* operation, unsigned mask, T value, unsigned source, int width, site where) noexcept {
  const std::uint64_t bits = shuffle_bits(operation, mask, detail::bits_of(value), source, width, where);
  std::memcpy(static_cast<void*>(&value), &bits, sizeof value);
  return value;
}

/// The first lane of the caller's group of `width`.
inline unsigned group_start(int width) noexcept { return lane_index() & ~(static_cast<unsigned>(width) - 1); }

inline unsigned lanes_equal_to(const warp_values& values, std::uint64_t bits) noexcept {
  unsigned lanes = 0;
  for (unsigned lane = 0; lane < 32; ++lane) lanes |= values.of[lane] == bits ? 1U << lane : 0;
  return lanes & values.present;
}

template <class T, class Combine>
T reduce_in_warp(const char* operation, unsigned mask, T value, site where, Combine combine) noexcept {
  const warp_values values = exchange_in_warp(operation, mask, value, where);
  for (unsigned lane = 0; lane < 32; ++lane) {
    if (lane != lane_index() && (values.present >> lane & 1) != 0)
      value = combine(value, static_cast<T>(values.of[lane]));
  }
  return value;
}

template <class T>
concept int32 = std::is_same_v<T, int> || std::is_same_v<T, unsigned>;

}  // namespace curail::sim::detail

#define CURAIL_DETAIL_SITE curail::sim::detail::site where = curail::sim::detail::site::current()

inline void __syncthreads(CURAIL_DETAIL_SITE) noexcept { sync_block("__syncthreads", false, where); }
inline int __syncthreads_count(int vote, CURAIL_DETAIL_SITE) noexcept {
  return static_cast<int>(sync_block("__syncthreads_count", vote != 0, where));
}
inline int __syncthreads_and(int vote, CURAIL_DETAIL_SITE) noexcept {
  return sync_block("__syncthreads_and", vote == 0, where) == 0 ? 1 : 0;
}
inline int __syncthreads_or(int vote, CURAIL_DETAIL_SITE) noexcept {
  return sync_block("__syncthreads_or", vote != 0, where) != 0 ? 1 : 0;
}
inline void __syncwarp(unsigned mask = ~0U, CURAIL_DETAIL_SITE) noexcept {
  meet_in_warp("__syncwarp", mask, 0, nullptr, where);
}
inline unsigned __activemask(CURAIL_DETAIL_SITE) noexcept { return converge(where); }

inline void __threadfence_block() noexcept { curail::sim::detail::fence(true); }
inline void __threadfence() noexcept { curail::sim::detail::fence(false); }
inline void __threadfence_system() noexcept { curail::sim::detail::fence(false); }
inline void __nanosleep(unsigned /*nanoseconds*/) noexcept { curail::sim::detail::yield(); }
[[noreturn]] inline void __trap(CURAIL_DETAIL_SITE) noexcept { trap("__trap", where); }

template <class T>
auto __shfl_sync(unsigned mask, T value, int source, int width = 32, CURAIL_DETAIL_SITE) noexcept {
  const unsigned lane = curail::sim::detail::group_start(width) + static_cast<unsigned>(source & (width - 1));
  return shuffle("__shfl_sync", mask, +value, lane, width, where);
}
template <class T>
auto __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = 32, CURAIL_DETAIL_SITE) noexcept {
  const unsigned own = curail::sim::detail::lane_index();
  const bool inside = own >= curail::sim::detail::group_start(width) + (delta % 32);
  return shuffle("__shfl_up_sync", mask, +value, inside ? own - (delta % 32) : own, width, where);
}
template <class T>
auto __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32, CURAIL_DETAIL_SITE) noexcept {
  const unsigned own = curail::sim::detail::lane_index();
  const bool inside = own + (delta % 32) < curail::sim::detail::group_start(width) + static_cast<unsigned>(width);
  return shuffle("__shfl_down_sync", mask, +value, inside ? own + (delta % 32) : own, width, where);
}
template <class T>
auto __shfl_xor_sync(unsigned mask, T value, int flip, int width = 32, CURAIL_DETAIL_SITE) noexcept {
  const unsigned own = curail::sim::detail::lane_index();
  const unsigned other = own ^ (static_cast<unsigned>(flip) % 32);
  const bool inside = other < curail::sim::detail::group_start(width) + static_cast<unsigned>(width);
  return shuffle("__shfl_xor_sync", mask, +value, inside ? other : own, width, where);
}

inline unsigned __ballot_sync(unsigned mask, int vote, CURAIL_DETAIL_SITE) noexcept {
  return lanes_equal_to(exchange_in_warp("__ballot_sync", mask, vote != 0, where), 1);
}
inline int __any_sync(unsigned mask, int vote, CURAIL_DETAIL_SITE) noexcept {
  return lanes_equal_to(exchange_in_warp("__any_sync", mask, vote != 0, where), 1) != 0 ? 1 : 0;
}
inline int __all_sync(unsigned mask, int vote, CURAIL_DETAIL_SITE) noexcept {
  return lanes_equal_to(exchange_in_warp("__all_sync", mask, vote != 0, where), 0) == 0 ? 1 : 0;
}
template <class T>
unsigned __match_any_sync(unsigned mask, T value, CURAIL_DETAIL_SITE) noexcept {
  const auto values = exchange_in_warp("__match_any_sync", mask, value, where);
  return lanes_equal_to(values, values.of[curail::sim::detail::lane_index()]);
}
template <class T>
unsigned __match_all_sync(unsigned mask, T value, int* all_equal, CURAIL_DETAIL_SITE) noexcept {
  const auto values = exchange_in_warp("__match_all_sync", mask, value, where);
  *all_equal = lanes_equal_to(values, values.of[curail::sim::detail::lane_index()]) == values.present ? 1 : 0;
  return *all_equal != 0 ? mask : 0;
}

#define CURAIL_DETAIL_REDUCTION(name, expression)                                          \
  template <curail::sim::detail::int32 T>                                                  \
  T name(unsigned mask, T value, CURAIL_DETAIL_SITE) noexcept {                            \
    return reduce_in_warp(#name, mask, value, where, [](T a, T b) { return expression; }); \
  }
CURAIL_DETAIL_REDUCTION(__reduce_add_sync, static_cast<T>(static_cast<unsigned>(a) + static_cast<unsigned>(b)))
CURAIL_DETAIL_REDUCTION(__reduce_min_sync, b < a ? b : a)
CURAIL_DETAIL_REDUCTION(__reduce_max_sync, a < b ? b : a)
CURAIL_DETAIL_REDUCTION(__reduce_and_sync, (a & b))
CURAIL_DETAIL_REDUCTION(__reduce_or_sync, a | b)
CURAIL_DETAIL_REDUCTION(__reduce_xor_sync, a ^ b)
#undef CURAIL_DETAIL_REDUCTION
