// A bulk copy reads shared memory through the async proxy, which sees a plain store only after fence.proxy.async.
#pragma once

#include "check/shadow.hpp"

namespace curail::tools::check {

/// The proxy fences of one block.
class proxy_fences {
 public:
  void begin_block() noexcept {
    latest_.clear();
    all_before_ = 0;
  }

  void add(unsigned warp, lane_mask lanes, stamp now, stamp last_barrier) {
    if (latest_.size() <= warp) latest_.resize(warp + 1);
    raise(latest_[warp], row_of(now, lanes));
    all_before_ = last_barrier;
  }

  /// Whether a proxy fence separates the store from `copier`'s bulk copy: the writer's, any thread's after a barrier,
  /// or the copier's unless only a later barrier orders the two.
  [[nodiscard]] bool cover(entry store, unsigned copier, stamp last_barrier) const noexcept {
    const bool is_near = store.thread() / warp_lanes == copier / warp_lanes;
    const stamp own = is_near || latest_of(copier) > last_barrier ? latest_of(copier) : 0;
    return store.moment() < std::max({all_before_, latest_of(store.thread()), own});
  }

 private:
  [[nodiscard]] stamp latest_of(unsigned thread) const noexcept {
    return thread / warp_lanes < latest_.size() ? latest_[thread / warp_lanes][thread % warp_lanes] : 0;
  }

  std::vector<stamp_row> latest_;  ///< By warp.
  stamp all_before_ = 0;
};

}  // namespace curail::tools::check
