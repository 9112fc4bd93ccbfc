// What race detection has found, as data. It needs curail::racecheck.
#pragma once

#include <curail/switches.hpp>

#ifndef CURAIL_DETAIL_WANTS_RACECHECK
#error "curail: findings need the race detector's instrumentation; link curail::racecheck"
#else

#include <cuda_runtime.h>

#include <curail/sim/finding.hpp>
#include <vector>

namespace curail::sim {

/// Finishes all queued work, and returns each distinct finding since the last call. No later wait throws for them.
///
///     const std::vector<cr::sim::finding> all = cr::sim::take_findings();
[[nodiscard]] inline std::vector<finding> take_findings() {
  std::vector<finding> all;
  detail::move_findings_to(all);
  return all;
}

}  // namespace curail::sim

#endif
