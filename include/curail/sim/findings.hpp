// What race detection has found, as data. It needs curail::racecheck.
#pragma once

#include <curail/switches.hpp>

#ifndef CURAIL_DETAIL_WANTS_RACECHECK
#error "curail: findings need the race detector's instrumentation; link curail::racecheck"
#else

#include <cuda_runtime.h>

#include <curail/sim/racecheck/reporter.hpp>
#include <utility>
#include <vector>

namespace curail::sim {

/// Finishes all queued work, and returns each distinct finding since the last call. They count as
/// collected, so no later wait throws for them.
///
///     const std::vector<cr::sim::finding> all = cr::sim::take_findings();
[[nodiscard]] inline std::vector<finding> take_findings() {
  const detail::machine_lock lock;
  detail::run_device(detail::every_device);
  detail::machine().finding.clear();
  detail::machine().unread_finding.clear();
  return std::exchange(detail::reporter::instance().log, {}).all;
}

}  // namespace curail::sim

#endif
