// What --profile counts, and how it is told.
#pragma once

#include <algorithm>
#include <cstdint>
#include <curail/sim/detect/wording.hpp>
#include <iomanip>
#include <map>
#include <sstream>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace curail::emulator {

/// A request is one warp's load, store or atomic.
struct request_counts {
  void operator+=(const request_counts& more) noexcept {
    requests += more.requests;
    taken += more.taken;
    least += more.least;
  }

  std::uint64_t requests = 0;
  std::uint64_t taken = 0;  ///< Sectors of global memory, or wavefronts of shared memory.
  std::uint64_t least = 0;  ///< That the same bytes could have taken.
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
inline std::string advice_for(const line_counts& counts) {
  if (counts.waste() == 0) return {};
  if (counts.extra_sectors() >= std::max(counts.bank_conflicts(), counts.divergent_branches)) {
    return counts.global.taken >= 2 * counts.global.least
               ? "Let neighbouring threads use neighbouring addresses, if need be by way of shared memory."
               : "Start each warp's addresses at a multiple of 32 bytes, as a pitched allocation does for rows.";
  }
  return counts.bank_conflicts() >= counts.divergent_branches
             ? "Spread a warp's addresses over the 32 banks, for example by padding each row with one element."
             : "Give the threads of a warp the same condition, for example by sorting or regrouping their work.";
}

/// Of all the launches of a process.
class profile {
 public:
  void add(const profiled_line& more) { kernels_[more.kernel][more.place] += more.counts; }

  /// The worst kernel first, and in each the worst line. A line that only branches as a whole is left out.
  [[nodiscard]] std::vector<profiled_line> lines() const {
    std::vector<profiled_line> all;
    std::map<std::string, std::uint64_t> waste;
    for (const auto& [kernel, places] : kernels_) {
      for (const auto& [place, counts] : places) {
        if (counts.global.requests + counts.shared.requests + counts.divergent_branches != 0)
          all.push_back({kernel, place, counts});
        waste[kernel] += counts.waste();
      }
    }
    const auto rank = [&](const profiled_line& each) {
      return std::tuple(~waste[each.kernel], std::string_view(each.kernel), ~each.counts.waste(), each.place);
    };
    std::ranges::sort(all, {}, rank);
    return all;
  }

 private:
  std::map<std::string, std::map<sim::source_place, line_counts>> kernels_;
};

inline std::string report_of(const std::vector<profiled_line>& lines) {
  using sim::detail::detect::counted, sim::detail::detect::printable;
  const auto ratio = [](std::uint64_t above, std::uint64_t below) {
    return static_cast<double>(above) / static_cast<double>(below);
  };
  std::ostringstream text;
  text << std::fixed << std::setprecision(1);
  for (std::string last; const auto& [kernel, place, counts] : lines) {
    if (std::exchange(last, kernel) != kernel)
      text << "curail-run: profile of " << printable(kernel) << ", worst first\n";
    text << printable(place.text()) << ": profile";
    const char* separator = ": ";
    if (const request_counts& global = counts.global; global.requests != 0) {
      text << std::exchange(separator, "; ") << ratio(global.taken, global.requests) << " sectors per request, where "
           << ratio(global.least, global.requests) << " would do, in " << counted(global.requests, "global request");
    }
    if (counts.shared.requests != 0) {
      text << std::exchange(separator, "; ") << counted(counts.bank_conflicts(), "bank conflict") << " in "
           << counted(counts.shared.requests, "shared request");
    }
    if (counts.branches != 0)
      text << separator << counts.divergent_branches << " of " << counts.branches << " branches diverge";
    text << (counts.waste() != 0 ? "\n  " : "") << advice_for(counts) << '\n';
  }
  return text.str();
}

}  // namespace curail::emulator
