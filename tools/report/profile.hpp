// What --profile counts, and how it is reported.
#pragma once

#include "report/findings.hpp"

namespace curail::tools {

/// A request is one warp's load, store or atomic.
struct request_counts {
  void operator+=(const request_counts& more) noexcept {
    requests += more.requests;
    taken += more.taken;
    least += more.least;
  }

  std::uint64_t requests = 0;
  std::uint64_t taken = 0;  ///< Sectors of global memory, or wavefronts of shared memory.
  std::uint64_t least = 0;  ///< The minimum for the same bytes.
};

struct line_counts {
  void operator+=(const line_counts& more) noexcept {
    global += more.global;
    shared += more.shared;
    branches += more.branches;
    divergent_branches += more.divergent_branches;
  }

  [[nodiscard]] std::uint64_t extra_sectors() const noexcept { return global.taken - global.least; }
  [[nodiscard]] std::uint64_t bank_conflicts() const noexcept { return shared.taken - shared.least; }
  [[nodiscard]] std::uint64_t waste() const noexcept { return extra_sectors() + bank_conflicts() + divergent_branches; }

  request_counts global, shared;
  std::uint64_t branches = 0, divergent_branches = 0;
};

struct profiled_line {
  std::string kernel;
  sim::source_place place;
  line_counts counts;
};

/// Empty if nothing is wasted.
std::string advice_for(const line_counts& counts);

/// Totals over all the launches of a process.
class profile {
 public:
  void add(const profiled_line& more) { kernels_[more.kernel][more.place] += more.counts; }

  /// The worst kernel first, and in each the worst line. Omits lines that have only uniform branches.
  [[nodiscard]] std::vector<profiled_line> lines() const;

 private:
  std::map<std::string, std::map<sim::source_place, line_counts>> kernels_;
};

std::string report_of(const std::vector<profiled_line>& lines);

}  // namespace curail::tools
