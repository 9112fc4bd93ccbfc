// Runs one warp, with independent thread scheduling: each diverged path makes progress whatever the others wait for.
#include <utility>

#include "emulate/execute/barriers.hpp"
#include "emulate/execute/calls.hpp"
#include "emulate/execute/cluster.hpp"
#include "emulate/execute/reports.hpp"

namespace curail::tools::emulate {
namespace {

/// In backward jumps. A warp is preempted every `time_slice`. Every `patience`, its running path also yields to its
/// other paths, in case of a spin loop that was not detected.
constexpr u32 time_slice = 1 << 12, patience = 1 << 16;

/// Whether the loop is spinning: its last two iterations polled the same values.
bool is_waiting(warp& running) noexcept {
  if (running.polled == 0) return false;
  const u64 seen = std::exchange(running.polled, 0);
  return std::exchange(running.polled_before, seen) == seen;
}

/// Returns false if the warp's time is up.
bool jump(warp& running, path& now, s64 distance) noexcept {
  now.at += distance;
  if (distance > 0) return true;
  if (++running.turns % patience == 0 || is_waiting(running)) now.waits = path::state::yielded;
  return running.turns % time_slice != 0;
}

s64 table_distance(warp& running, path& now) {
  const auto& distances = now.at->details_as<std::vector<s64>>();
  const row<u32>& indices = running.values<u32>(now.at->operands[0]);
  const u32 index = indices[first_lane(now.lanes)];
  if (index >= distances.size())
    throw fault{failure::invalid_program_counter, first_lane(now.lanes), "a jump past its table"};
  lane_mask others = 0;
  for (const unsigned lane : lanes_in(now.lanes)) others |= indices[lane] != index ? lane_bit[lane] : 0;
  if (others != 0) park(running, {now.at, now.in, others});
  now.lanes &= ~others;
  return distances[index];
}

bool has_all_members(const warp& running, const path& now) noexcept {
  if (now.lanes == running.alive) return true;
  lane_mask members = 0;
  for (const unsigned lane : lanes_in(now.lanes)) members |= running.values<u32>(now.at->operands[2])[lane];
  return (members & running.alive & ~now.lanes) == 0;
}

void check_own_lanes(warp& running, const path& now) {
  const row<u32>& members = running.values<u32>(now.at->operands[2]);
  lane_mask left_out = 0;
  for (unsigned lane = 0; lane < warp_lanes; ++lane) left_out |= ~members[lane] & lane_bit[lane];
  left_out &= now.lanes;
  if (left_out == 0) return;
  note_finding(finding_kind::warp_mask, running, left_out, place_of(*now.at, *now.in), "made the call",
               [&](finding& found) {
                 found.message = "a warp operation whose mask, " + hexadecimal(members[first_lane(left_out)]) +
                                 ", leaves out lane " + std::to_string(first_lane(left_out)) + ", which calls it";
                 found.advice = "Name every calling lane in the mask, or branch on the condition that made the mask.";
               });
}

void meet(warp& running, path& now) {
  const instruction& step = *now.at;
  if (has_all_members(running, now)) {
    run_collective(running, now);
    ++now.at;
  } else {
    check_own_lanes(running, now);
    park(running, {now.at, now.in, std::exchange(now.lanes, 0), path::state::at_collective});
    meeting(running, step.run).release();
  }
}

/// Runs a control instruction. `now` keeps the lanes that are not parked. Returns false if the time slice is over.
bool direct(warp& running, path& now) {
  switch (now.at->kind) {
    case flow::jump: return jump(running, now, static_cast<s64>(now.at->immediate));
    case flow::table_jump: return jump(running, now, table_distance(running, now));
    case flow::collective: meet(running, now); return true;
    case flow::barrier:
    case flow::barrier_arrive:
      if (now.lanes != running.alive && running.home->watcher != nullptr)
        running.home->watcher->part_at_barrier(running, now);
      now.waits = path::state::at_barrier;
      return true;
    case flow::call:
      call(running, now);
      now.lanes = 0;
      return true;
    case flow::leave:
    case flow::exit:
      if (now.at->kind == flow::leave && now.in->caller != nullptr) {
        return_to_caller(running, now);
      } else {
        end_threads(running, now);
      }
      now.lanes = 0;
      return true;
    case flow::sleep: now.waits = path::state::yielded; break;
    case flow::cluster_arrive: running.at_cluster_barrier |= now.lanes; break;
    case flow::cluster_wait:
      if ((now.lanes & running.at_cluster_barrier) != 0) now.waits = path::state::at_cluster_barrier;
      break;
    case flow::next: break;
  }
  ++now.at;
  return true;
}

/// Runs a path until it blocks or, in a diverged warp, passes a control instruction. False if the slice is over.
bool run_path(warp& running, path now) {
  running.enter(*now.in);
  const auto guarded = [&](const instruction& step) { return now.lanes & running.guard_of(step); };
  bool has_time = true;
  try {
    do {
      for (; now.at->kind == flow::next; ++now.at) {
        if (const lane_mask chosen = guarded(*now.at); chosen != 0) now.at->run(*now.at, running, chosen);
      }
      const lane_mask chosen = guarded(*now.at);
      if (chosen == 0) {
        ++now.at;
        continue;
      }
      if (chosen != now.lanes) park(running, {now.at + 1, now.in, std::exchange(now.lanes, chosen) & ~chosen});
      has_time = direct(running, now);
    } while (has_time && now.lanes == running.alive && now.lanes != 0 && now.waits == path::state::ready);
  } catch (const fault& what) {
    throw located(what, running, now);
  }
  if (now.lanes != 0) park(running, now);
  return has_time;
}

}  // namespace

void run_collective(warp& running, const path& all) {
  check_own_lanes(running, all);
  running.exchanged = &running.at<std::byte>(all.at->operands[1]);
  all.at->run(*all.at, running, all.lanes);
}

[[gnu::flatten]] turn run_warp(warp& running) {
  bool has_run = false;
  for (path next{}; (next = take_next(running)).lanes != 0; has_run = true) {
    if (run_path(running, next)) {
      if (running.paths.size() != 1 || running.paths[0].waits != path::state::at_barrier) continue;
      arrive_if_whole(running);  // By far the most common way to end a turn.
      return advanced;
    }
    // Lanes that have just yielded stay out until the others have had a turn.
    if (running.turns % patience == 0) return spinning;
    wake(running, path::state::yielded);
    return preempted;
  }
  if (wake(running, path::state::yielded)) return spinning;
  running.alive == 0 ? retire_warp(*running.home) : arrive_if_whole(running);
  return has_run ? advanced : 0;
}

}  // namespace curail::tools::emulate
