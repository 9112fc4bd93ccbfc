#include "execute/reports.hpp"

#include <map>
#include <vector>

namespace curail::emulator {
namespace {

std::string listed(const sides& at) {
  return '(' + std::to_string(at[0]) + ", " + std::to_string(at[1]) + ", " + std::to_string(at[2]) + ')';
}

/// The innermost line that is the user's own, or else the innermost.
place place_of(const path& where) {
  const instruction* step = where.at;
  for (const frame* in = where.in; in != nullptr; step = in->call, in = in->caller) {
    const place& found = in->code->places[step->place];
    if (!found.file.empty() && !found.is_in_library) return found;
  }
  return where.in->code->places[where.at->place];
}

std::string spelled(const place& where) {
  if (where.file.empty())
    return "line " + std::to_string(where.ptx_line) + " of the PTX (nvcc -lineinfo gives source lines)";
  return std::string(where.file) + ':' + std::to_string(where.line);
}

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

std::string kernel_name(const launch& running) { return demangled(running.code.functions.front().name); }

verdict located(const fault& what, const warp& running, const path& where) {
  const launch& whole = running.host->running;
  return {what.kind, what.what + "\n  at " + spelled(place_of(where)) + "\n  in " + kernel_name(whole) + ", block " +
                         listed(running.home->index) + ", thread " +
                         listed(whole.block.coordinates((running.index * warp_lanes) + what.lane))};
}

std::string positions(std::span<const block> cluster) {
  std::string text;
  for (const block& member : cluster) {
    std::map<std::string, u32> warps;
    for (const warp& each : member.warps) {
      for (const path& part : each.paths) {
        const std::string lanes = part.lanes != all_lanes ? ", lanes " + ranges(part.lanes) : "";
        warps[lanes + ": " + activity(part) + " at " + spelled(place_of(part))] |= lane_bit[each.index];
      }
    }
    for (const auto& [position, numbers] : warps)
      text += "\n  block " + listed(member.index) + ", warps " + ranges(numbers) + position;
  }
  return text;
}

}  // namespace curail::emulator
