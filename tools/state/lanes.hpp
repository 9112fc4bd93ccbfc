// A warp's lanes, and a register as one value for each.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace curail::emulator {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using s8 = std::int8_t;
using s16 = std::int16_t;
using s32 = std::int32_t;
using s64 = std::int64_t;

inline constexpr unsigned warp_lanes = 32;

/// A bit for each lane. A predicate register is one of these.
using lane_mask = u32;
inline constexpr lane_mask all_lanes = ~lane_mask{0};

template <class T>
struct alignas(64) row : std::array<T, warp_lanes> {};

/// A loop that reads this table is vectorised where one that shifts is not.
template <class T>
inline constexpr row<T> lane_bits = [] {
  row<T> bits{};
  for (unsigned lane = 0; lane < warp_lanes; ++lane) bits[lane] = T{1} << lane;
  return bits;
}();

inline constexpr const row<lane_mask>& lane_bit = lane_bits<lane_mask>;

constexpr unsigned first_lane(lane_mask lanes) noexcept { return static_cast<unsigned>(std::countr_zero(lanes)); }
constexpr unsigned count_lanes(lane_mask lanes) noexcept { return static_cast<unsigned>(std::popcount(lanes)); }

/// `for (const unsigned lane : lanes_in(mask))`
class lanes_in {
 public:
  explicit lanes_in(lane_mask lanes) noexcept : rest_(lanes) {}

  [[nodiscard]] lanes_in begin() const noexcept { return *this; }
  [[nodiscard]] static lanes_in end() noexcept { return lanes_in(0); }
  unsigned operator*() const noexcept { return first_lane(rest_); }
  void operator++() noexcept { rest_ &= rest_ - 1; }
  bool operator==(const lanes_in&) const = default;

 private:
  lane_mask rest_;
};

template <class T>
constexpr T round_up(T value, T multiple) noexcept {
  return (value + multiple - 1) / multiple * multiple;
}

}  // namespace curail::emulator
