#include "report/profile.hpp"

#include <algorithm>
#include <iomanip>
#include <sstream>
#include <tuple>

namespace curail::tools {

std::string advice_for(const line_counts& counts) {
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

std::vector<profiled_line> profile::lines() const {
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

std::string report_of(const std::vector<profiled_line>& lines) {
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

}  // namespace curail::tools
