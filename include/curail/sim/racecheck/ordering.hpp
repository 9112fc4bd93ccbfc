// Which accesses of a launch happen before which. Each barrier, fence or join is a point in a graph; a thread knows
// one point, and through it every earlier point that leads there.
#pragma once

#include <cstdint>
#include <vector>

namespace curail::sim::detail {

/// Numbers the points in the order they are made. 0 is "nothing".
using point_id = std::uint32_t;

struct thread_id {
  std::uint64_t block;
  unsigned rank;

  friend bool operator==(const thread_id&, const thread_id&) = default;
};

class ordering {
 public:
  enum class reach : unsigned char { nobody, lanes, block, grid };

  /// Covers every earlier access of the threads within its reach.
  struct point {
    reach covers = reach::nobody;
    std::uint64_t block = 0;
    unsigned warp = 0;
    unsigned lanes = 0;
    bool private_to_block = false;  ///< From __threadfence_block: other blocks learn nothing from it.
    point_id after[2]{};
  };

  /// The time of an access made now: every point from here on is later.
  [[nodiscard]] point_id now() const noexcept { return static_cast<point_id>(points_.size()); }

  point_id insert(const point& added) {
    points_.push_back(added);
    return now() - 1;
  }

  point_id join(point_id left, point_id right) {
    if (left == 0 || left == right) return right;
    return right == 0 ? left : insert({.after{left, right}});
  }

  /// Whether a thread of `asking_block` that knows `known` comes after what `thread` did at `time`.
  bool precedes(thread_id thread, point_id time, point_id known, std::uint64_t asking_block) {
    ++search_;
    visited_.resize(points_.size());
    for (unvisited_.assign(1, known); !unvisited_.empty();) {
      const point_id id = unvisited_.back();
      unvisited_.pop_back();
      if (id < time || visited_[id] == search_) continue;  // What leads to an older point is older still.
      visited_[id] = search_;
      const point& next = points_[id];
      if (next.private_to_block && next.block != asking_block) continue;
      if (covers(next, thread)) return true;
      unvisited_.insert(unvisited_.end(), {next.after[0], next.after[1]});
    }
    return false;
  }

 private:
  static bool covers(const point& by, thread_id thread) noexcept {
    if (by.covers == reach::grid) return true;
    if (by.covers == reach::nobody || by.block != thread.block) return false;
    return by.covers == reach::block || (by.warp == thread.rank / 32 && (by.lanes >> thread.rank % 32 & 1) != 0);
  }

  std::vector<point> points_{point{}};
  std::vector<point_id> unvisited_;
  std::vector<std::uint64_t> visited_;
  std::uint64_t search_ = 0;
};

}  // namespace curail::sim::detail
