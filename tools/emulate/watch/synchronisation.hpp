// The happens-before edges of named barriers, mbarriers and asynchronous copies.
#pragma once

#include <array>
#include <unordered_map>
#include <utility>
#include <vector>

#include "check/ordering.hpp"
#include "emulate/state/warp.hpp"

namespace curail::tools::emulate {

/// Barriers for part of a block.
class named_barriers {
 public:
  void arrive(check::block_order& order, const warp& running, u32 barrier) {
    arrived_[barrier].join(order.release(running.index, all_lanes));
    is_used_ = true;
  }

  void clear() noexcept {
    if (std::exchange(is_used_, false)) arrived_ = {};
  }

  void complete(check::block_order& order, const block& home, u32 barrier, bool has_all) {
    const check::clock released = std::exchange(arrived_[barrier], {});
    if (has_all) order.barrier();
    for (const warp& each : std::span(home.warps).first(has_all ? 0 : home.warps.size())) {
      if (std::cmp_equal(each.barrier, barrier)) order.acquire(each.index, all_lanes, released);
    }
  }

 private:
  std::array<check::clock, barriers_in_block> arrived_;
  bool is_used_ = false;
};

/// The clocks of a whole cluster's mbarriers.
class mbarriers {
 public:
  void tell(check::block_order& order, u32 warp, lane_mask lanes, const void* barrier, signal what) {
    auto& [arrived, completed] = all_[barrier];
    switch (what) {
      case signal::initialize: arrived = completed = {}; break;
      case signal::arrive: arrived.join(order.release(warp, lanes)); break;
      case signal::copies_arrive: arrived.join(order.copies_so_far(warp, lanes)); break;
      case signal::end_phase: completed = arrived; break;
      case signal::see_phase: order.acquire(warp, lanes, completed); break;
    }
  }

 private:
  std::unordered_map<const void*, std::pair<check::clock, check::clock>> all_;
};

/// A warp's committed cp.async groups that it has not waited for.
class copy_groups {
 public:
  void commit(check::block_order& order, u32 warp, lane_mask lanes) {
    // Merge the two oldest groups, since a kernel may commit without bound.
    if (groups_.size() == most_groups) {
      groups_[1].lanes |= groups_[0].lanes;
      groups_[1].copies.join(groups_[0].copies);
      groups_.erase(groups_.begin());
    }
    groups_.push_back({lanes, order.copies_so_far(warp, lanes)});
  }

  void await(check::block_order& order, u32 warp, lane_mask lanes, u64 left) {
    row<u32> later{};
    for (std::size_t index = groups_.size(); index-- > 0;) {
      group& each = groups_[index];
      lane_mask due = 0;
      for (const unsigned lane : lanes_in(lanes & each.lanes)) due |= later[lane]++ >= left ? lane_bit[lane] : 0;
      order.acquire(warp, due, each.copies);
      each.lanes &= ~due;
    }
    std::erase_if(groups_, [](const group& each) { return each.lanes == 0; });
  }

 private:
  static constexpr std::size_t most_groups = 256;

  struct group {
    lane_mask lanes;
    check::clock copies;
  };

  std::vector<group> groups_;
};

}  // namespace curail::tools::emulate
