// Finds lanes that branch round their warp's barrier and go on with the code after it. Their exit then completes the
// barrier, but unlike an early return that is not what CUDA promises.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "state/places.hpp"

namespace curail::emulator {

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

  /// Without going round a loop.
  bool leads_to(const path& from, const instruction& to) {
    const std::vector<instruction>& code = from.in->code->code;
    std::vector<bool>& is_reached = reached_[from.at];
    if (is_reached.empty()) {
      is_reached.resize(code.size());
      for (std::vector<std::size_t> open{static_cast<std::size_t>(from.at - code.data())}; !open.empty();) {
        const std::size_t index = open.back();
        open.pop_back();
        for (const std::size_t next : successors(code, index)) {
          if (is_reached[next] || code[next].rank <= code[index].rank) continue;
          is_reached[next] = true;
          open.push_back(next);
        }
      }
    }
    return is_reached[static_cast<std::size_t>(&to - code.data())];
  }

  std::vector<lane_mask> ahead_;  ///< By warp.
  std::map<const instruction*, std::vector<bool>> reached_;
};

}  // namespace curail::emulator
