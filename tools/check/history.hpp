// Race detection's global state. A new era (epoch) discards it once nothing past can race with anything to come.
#pragma once

#include <deque>

#include "check/locks.hpp"
#include "check/ordering.hpp"
#include "report/findings.hpp"

namespace curail::tools::check {

/// A source line, or else the host code from which one can be found.
struct program_place {
  auto operator<=>(const program_place&) const = default;

  const void* code = nullptr;
  source_place source{};
};

class history {
 public:
  /// Past this many in one era, races with the earlier ones go unseen.
  static constexpr std::size_t most_activities = 1 << 16;

  /// Interns a location. Thread-safe, as is place(). Place 0 is the call that queued the activity.
  place_id id_of(const program_place& where) {
    const std::lock_guard lock(naming_);
    if (const auto known = ids_.find(where); known != ids_.end()) return known->second;
    if (places_.size() == entry::most_places) return 0;
    places_.push_back(where);
    return ids_[where] = static_cast<place_id>(places_.size() - 1);
  }

  program_place place(place_id id) {
    const std::lock_guard lock(naming_);
    return places_[id];
  }

  // begin_activity and end_activity are not thread-safe.

  /// `past_is_ordered` says that every earlier activity precedes this one and all later ones.
  activity& begin_activity(bool past_is_ordered) {
    if (running_++ == 0 && (past_is_ordered || activities_.size() >= most_activities || time.is_half_used())) {
      ++era_;
      activities_.clear();
      time.restart();
      if (!releases.words.empty()) releases = {};
      if (!locks.empty()) locks = {};
    }
    return activities_.emplace_back();
  }

  void end_activity() noexcept { --running_; }

  [[nodiscard]] std::uint64_t era() const noexcept { return era_; }

  timeline time;

  /// Guards the two tables. Held across a strong access and its event, so a read acquires from the write it saw.
  std::mutex strong_accesses;
  release_table releases;
  lock_table locks;

 private:
  std::uint64_t era_ = 1;
  std::size_t running_ = 0;
  std::deque<activity> activities_;

  std::mutex naming_;
  std::map<program_place, place_id> ids_;
  std::vector<program_place> places_{block_exit + 1};
};

}  // namespace curail::tools::check
