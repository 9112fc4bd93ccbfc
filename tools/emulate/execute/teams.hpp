// Divergence and reconvergence of a whole block, as paths.hpp has them for a warp.
#pragma once

#include "emulate/state/affine.hpp"

namespace curail::tools::emulate {

/// A block's threads that are at the same instruction.
struct team {
  /// Makes `taken` of those whose predicate, flipped by `flip`, is true, and keeps the others.
  void split(std::span<const warp> all, slot predicate, lane_mask flip, team& taken) noexcept {
    lane_mask going = 0, staying = 0;
    for (unsigned index = 0; index < all.size(); ++index) {
      const lane_mask chosen = all[index].predicate(predicate) ^ flip;
      going |= (taken.lanes[index] = lanes[index] & chosen) != 0 ? lane_bit[index] : 0;
      staying |= (lanes[index] &= ~chosen) != 0 ? lane_bit[index] : 0;
    }
    taken.warps = going;
    warps = staying;
  }

  void join(const team& other) noexcept {
    warps |= other.warps;
    for (unsigned index = 0; index < lanes.size(); ++index) lanes[index] |= other.lanes[index];
  }

  /// Returns whether its threads are a box.
  bool find_box(const worker& host, thread_box& made) const noexcept {
    const unsigned first = first_lane(warps), last = static_cast<unsigned>(std::bit_width(warps)) - 1;
    const unsigned last_lane = static_cast<unsigned>(std::bit_width(lanes[last])) - 1;
    for (unsigned axis = 0; axis < 3; ++axis) {
      made.first[axis] = host.thread_indices[first][axis][first_lane(lanes[first])];
      const u32 end = host.thread_indices[last][axis][last_lane] + 1;
      if (end <= made.first[axis]) return false;
      made.count[axis] = end - made.first[axis];
    }
    const bool is_one_row = made.count[1] * made.count[2] == 1;
    for (unsigned index = first; index <= last; ++index) {
      lane_mask inside = index == first ? all_lanes << first_lane(lanes[first]) : all_lanes;
      if (index == last) inside &= all_lanes >> (warp_lanes - 1 - last_lane);
      for (unsigned axis = 0; axis < 2 && !is_one_row; ++axis) {
        lane_mask outside = 0;
        for (unsigned lane = 0; lane < warp_lanes; ++lane)
          outside |= host.thread_indices[index][axis][lane] - made.first[axis] >= made.count[axis] ? lane_bit[lane] : 0;
        inside &= ~outside;
      }
      if (inside != lanes[index]) return false;
    }
    return true;
  }

  u32 at = 0;
  lane_mask warps = 0;                ///< A bit for each that has lanes here.
  std::array<lane_mask, 32> lanes{};  ///< By warp.
};

}  // namespace curail::tools::emulate
