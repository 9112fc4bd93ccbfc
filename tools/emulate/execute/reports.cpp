#include "emulate/execute/reports.hpp"

#include <map>
#include <tuple>

namespace curail::tools::emulate {
namespace {

const char* activity(const path& lanes) noexcept {
  switch (lanes.waits) {
    case path::state::at_collective: return "waiting for other lanes";
    case path::state::at_barrier: return "waiting at a barrier";
    case path::state::at_cluster_barrier: return "waiting for the cluster";
    default: return "running";
  }
}

/// As in "0-3, 7".
std::string ranges(lane_mask numbers) {
  std::string text;
  while (numbers != 0) {
    const unsigned first = first_lane(numbers), count = static_cast<unsigned>(std::countr_one(numbers >> first));
    text +=
        (text.empty() ? "" : ", ") + std::to_string(first) + (count > 1 ? '-' + std::to_string(first + count - 1) : "");
    numbers &= numbers + lane_bit[first];
  }
  return text;
}

}  // namespace

verdict located(const fault& what, const warp& running, const path& where) {
  verdict made{what.kind, what.details};
  made.cause.message = what.what;
  if (what.kind == failure::assertion) made.cause.kind = finding_kind::assertion;
  if (what.kind == failure::trap) made.cause.kind = finding_kind::trap;
  made.cause.steps.push_back(step_of(what.details.kind != finding_kind::fault ? "made the access" : "stopped here",
                                     running, first_thread(running, lane_bit[what.lane]),
                                     place_of(*where.at, *where.in)));
  return made;
}

void add_positions(finding& to, std::span<const block> cluster) {
  constexpr std::size_t most_steps = 64;
  for (const block& member : cluster) {
    if (to.steps.size() >= most_steps) {
      to.advice = "More blocks are left out.";
      return;
    }
    std::map<std::tuple<lane_mask, std::string_view, sim::source_place>, std::pair<u32, const path*>> alike;
    for (const warp& each : member.warps) {
      for (const path& part : each.paths) {
        auto& [warps, example] = alike[{part.lanes, activity(part), source_of(place_of(*part.at, *part.in))}];
        warps |= lane_bit[each.index];
        example = &part;
      }
    }
    for (const auto& [position, found] : alike) {
      const auto& [warps, part] = found;
      const warp& first = member.warps[first_lane(warps)];
      const std::string lanes = part->lanes != all_lanes ? ", lanes " + ranges(part->lanes) : "";
      to.steps.push_back(step_of(std::string("is ") + activity(*part) + " (warps " + ranges(warps) + lanes + ')', first,
                                 first_thread(first, part->lanes), place_of(*part->at, *part->in)));
    }
  }
}

}  // namespace curail::tools::emulate
