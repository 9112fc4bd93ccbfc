// Records what each thread reads and writes, barrier by barrier. It needs curail::racecheck.
#pragma once

#include <curail/switches.hpp>

#ifndef CURAIL_DETAIL_WANTS_RACECHECK
#error "curail: traces need the race detector's instrumentation; link curail::racecheck"
#else

#include <cuda_runtime.h>

#include <curail/sim/racecheck/detector.hpp>
#include <curail/sim/tracing/trace_svg.hpp>
#include <curail/sim/tracing/trace_table.hpp>
#include <utility>

namespace curail::sim {

/// Finishes earlier work, calls work(), and records the kernels that it launches. What race detection finds in them is
/// left for the next wait, so a faulty kernel can be traced.
template <class Work>
[[nodiscard]] trace record(trace_options options, Work&& work) {
  detail::recorder recorder(std::move(options));
  {
    const detail::recording_scope recording(recorder);
    std::forward<Work>(work)();
  }
  return std::move(recorder.result);
}

}  // namespace curail::sim

#endif
