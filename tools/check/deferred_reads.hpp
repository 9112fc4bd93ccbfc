// Defers a block's reads of shared memory: they are checked only if a write comes before the next barrier.
#pragma once

#include "check/shadow.hpp"

namespace curail::tools::check {

class deferred_reads {
 public:
  struct read {
    watched_memory* memory;
    entry common;
    unsigned warp;
    std::size_t bytes;
    lane_mask consecutive;
    std::array<std::uint32_t, warp_lanes> offsets;
  };

  /// Off in a cluster, where another block may write at any time.
  void begin_block(bool is_in_cluster) noexcept {
    is_on_ = !is_in_cluster;
    enter(0);
  }

  /// Returns whether this access to shared memory was deferred. A write calls judge(read) for the reads now due.
  template <class Judge>
  bool put_off(const warp_access& made, entry common, stamp barrier_at, Judge judge) {
    if (!is_on_) return false;
    if (barrier_at != barrier_at_) enter(barrier_at);
    const bool is_written = std::find(written_.begin(), written_.end(), made.memory) != written_.end();
    if (!made.traits.writes) {
      if (is_written || common.is_strong() || made.traits.is_asynchronous || made.lanes != all_lanes ||
          reads_.size() == most_reads) {
        return false;
      }
      read& added = reads_.emplace_back(read{made.memory, common, made.warp, made.bytes, made.consecutive, {}});
      std::transform(made.offsets, made.offsets + warp_lanes, added.offsets.begin(),
                     [](std::size_t offset) { return static_cast<std::uint32_t>(offset); });
      return true;
    }
    is_on_ = !made.traits.is_asynchronous;  // A barrier does not complete an asynchronous write.
    if (is_written && is_on_) return false;
    written_.push_back(made.memory);
    const auto is_due = [&](const read& each) { return each.memory == made.memory || !is_on_; };
    for (const read& each : reads_) {
      if (is_due(each)) judge(each);
    }
    std::erase_if(reads_, is_due);
    return false;
  }

 private:
  static constexpr std::size_t most_reads = 1 << 12;

  void enter(stamp barrier_at) noexcept {
    barrier_at_ = barrier_at;
    reads_.clear();
    written_.clear();
  }

  bool is_on_ = false;
  stamp barrier_at_ = 0;
  std::vector<read> reads_;
  std::vector<const watched_memory*> written_;
};

}  // namespace curail::tools::check
