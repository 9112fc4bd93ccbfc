// The barriers of a block, which count warps, and the barrier of a cluster.
#pragma once

#include <algorithm>

#include "emulate/execute/paths.hpp"
#include "emulate/state/places.hpp"

namespace curail::tools::emulate {

inline void pass_barrier(warp& waiting) {
  waiting.barrier = -1;
  for (path& each : waiting.paths) {
    if (each.at->run != nullptr) {
      waiting.enter(*each.in);
      each.at->run(*each.at, waiting, each.lanes);
    }
    ++each.at;
    each.waits = path::state::ready;
  }
}

inline void release_if_complete(block& home, std::size_t number) {
  barrier_state& barrier = home.barriers[number];
  const bool has_all = barrier.waiting_warps == home.live_warps;
  if (!has_all && (barrier.expected_threads == 0 || barrier.warps * warp_lanes < barrier.expected_threads)) return;
  if (home.watcher != nullptr) home.watcher->complete(static_cast<u32>(number), has_all);
  for (warp& each : home.warps) {
    if (each.barrier != static_cast<s32>(number)) continue;
    each.released = barrier.arrived;
    pass_barrier(each);
  }
  barrier = {};
}

/// Reports a divergent __syncthreads(). A GPU matches any one with any other, so the threads go on, out of step.
inline void check_agreement(warp& running, barrier_state& barrier, const path& lanes) {
  if (lanes.at->count == 0 || lanes.at == barrier.first) return;
  const place& where = place_of(*lanes.at, *lanes.in);
  if (barrier.first == nullptr) {
    barrier.first = lanes.at;
    barrier.first_place = &where;
    barrier.first_thread = first_thread(running, lanes.lanes);
    return;
  }
  note_finding(finding_kind::barrier, running, lanes.lanes, where, "waited at this one instead", [&](finding& found) {
    found.message = "a barrier that not all threads of the block reach";
    found.steps.push_back(step_of("waited at this barrier", running, barrier.first_thread, *barrier.first_place));
    found.advice = "Move the barrier out of the branch or loop, or give all threads the same condition.";
  });
}

/// The warp arrives if all its live lanes wait at the same barrier.
inline void arrive_if_whole(warp& running) {
  u32 number = 0, threads = 0, votes = 0;
  for (const path& each : running.paths) {
    if (each.waits != path::state::at_barrier) return;
    running.enter(*each.in);
    const u32 own = running.values<u32>(each.at->operands[1])[first_lane(each.lanes)] % barriers_in_block;
    if (&each != running.paths.data() && own != number) return;
    number = own;
    threads = running.values<u32>(each.at->operands[2])[first_lane(each.lanes)];
    if (each.at->run != nullptr) votes += count_lanes(running.predicate(each.at->operands[3]) & each.lanes);
  }
  barrier_state& barrier = running.home->barriers[number];
  const instruction& step = *running.paths.front().at;
  for (const path& each : running.paths) check_agreement(running, barrier, each);
  if (observer* const watcher = running.home->watcher.get())
    watcher->arrive(running, number, threads == 0 && step.kind == flow::barrier);
  ++barrier.warps;
  barrier.expected_threads = threads;
  if (step.run != nullptr)
    barrier.arrived = {barrier.arrived.threads + count_lanes(running.alive), barrier.arrived.votes + votes};
  if (step.kind == flow::barrier) {
    ++barrier.waiting_warps;
    running.barrier = static_cast<s32>(number);
  } else {
    pass_barrier(running);
  }
  release_if_complete(*running.home, number);
}

inline void retire_warp(block& home) {
  --home.live_warps;
  for (std::size_t number = 0; home.live_warps != 0 && number < home.barriers.size(); ++number) {
    if (home.barriers[number].waiting_warps != 0) release_if_complete(home, number);
  }
}

/// Releases the barrier if every live thread has arrived, and returns whether it did.
inline bool release_cluster_barrier(std::span<block> cluster) noexcept {
  const auto has_arrived = [](const warp& each) { return (each.alive & ~each.at_cluster_barrier) == 0; };
  if (!std::ranges::all_of(cluster, [&](const block& each) { return std::ranges::all_of(each.warps, has_arrived); }))
    return false;
  if (cluster[0].watcher != nullptr) cluster[0].watcher->cluster_barrier();
  for (block& member : cluster) {
    for (warp& each : member.warps) {
      each.at_cluster_barrier = 0;
      wake(each, path::state::at_cluster_barrier);
    }
  }
  return true;
}

}  // namespace curail::tools::emulate
