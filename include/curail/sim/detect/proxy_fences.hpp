// A bulk copy reads shared memory through the async proxy, which sees a plain store only after fence.proxy.async.
#pragma once

#include <curail/sim/detect/shadow.hpp>
#include <vector>

namespace curail::sim::detail::detect {

/// Those of one block.
class proxy_fences {
 public:
  void begin_block() noexcept {
    latest_.clear();
    all_before_ = 0;
  }

  void add(unsigned warp, lane_set lanes, stamp now, stamp last_barrier) {
    if (latest_.size() <= warp) latest_.resize(warp + 1);
    raise(latest_[warp], row_of(now, lanes));
    all_before_ = last_barrier;
  }

  /// Whether a fence lies between the store and a copy by this thread: the writer's, anybody's after a barrier, or the
  /// copier's unless a later barrier is what orders the two.
  [[nodiscard]] bool cover(entry store, unsigned copier, stamp last_barrier) const noexcept {
    const bool is_near = store.thread() / warp_lanes == copier / warp_lanes;
    const stamp own = is_near || latest_of(copier) > last_barrier ? latest_of(copier) : 0;
    return store.moment() < (std::max)({all_before_, latest_of(store.thread()), own});
  }

 private:
  [[nodiscard]] stamp latest_of(unsigned thread) const noexcept {
    return thread / warp_lanes < latest_.size() ? latest_[thread / warp_lanes][thread % warp_lanes] : 0;
  }

  std::vector<stamp_row> latest_;  ///< By warp.
  stamp all_before_ = 0;
};

}  // namespace curail::sim::detail::detect
