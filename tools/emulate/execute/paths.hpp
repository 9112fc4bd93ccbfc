// Divergence and reconvergence: schedules a warp's paths, and gathers their lanes at collectives.
#pragma once

#include <cstring>

#include "emulate/state/warp.hpp"

namespace curail::tools::emulate {

inline void park(warp& running, const path& lanes) {
  for (path& other : running.paths) {
    if (other.at != lanes.at || other.in != lanes.in || other.waits != lanes.waits) continue;
    other.lanes |= lanes.lanes;
    return;
  }
  // Member by member: a whole copy would stall on store-to-load forwarding.
  path& added = running.paths.emplace_back();
  added.at = lanes.at;
  added.in = lanes.in;
  added.lanes = lanes.lanes;
  added.waits = lanes.waits;
}

/// Pops the ready path with the deepest frame, then the lowest rank, so paths reconverge. Empty if none is ready.
inline path take_next(warp& running) noexcept {
  path next{nullptr, nullptr, 0};
  if (running.paths.size() == 1 && running.paths[0].waits == path::state::ready) {
    next = {running.paths[0].at, running.paths[0].in, running.paths[0].lanes};
    running.paths.clear();
    return next;
  }
  for (const path& each : running.paths) {
    if (each.waits != path::state::ready) continue;
    if (each.at == next.at && each.in == next.in) {
      next.lanes |= each.lanes;
    } else if (next.lanes == 0 ||
               (each.in->depth != next.in->depth ? each.in->depth > next.in->depth : each.at->rank < next.at->rank)) {
      next = each;
    }
  }
  std::erase_if(running.paths, [&](const path& each) { return (each.lanes & next.lanes) != 0; });
  return next;
}

/// Makes the paths in that state ready. Returns whether there were any.
inline bool wake(warp& sleeper, path::state from) noexcept {
  bool any = false;
  for (path& each : sleeper.paths) {
    if (each.waits != from) continue;
    each.waits = path::state::ready;
    any = true;
  }
  return any;
}

/// The rendezvous of a warp collective. Lanes may be at different instructions with the same handler and mask.
class meeting {
 public:
  meeting(warp& running, handler kind) : running_(running), kind_(kind) {
    for (const path& each : running.paths) {
      if (attends(each)) gather(each);
    }
  }

  /// Runs the instruction for the lanes whose partners are all here.
  void release() {
    const lane_mask complete = complete_lanes();
    running_.exchanged = &offers_;
    for (std::size_t index = 0; index < running_.paths.size(); ++index) {
      const path each = running_.paths[index];
      if ((each.lanes & complete) == 0 || !attends(each)) continue;
      running_.enter(*each.in);
      kind_(*each.at, running_, each.lanes & complete);
      running_.paths[index].lanes &= ~complete;
      running_.paths.push_back({each.at + 1, each.in, each.lanes & complete});
    }
    std::erase_if(running_.paths, [](const path& each) { return each.lanes == 0; });
  }

 private:
  [[nodiscard]] bool attends(const path& each) const noexcept {
    return each.waits == path::state::at_collective && each.at->run == kind_;
  }

  void gather(const path& each) noexcept {
    running_.enter(*each.in);
    present_ |= each.lanes;
    const slot offer = each.at->operands[1];
    const std::size_t bytes = each.at->size;
    if (bytes == 0) offers_[0] |= running_.predicate(offer) & each.lanes;
    for (const unsigned lane : lanes_in(each.lanes)) {
      masks_[lane] = running_.values<u32>(each.at->operands[2])[lane] & running_.alive;
      std::memcpy(reinterpret_cast<std::byte*>(&offers_) + (lane * bytes),
                  &running_.at<std::byte>(offer) + (lane * bytes), bytes);
    }
  }

  [[nodiscard]] lane_mask complete_lanes() const noexcept {
    lane_mask complete = 0;
    for (lane_mask rest = present_; rest != 0;) {
      const lane_mask members = masks_[first_lane(rest)];
      lane_mask agreeing = 0;
      for (const unsigned lane : lanes_in(rest)) agreeing |= masks_[lane] == members ? lane_bit[lane] : 0;
      if ((members & ~agreeing) == 0) complete |= agreeing;
      rest &= ~agreeing;
    }
    return complete;
  }

  warp& running_;
  handler kind_;
  lane_mask present_ = 0;
  row<u32> masks_{};
  row<u64> offers_{};
};

}  // namespace curail::tools::emulate
