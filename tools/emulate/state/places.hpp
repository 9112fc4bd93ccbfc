// Says where in the program a thread is, and keeps the findings that do not stop it.
#pragma once

#include <string>

#include "emulate/state/warp.hpp"

namespace curail::tools::emulate {

/// The innermost line that is the user's own, or else the innermost.
inline const place& place_of(const instruction& innermost, const frame& call) noexcept {
  const instruction* step = &innermost;
  for (const frame* in = &call; in != nullptr; step = in->call, in = in->caller) {
    const place& found = in->code->places[step->place];
    if (!found.file.empty() && !found.is_in_library) return found;
  }
  return call.code->places[innermost.place];
}

inline sim::source_place source_of(const place& where) {
  if (!where.file.empty()) return {std::string(where.file), where.line};
  return {.description = "line " + std::to_string(where.ptx_line) + " of the PTX; nvcc -lineinfo gives source lines"};
}

inline std::array<std::size_t, 3> widened(const sides& narrow) noexcept { return {narrow[0], narrow[1], narrow[2]}; }

/// `thread` is counted within the warp's block.
inline sim::finding_step step_of(std::string action, const warp& running, u32 thread, const place& where) {
  const launch& whole = running.host->running;
  return {std::move(action), whole.code.name, source_of(where), widened(running.home->index),
          widened(whole.block.coordinates(thread))};
}

inline u32 first_thread(const warp& running, lane_mask lanes) noexcept {
  return (running.index * warp_lanes) + first_lane(lanes);
}

/// Counts a finding for each lane. The first time, describe(finding&) fills it in, before the lanes' step is added.
template <class Describe>
[[gnu::noinline]] void note_finding(finding_kind kind, warp& running, lane_mask lanes, const place& where,
                                    const char* action, Describe describe) {
  const auto [entry, is_new] = running.host->findings.try_emplace({&where, kind}, finding{.kind = kind, .count = 0});
  finding& found = entry->second;
  found.count += count_lanes(lanes);
  if (!is_new) return;
  describe(found);
  found.steps.push_back(step_of(action, running, first_thread(running, lanes), where));
}

}  // namespace curail::tools::emulate
