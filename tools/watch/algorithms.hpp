// What CUB and Thrust do on purpose, and their users can do nothing about.
#pragma once

#include <curail/sim/detect/races.hpp>
#include <curail/sim/symbols/libraries.hpp>

#include "state/warp.hpp"

namespace curail::emulator {

/// CUB pads a partial tile with whatever is in its own storage, and drops the results.
inline bool is_in_algorithm(const warp& running, const instruction& step) noexcept {
  const function& code = *running.current->code;
  return code.places[step.place].is_algorithm || sim::detail::is_algorithm(code.name);
}

/// In their own kernels, threads put unwanted items in one spare cell of shared memory. A compaction in place
/// overwrites input that came through read-only loads, and an earlier block's once it has polled a status that was
/// computed from it. And a merge reads its partitions before it waits for the kernel that made them, which never lets
/// it start early.
inline bool is_algorithms_intent(const detect::race& found, const kernel& code, bool has_polled) noexcept {
  if (!sim::detail::is_algorithm(code.functions.front().name)) return false;
  if (found.cause == detect::race_cause::dependent_launch) return true;
  if (found.cause == detect::race_cause::read_only) return found.later.writes;
  if (found.cause != detect::race_cause::unordered || !found.later.writes) return false;
  if (found.memory.is_shared) return found.earlier.writes;
  return has_polled && !found.earlier.writes && found.earlier.by.block < found.later.by.block;
}

}  // namespace curail::emulator
