// Finds lanes that skip their warp's barrier and run the code after it. Their exit then completes the barrier, which
// CUDA promises only for an early return.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "emulate/state/places.hpp"

namespace curail::tools::emulate {

class skipped_barriers {
 public:
  explicit skipped_barriers(std::size_t warps) : ahead_(warps) {}

  void part_at_barrier(const warp& running, const path& first) {
    for (const path& other : running.paths) {
      if (first.at->count != 0 && other.in == first.in && other.at->rank > first.at->rank && !is_last(other) &&
          leads_to(first, *other.at)) {
        ahead_[running.index] |= other.lanes;
      }
    }
  }

  void arrive(warp& running) {
    const lane_mask gone = std::exchange(ahead_[running.index], 0) & ~running.alive;
    if (gone == 0) return;
    const path& waiting = running.paths.front();
    const place& where = place_of(*waiting.at, *waiting.in);
    note_finding(finding_kind::barrier, running, gone, where, "went round it", [&](finding& found) {
      found.message = "a barrier that only part of a warp reaches, while the rest runs on";
      found.steps.push_back(step_of("waited at the barrier", running, first_thread(running, waiting.lanes), where));
      found.advice = "Move the barrier out of the branch or loop.";
    });
  }

 private:
  static bool is_last(const path& lanes) noexcept {
    const instruction* step = lanes.at;
    while (step->kind == flow::jump && step->guard == fixed_slot::always && static_cast<s64>(step->immediate) > 0)
      step += step->immediate;
    return step->guard == fixed_slot::always && (step->kind == flow::leave || step->kind == flow::exit);
  }

  /// Whether `to` is reachable from the path without taking a back edge.
  bool leads_to(const path& from, const instruction& to) {
    const function& code = *from.in->code;
    const std::vector<ptx::basic_block>& blocks = code.typed->blocks;
    const std::size_t first = code.places[from.at->place].typed->block;
    std::vector<bool>& is_reached = reached_[from.at];
    if (is_reached.empty()) {
      is_reached.resize(blocks.size());
      is_reached[first] = true;
      for (std::vector<std::size_t> open{first}; !open.empty();) {
        const ptx::basic_block& last = blocks[open.back()];
        open.pop_back();
        for (const std::size_t next : last.successors) {
          if (is_reached[next] || blocks[next].rank <= last.rank) continue;
          is_reached[next] = true;
          open.push_back(next);
        }
      }
    }
    return is_reached[code.places[to.place].typed->block];
  }

  std::vector<lane_mask> ahead_;  ///< By warp.
  std::map<const instruction*, std::vector<bool>> reached_;
};

}  // namespace curail::tools::emulate
