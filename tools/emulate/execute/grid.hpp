// Runs a launch on the host's cores.
#pragma once

#include <atomic>
#include <vector>

#include "emulate/execute/reports.hpp"

namespace curail::tools::emulate {

struct schedule {
  unsigned threads = 1;
  u64 seed = 0;               ///< 0 runs blocks and warps in their own order.
  double seconds = 0;         ///< The time limit, or 0.
  u64 resident_clusters = 1;  ///< How many a GPU would hold at once, and so may wait for each other.
  bool shows_progress = false;
  const std::atomic<bool>* is_exiting = nullptr;  ///< Whether the program has ended without waiting.
  bool (*may_be_woken)() = nullptr;               ///< Whether anything outside the launch can still write to memory.
};

struct launch_result {
  verdict end;
  std::vector<finding> findings;  ///< Those that did not stop it.
};

launch_result run_grid(const launch& running, const schedule& plan);

}  // namespace curail::tools::emulate
