// The distinct findings of a process.
#pragma once

#include <algorithm>
#include <cstddef>
#include <curail/sim/detect/finding.hpp>
#include <map>
#include <utility>
#include <vector>

namespace curail::sim::detail::detect {

class finding_log {
 public:
  /// Two are the same if they are of one kind and at the same places, in any order. Returns its index.
  std::size_t add(finding found) {
    std::vector<source_place> places;
    for (const finding_step& step : found.steps) {
      places.push_back(step.place);
      if (step.place.file.empty()) places.back().description += step.actor;
    }
    if (places.empty()) places.push_back({.description = found.message});
    std::sort(places.begin(), places.end());
    const auto [known, is_new] = numbers_.try_emplace({found.kind, std::move(places)}, all.size());
    if (is_new) {
      all.push_back(std::move(found));
    } else {
      all[known->second].count += found.count;
    }
    return known->second;
  }

  std::vector<finding> all;

 private:
  std::map<std::pair<finding_kind, std::vector<source_place>>, std::size_t> numbers_;
};

}  // namespace curail::sim::detail::detect
