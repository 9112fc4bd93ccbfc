// The pending uses of one allocation, and which of them new work must follow. Needs the state_lock.
#pragma once

#include <curail/order/area.hpp>
#include <curail/runtime/timeline.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

enum class access_mode : unsigned char {
  read,
  write,
  unordered,  ///< Follows only the allocation, and only the release follows it.
  allocate,
  release,
};

constexpr bool conflicts(access_mode earlier, access_mode later) noexcept {
  if (earlier == access_mode::allocate || later == access_mode::release) return true;
  return earlier != access_mode::unordered && later != access_mode::unordered &&
         (earlier != access_mode::read || later != access_mode::read);
}

/// Whether `later` supersedes `earlier`: it is ordered after it, and conflicts with all that `earlier` does.
constexpr bool replaces(access_mode later, access_mode earlier, bool is_same_stream) noexcept {
  return (is_same_stream && later == earlier) || (later == access_mode::write && earlier <= access_mode::write);
}

struct use {
  area bytes;
  point queued;
  access_mode mode;
};

class use_list {
 public:
  /// Beyond this many, older uses are merged, and work may wait for a neighbouring part's.
  static constexpr std::size_t most_exact = 256;

  [[nodiscard]] const use* begin() const noexcept { return uses_.begin(); }
  [[nodiscard]] const use* end() const noexcept { return uses_.end(); }
  [[nodiscard]] std::size_t size() const noexcept { return uses_.size(); }

  /// Whether every use is on this stream, whose work then has nothing to wait for.
  [[nodiscard]] bool is_all_on(const timeline* line) const noexcept { return only_on_ == line || uses_.empty(); }

  /// If the last use has the same range, mode and stream, updates its tick and returns true.
  [[nodiscard]] bool renew(const area& bytes, point queued, access_mode mode) noexcept {
    if (only_on_ != queued.on || uses_.empty()) return false;
    use& last = uses_.back();
    if (last.mode != mode || last.bytes != bytes || last.queued.at > queued.at) return false;
    last.queued.at = queued.at;
    return true;
  }

  [[gnu::noinline]] void add(const use& added) {
    if (is_all_on(added.queued.on)) {
      only_on_ = added.queued.on;
      const std::size_t recent = smaller(uses_.size(), 4);
      for (use* older = uses_.end() - recent; older != uses_.end(); ++older) {
        if (older->mode != added.mode || older->bytes != added.bytes) continue;
        raise_to(older->queued.at, added.queued.at);
        return;
      }
    } else {
      drop_replaced_by(added);
    }
    if (uses_.size() >= limit_) merge_older();
    uses_.push_back(added);
  }

  [[gnu::cold]] void drop_finished() noexcept {
    uses_.erase_if([](const use& older) { return older.queued.on->has_finished(older.queued.at); });
  }

  void clear() noexcept { uses_.clear(); }

 private:
  [[gnu::noinline]] void drop_replaced_by(const use& added) noexcept {
    timeline& line = *added.queued.on;
    only_on_ = &line;
    uses_.erase_if([&](const use& older) {
      const timeline& other = *older.queued.on;
      const bool is_replaced = added.bytes.covers(older.bytes) && replaces(added.mode, older.mode, &other == &line) &&
                               older.queued.at <= added.queued.at &&
                               (line.is_implicitly_after(other) || line.follows(older.queued));
      if (is_replaced || other.has_finished(older.queued.at)) return true;
      if (&other != &line) only_on_ = nullptr;
      return false;
    });
  }

  /// Joins the older half in pairs of one stream and mode.
  [[gnu::cold, gnu::noinline]] void merge_older() noexcept {
    drop_finished();
    use* const middle = uses_.begin() + (uses_.size() >= most_exact / 2 ? uses_.size() / 2 : 0);
    for (use* first = uses_.begin(); first < middle; ++first) {
      for (use* second = first + 1; second < middle && !first->bytes.empty(); ++second) {
        if (second->queued.on != first->queued.on || second->mode != first->mode || second->bytes.empty()) continue;
        first->bytes = first->bytes.hull(second->bytes);
        raise_to(first->queued.at, second->queued.at);
        second->bytes = {};
        break;
      }
    }
    uses_.erase_if([](const use& older) { return older.bytes.empty(); });
    limit_ = uses_.size() + (most_exact / 4) < most_exact ? most_exact : uses_.size() + (most_exact / 4);
  }

  timeline* only_on_ = nullptr;
  std::size_t limit_ = most_exact;
  small_vector<use, 2> uses_;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
