// Built-in suppressions for what CUB and Thrust do on purpose.
#pragma once

#include "check/races.hpp"
#include "emulate/state/warp.hpp"
#include "report/names.hpp"

namespace curail::tools::emulate {

/// Whether this is CUB's or Thrust's code. CUB pads a partial tile with uninitialized storage, and drops the results.
inline bool is_in_algorithm(const warp& running, const instruction& step) noexcept {
  const function& code = *running.current->code;
  return code.places[step.place].is_algorithm || is_algorithm(code.name);
}

/// Benign races in CUB's and Thrust's kernels. Threads dump unwanted items in one shared cell. An in-place compaction
/// overwrites input read by read-only loads, or by an earlier block whose status it has polled. A merge reads its
/// partitions before griddepcontrol.wait, but their producer never lets it start early.
inline bool is_algorithms_intent(const check::race& found, const kernel& code, bool has_polled) noexcept {
  if (!is_algorithm(code.functions.front().name)) return false;
  if (found.cause == check::race_cause::dependent_launch) return true;
  if (found.cause == check::race_cause::read_only) return found.later.writes;
  if (found.cause != check::race_cause::unordered || !found.later.writes) return false;
  if (found.memory.is_shared) return found.earlier.writes;
  return has_polled && !found.earlier.writes && found.earlier.by.block < found.later.by.block;
}

}  // namespace curail::tools::emulate
