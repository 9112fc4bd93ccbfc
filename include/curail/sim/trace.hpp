// Records what each thread reads and writes, barrier by barrier. It needs curail::racecheck.
#pragma once

#include <curail/switches.hpp>

#ifndef CURAIL_DETAIL_WANTS_RACECHECK
#error "curail: traces need the race detector's instrumentation; link curail::racecheck"
#else

#include <cuda_runtime.h>

#include <curail/sim/racecheck/recorder.hpp>
#include <curail/sim/racecheck/trace_svg.hpp>
#include <curail/sim/racecheck/trace_table.hpp>
#include <utility>

namespace curail::sim {

/// Finishes earlier work, calls work(), and records the kernels that it launches. What race detection finds in them is
/// left for the next wait, so a faulty kernel can be traced.
template <class Work>
[[nodiscard]] trace record(trace_options options, Work&& work) {
  detail::recorder recorder(std::move(options));
  std::forward<Work>(work)();
  return recorder.finish();
}

}  // namespace curail::sim

#endif
