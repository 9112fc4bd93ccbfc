#include "emulate/state/memory.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "check/shadow.hpp"
#include "emulate/state/places.hpp"

namespace curail::tools::emulate {
namespace {

/// The message completes "the address is ...".
finding explain(u64 address, const region& found, warp& running) {
  const auto within = [&](const std::string& memory) {
    return finding{.kind = finding_kind::invalid_access,
                   .message = "at byte " + std::to_string(static_cast<s32>(address - found.first)) + " of the " +
                              counted(found.bytes, "byte") + " of " + memory,
                   .memory = memory};
  };
  const launch& whole = running.host->running;
  switch (window::holding(address)) {
    case window::shared:
      for (const shared_variable& each : whole.shared_variables()) {
        if (found.first == 0 || each.address != (found.first & shared_offset_mask)) continue;
        finding made = within(each.name);
        made.message = "in shared memory, " + made.message;
        return made;
      }
      return {finding_kind::invalid_access, "in no shared variable of this block or its cluster"};
    case window::local: return within("the thread's stack");
    case window::arguments: return within("the kernel's arguments, which are read-only");
    default: return whole.memory.explain(address);
  }
}

}  // namespace

std::byte* divert(const instruction& by, warp& running, unsigned lane, const memory_access& wanted,
                  const region& found) {
  constexpr u64 largest = 256 << 10;  // Enough for a bulk copy of all shared memory.
  const bool is_misaligned = wanted.address % wanted.alignment != 0, begins_inside = found.holds(wanted.address);
  finding cause = explain(wanted.address, found, running);
  if (is_misaligned && begins_inside) cause.kind = finding_kind::misaligned;
  const std::string what = std::string(cause.kind == finding_kind::misaligned ? "a misaligned " : "an invalid ") +
                           (wanted.kind == access::read ? "read of " : "write of ") + counted(wanted.bytes, "byte") +
                           ": " + hexadecimal(wanted.address) + " is " + cause.message;
  const place& where = place_of(by, *running.current);
  finding located = cause;
  located.steps.push_back(step_of({}, running, first_thread(running, lane_bit[lane]), where));
  if (is_misaligned || cause.memory.empty() || wanted.bytes > largest ||
      !running.host->running.memory.tolerates(located))
    throw fault{cause.kind == finding_kind::misaligned ? failure::misaligned_address : failure::illegal_address, lane,
                what, cause};
  cause.message = what;
  note_finding(cause.kind, running, lane_bit[lane], where, "made the access", [&](finding& made) { made = cause; });

  // A vector that runs past the end keeps its first elements. All writable storage has room for the rest.
  if (const u64 offset = wanted.address - found.first; begins_inside && found.is_writable && wanted.bytes <= 16) {
    if (wanted.kind == access::write && found.watched != nullptr && found.watched->written != nullptr)
      std::fill(found.watched->written + offset, found.watched->written + found.bytes, 1);
    return found.storage + offset + (std::size_t{lane} * found.lane_stride);
  }
  std::vector<std::byte>& spare = running.host->spare;
  spare.resize(largest);
  std::fill_n(spare.begin(), wanted.bytes, std::byte{0});  // As an index, zero leads to no further finding.
  return spare.data();
}

void grow_stack(warp& running, frame& call, u32 first, u64 bytes, u64 counted, unsigned lane) {
  constexpr u64 most_bytes = 16 << 20;  // Far more than any that a GPU allows, even with the parameters.
  const u32 limit = running.host->running.stack_limit;
  if (counted > limit || call.counted_bytes + counted > limit || first + bytes > most_bytes) {
    throw fault{failure::illegal_address, lane,
                "a stack overflow: the limit is " + std::to_string(limit) + " bytes, and cudaLimitStackSize raises it"};
  }
  call.counted_bytes += static_cast<u32>(counted);
  call.stack_end = first + static_cast<u32>(bytes);
  if (call.stack_end <= running.stack_bytes) return;
  // An odd number of cache lines, so that the lanes' stacks do not compete for the same ones.
  const u32 stride = round_up(std::max(call.stack_end, 2 * running.stack_bytes), 128U) + 64;
  std::vector<std::byte> grown(std::size_t{stride} * warp_lanes, unwritten);
  for (unsigned each = 0; each < warp_lanes; ++each) {
    std::copy_n(running.stack_of(each), running.stack_bytes, grown.data() + (std::size_t{each} * stride));
  }
  running.stacks = std::move(grown);
  running.stack_bytes = stride;
}

region worker::look_up(u64 address) {
  const auto above = known.upper_bound(address);
  if (above != known.begin() && std::prev(above)->second.where.holds(address)) return std::prev(above)->second.where;
  device_memory::held_region found = running.memory.find(address);
  const region where = found.where;
  if (where.bytes != 0) known[where.first] = std::move(found);
  return where;
}

}  // namespace curail::tools::emulate
