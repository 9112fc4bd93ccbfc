// Finds a spin lock taken without an acquire fence. That races only if another thread held the lock before, which
// depends on the schedule, so the next holder is checked as if it had come first.
#pragma once

#include <unordered_map>

#include "check/shadow.hpp"
#include "check/timeline.hpp"

namespace curail::tools::check {

/// A critical section: from a thread's successful compare-and-swap to its next write of that word.
struct lock_hold {
  /// When the thread first made a fence of this scope.
  [[nodiscard]] stamp unfenced_until(scope distance) const noexcept {
    return distance == scope::block ? fenced_at : widely_fenced_at;
  }

  const void* word = nullptr;
  std::uint64_t replaced = 0;
  unsigned thread = 0;
  std::uint32_t holder = 0;  ///< An agent's id.
  stamp taken_at = 0, fenced_at = UINT32_MAX, widely_fenced_at = UINT32_MAX;
};

/// By word, the last hold that lacked a fence.
using lock_table = std::unordered_map<const void*, lock_hold>;

/// The locks that one block's threads hold.
class held_locks {
 public:
  void clear() {
    if (!holds_.empty()) holds_ = {};
  }

  void take(const lock_hold& taken, const lock_table& past) {
    const auto last = past.find(taken.word);
    const bool is_rival = last != past.end() && last->second.replaced == taken.replaced;
    holds_[taken.thread] = {taken, is_rival ? last->second : lock_hold()};
  }

  /// Returns whether the thread held that lock.
  bool give_up(unsigned thread, const void* word, lock_table& past) {
    const auto found = holds_.find(thread);
    if (found == holds_.end() || found->second.own.word != word) return false;
    if (found->second.own.widely_fenced_at != found->second.own.taken_at) past[word] = found->second.own;
    holds_.erase(found);
    return true;
  }

  [[nodiscard]] bool is_empty() const noexcept { return holds_.empty(); }

  void fence(unsigned thread, scope reach, stamp moment) {
    const auto found = holds_.find(thread);
    if (found == holds_.end()) return;
    lock_hold& own = found->second.own;
    own.fenced_at = std::min(own.fenced_at, moment);
    if (reach != scope::block) own.widely_fenced_at = std::min(own.widely_fenced_at, moment);
  }

  /// Whether the thread holds a lock without a fence of this scope.
  [[nodiscard]] bool lacks_fence(unsigned thread, scope distance) const {
    const auto found = holds_.find(thread);
    return found != holds_.end() && found->second.own.unfenced_until(distance) == UINT32_MAX;
  }

  /// Whether `earlier` was made under the same lock, before its previous holder's fence of this scope.
  [[nodiscard]] bool rival_lacked_fence(unsigned thread, entry earlier, const agent& by, scope distance) const {
    const auto found = holds_.find(thread);
    if (found == holds_.end()) return false;
    const lock_hold& rival = found->second.rival;
    return rival.holder == by.id && rival.thread == earlier.thread() && earlier.moment() >= rival.taken_at &&
           earlier.moment() < rival.unfenced_until(distance);
  }

 private:
  struct turn {
    lock_hold own, rival;
  };

  std::unordered_map<unsigned, turn> holds_;  ///< By thread.
};

}  // namespace curail::tools::check
