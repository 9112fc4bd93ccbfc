// A warp's lanes, and a register as one value for each.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "check/events.hpp"

namespace curail::tools::emulate {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using s8 = std::int8_t;
using s16 = std::int16_t;
using s32 = std::int32_t;
using s64 = std::int64_t;

using check::all_lanes, check::first_lane, check::lane_mask, check::lanes_in, check::warp_lanes;

template <class T>
struct alignas(64) row : std::array<T, warp_lanes> {};

/// 1 << lane, as a table: loops that read it vectorise, and loops that shift do not.
template <class T>
inline constexpr row<T> lane_bits = [] {
  row<T> bits{};
  for (unsigned lane = 0; lane < warp_lanes; ++lane) bits[lane] = T{1} << lane;
  return bits;
}();

inline constexpr const row<lane_mask>& lane_bit = lane_bits<lane_mask>;

constexpr unsigned count_lanes(lane_mask lanes) noexcept { return static_cast<unsigned>(std::popcount(lanes)); }

template <class T>
constexpr T round_up(T value, T multiple) noexcept {
  return (value + multiple - 1) / multiple * multiple;
}

}  // namespace curail::tools::emulate
