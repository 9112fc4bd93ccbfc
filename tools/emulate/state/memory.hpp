// Address translation and bounds checks for a kernel's accesses.
#pragma once

#include <cstddef>

#include "emulate/state/warp.hpp"
#include "report/findings.hpp"

namespace curail::tools::emulate {

enum class access : u8 { read, write };

inline region local_region(warp& running) noexcept {
  return {window::local, running.current->stack_end, running.stacks.data(), running.stack_bytes};
}

/// The region in which a generic address lies, if there is one.
inline region region_at(const instruction& by, warp& running, u64 address) {
  if (address < window::shared) return running.host->global_region(by, address);
  switch (window::holding(address)) {
    case window::local: return local_region(running);
    case window::shared: {
      const u32 rank = static_cast<u32>(address) >> rank_shift;
      return rank < running.home->cluster.size() ? running.home->cluster[rank].shared_region(static_cast<u32>(address))
                                                 : region{};
    }
    case window::arguments: {
      const std::span<const std::byte> arguments = running.host->running.arguments;
      return {window::arguments, arguments.size(), const_cast<std::byte*>(arguments.data()), 0, false};
    }
    default: return running.host->global_region(by, address);
  }
}

struct memory_access {
  u64 address;  ///< Generic.
  u64 bytes;
  access kind;
  u64 alignment = bytes;
};

/// Slow path for an invalid access. Throws a fault, or notes a finding and returns storage to use instead.
std::byte* divert(const instruction& by, warp& running, unsigned lane, const memory_access& wanted,
                  const region& found);

/// Translates an access to a host pointer. `found` caches the previous lane's region.
[[gnu::always_inline]] inline std::byte* locate(const instruction& by, warp& running, unsigned lane,
                                                const memory_access& wanted, region& found) {
  if (!found.holds(wanted.address)) found = region_at(by, running, wanted.address);
  const u64 offset = wanted.address - found.first;
  if (offset >= found.bytes || wanted.bytes > found.bytes - offset || (wanted.address & (wanted.alignment - 1)) != 0 ||
      (wanted.kind == access::write && !found.is_writable)) {
    [[unlikely]] return divert(by, running, lane, wanted, found);
  }
  return found.storage + offset + (std::size_t{lane} * found.lane_stride);
}

inline std::byte* locate(const instruction& by, warp& running, unsigned lane, const memory_access& wanted) {
  region found;
  return locate(by, running, lane, wanted, found);
}

/// Ends the frame's stack at `first + bytes`, and charges `counted` to the stack limit. Throws a fault on overflow.
void grow_stack(warp& running, frame& call, u32 first, u64 bytes, u64 counted, unsigned lane);

}  // namespace curail::tools::emulate
