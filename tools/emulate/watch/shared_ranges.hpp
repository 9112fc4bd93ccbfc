// Holds back a block's range accesses to shared memory while their addresses prove that they cannot race. The next
// barrier then disposes of them, and race detection never sees them.
#pragma once

#include "emulate/state/affine.hpp"

namespace curail::tools::emulate {

class shared_ranges {
 public:
  struct held {
    const instruction* step;
    const access_site* site;
    range_access made;
  };

  /// Returns whether it has taken the access.
  bool hold(const held& added) {
    const bool writes = added.site->traits.writes;
    if (held_.size() == most_held || std::ranges::count(released_, added.made.where.watched) != 0 ||
        (writes && !is_one_to_one(added.made.offsets, added.made.threads.count, added.site->bytes)))
      return false;
    if ((writes || has_writes_) && std::ranges::any_of(held_, [&](const held& each) { return may_race(each, added); }))
      return false;
    has_writes_ = has_writes_ || writes;
    held_.push_back(added);
    return true;
  }

  /// Calls judge(held) for the accesses to this memory, which race detection must now see until the next barrier.
  template <class Judge>
  void release(const check::watched_memory* memory, Judge judge) {
    if (std::ranges::count(released_, memory) != 0) return;
    released_.push_back(memory);
    std::erase_if(held_, [&](const held& each) { return each.made.where.watched == memory && (judge(each), true); });
  }

  template <class Judge>
  void release_all(Judge judge) {
    while (!held_.empty()) release(held_.front().made.where.watched, judge);
  }

  void forget() noexcept {
    held_.clear();
    released_.clear();
    has_writes_ = false;
  }

 private:
  static constexpr std::size_t most_held = 512;

  /// Whether no two threads touch the same byte, because each axis steps over all of the finer ones.
  static bool is_one_to_one(const affine& offsets, const sides& count, u32 bytes) noexcept {
    for (unsigned axis = 0; axis < 3; ++axis) {
      s64 finer = bytes;
      for (unsigned other = 0; other < 3; ++other) {
        if (other != axis && std::abs(offsets.strides[other]) <= std::abs(offsets.strides[axis]))
          finer += std::abs(offsets.strides[other]) * (count[other] - 1);
      }
      if (count[axis] > 1 && std::abs(offsets.strides[axis]) < finer) return false;
    }
    return true;
  }

  static bool may_race(const held& first, const held& second) noexcept {
    const range_access &one = first.made, &other = second.made;
    if (one.where.watched != other.where.watched || one.high <= other.low || other.high <= one.low ||
        !(first.site->traits.writes || second.site->traits.writes))
      return false;
    sides both{};
    for (unsigned axis = 0; axis < 3; ++axis) {
      both[axis] = std::max(one.threads.first[axis] + one.threads.count[axis],
                            other.threads.first[axis] + other.threads.count[axis]) -
                   std::min(one.threads.first[axis], other.threads.first[axis]);
    }
    return one.offsets != other.offsets ||
           !is_one_to_one(one.offsets, both, std::max(first.site->bytes, second.site->bytes));
  }

  std::vector<held> held_;
  std::vector<const check::watched_memory*> released_;
  bool has_writes_ = false;
};

}  // namespace curail::tools::emulate
