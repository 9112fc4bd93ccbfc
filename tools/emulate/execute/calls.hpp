// Entering and leaving functions.
#pragma once

#include <algorithm>
#include <cstring>

#include "emulate/execute/paths.hpp"
#include "emulate/state/memory.hpp"

namespace curail::tools::emulate {

inline bool is_recursive(const function& callee, const frame* caller) noexcept {
  while (caller != nullptr && caller->code != &callee) caller = caller->caller;
  return caller != nullptr;
}

/// Their registers lie evenly spaced, in this order.
inline std::vector<frame*> make_frames(worker& host, const function& code, std::size_t count) {
  const std::size_t rows = ((code.register_bytes / sizeof(row<u32>)) + 1) | 1;  // Odd, to spread over the cache.
  const std::span file = host.register_files.emplace_back(count * rows);
  std::vector<frame*> made;
  for (std::size_t index = 0; index < count; ++index) {
    made.push_back(&host.frames.emplace_back(frame{&code, file.subspan(index * rows, rows)}));
    made.back()->registers[0][fixed_slot::always] = all_lanes;
  }
  return made;
}

/// `from` has no instruction and no frame for a kernel's entry.
inline path open_frame(warp& running, frame& opened, const path& from) {
  const function& callee = *opened.code;
  static const frame outside;
  const frame& caller = from.in != nullptr ? *from.in : outside;
  opened.caller = from.in;
  opened.call = from.at;
  opened.lanes = from.lanes;
  opened.depth = caller.depth + 1;
  opened.stack_begin = (caller.stack_end + callee.stack_alignment - 1) & -callee.stack_alignment;
  opened.counted_bytes = caller.counted_bytes;
  // Only recursion is charged: a GPU's frame holds at least the locals, or else the return address.
  const u32 counted = is_recursive(callee, from.in) ? std::max(callee.local_bytes, 8U) : 0;
  grow_stack(running, opened, opened.stack_begin, callee.stack_bytes, counted, first_lane(from.lanes));
  if (observer* const watcher = running.home->watcher.get(); watcher != nullptr && callee.stack_bytes != 0) {
    watcher->renew_stack(running, from.lanes, {opened.stack_begin, callee.stack_bytes}, false);
    for (const parameter& each :
         std::span(callee.parameters).first(from.in != nullptr ? callee.parameters.size() : 0)) {
      watcher->renew_stack(running, from.lanes, {opened.stack_begin + each.offset, each.bytes}, true);
    }
  }
  running.enter(opened);
  if (callee.reads_stack_pointer) running.fill(fixed_slot::stack_pointer, opened.stack_begin, all_lanes);
  return {callee.code.data(), &opened, from.lanes};
}

inline path open_frame(warp& running, const function& callee, const path& from) {
  std::vector<frame*>& spare = running.host->spare_frames[callee.index];
  if (spare.empty()) spare = make_frames(*running.host, callee, 1);
  frame& opened = *spare.back();
  spare.pop_back();
  return open_frame(running, opened, from);
}

inline void pass(warp& running, lane_mask lanes, const frame& from, const std::vector<parameter>& sources,
                 const frame& to, const std::vector<parameter>& targets) noexcept {
  for (std::size_t index = 0; index < std::min(sources.size(), targets.size()); ++index) {
    const u32 source = from.stack_begin + sources[index].offset, target = to.stack_begin + targets[index].offset;
    const u32 bytes = std::min(sources[index].bytes, targets[index].bytes);
    for (const unsigned lane : lanes_in(lanes))
      std::memcpy(running.stack_of(lane) + target, running.stack_of(lane) + source, bytes);
  }
}

/// Returns the first lane's callee. Lanes with another target diverge, and retry the call.
inline const function& indirect_callee(warp& running, path& now) {
  const row<u64>& addresses = running.values<u64>(now.at->operands[0]);
  const u64 address = addresses[first_lane(now.lanes)];
  const auto& known = running.host->running.code.by_address;
  const auto found = known.find(address);
  if (found == known.end()) {
    throw fault{failure::invalid_program_counter, first_lane(now.lanes),
                "a call of " + hexadecimal(address) + ", which is no device function"};
  }
  lane_mask others = 0;
  for (const unsigned lane : lanes_in(now.lanes)) others |= addresses[lane] != address ? lane_bit[lane] : 0;
  if (others != 0) park(running, {now.at, now.in, others});
  now.lanes &= ~others;
  return *found->second;
}

inline void call(warp& running, path now) {
  const auto& site = now.at->details_as<call_site>();
  const function& callee = site.callee != nullptr ? *site.callee : indirect_callee(running, now);
  const path inside = open_frame(running, callee, now);
  pass(running, now.lanes, *now.in, site.arguments, *inside.in, callee.parameters);
  running.paths.push_back(inside);
}

inline void close_frame(warp& running, frame& left, lane_mask lanes) {
  left.lanes &= ~lanes;
  if (left.lanes == 0 && !left.is_reserved) running.host->spare_frames[left.code->index].push_back(&left);
}

inline void return_to_caller(warp& running, const path& now) {
  frame& left = *now.in;
  pass(running, now.lanes, left, left.code->results, *left.caller, left.call->details_as<call_site>().results);
  park(running, {left.call + 1, left.caller, now.lanes});
  close_frame(running, left, now.lanes);
}

/// Exited lanes count as having arrived at every barrier and collective.
inline void end_threads(warp& running, const path& now) {
  for (frame* left = now.in; left != nullptr; left = left->caller) close_frame(running, *left, now.lanes);
  running.alive &= ~now.lanes;
  for (std::size_t index = running.paths.size(); index-- > 0;) {
    if (index >= running.paths.size() || running.paths[index].waits != path::state::at_collective) continue;
    meeting(running, running.paths[index].at->run).release();
  }
}

}  // namespace curail::tools::emulate
