// Counts what a warp's request costs an H100's memory system.
#pragma once

#include <algorithm>
#include <span>

#include "emulate/state/observer.hpp"
#include "report/profile.hpp"

namespace curail::tools::emulate {

/// Sorts the distinct values of address / unit into `into`.
inline std::span<const u64> units_touched(const observed_access& made, lane_mask lanes, u64 unit,
                                          row<u64>& into) noexcept {
  auto* end = into.begin();
  for (const unsigned lane : lanes_in(lanes)) *end++ = (made.where.first + made.offsets[lane]) / unit;
  std::sort(into.begin(), end);
  return {into.begin(), std::unique(into.begin(), end)};
}

/// Global memory moves aligned sectors of 32 bytes.
inline request_counts sectors_of(const observed_access& made) noexcept {
  constexpr u64 sector = 32;
  row<u64> units;
  const u64 bytes = units_touched(made, made.lanes, made.site.bytes, units).size() * made.site.bytes;
  return {1, units_touched(made, made.lanes, sector, units).size(), (bytes + sector - 1) / sector};
}

/// Each of 32 banks gives one word of 4 bytes at a time. Wider accesses are served by half or quarter warps.
inline request_counts wavefronts_of(const observed_access& made) noexcept {
  const u32 unit = std::max(made.site.bytes, 4U), at_once = 128 / unit;
  request_counts counts{1};
  for (u32 first = 0; first < warp_lanes; first += at_once) {
    const lane_mask lanes = made.lanes & (all_lanes >> (warp_lanes - at_once) << first);
    if (lanes == 0) continue;
    row<u64> units;
    row<u32> by_bank{};
    for (const u64 each : units_touched(made, lanes, unit, units)) ++by_bank[each % at_once];
    counts.taken += std::ranges::max(by_bank);
    ++counts.least;
  }
  return counts;
}

}  // namespace curail::tools::emulate
