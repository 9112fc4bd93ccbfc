#include "state/memory.hpp"

#include <algorithm>
#include <charconv>
#include <iterator>
#include <utility>

namespace curail::emulator {
namespace {

std::string describe(u64 address, const region& found, warp& running) {
  const auto within = [](s64 offset, u64 bytes, const char* memory) {
    return "at byte " + std::to_string(offset) + " of the " + std::to_string(bytes) + " bytes of " + memory;
  };
  const auto offset = static_cast<s32>(address - found.first);
  switch (window::holding(address)) {
    case window::shared:
      if (found.bytes == 0) return "in the shared memory of no block of this cluster";
      return within(offset - s64{reserved_shared_bytes}, found.bytes - reserved_shared_bytes,
                    "the block's shared memory");
    case window::local: return within(offset, found.bytes, "the thread's stack");
    case window::arguments: return within(offset, found.bytes, "the kernel's arguments, which are read-only");
    default: return running.host->running.memory.describe(address);
  }
}

}  // namespace

std::string hexadecimal(u64 value) {
  char digits[16];
  return "0x" + std::string(digits, std::to_chars(digits, std::end(digits), value, 16).ptr);
}

void refuse(const memory_access& wanted, const region& found, warp& running, unsigned lane) {
  const bool is_misaligned = found.holds(wanted.address) && wanted.address % wanted.alignment != 0;
  throw fault{is_misaligned ? failure::misaligned_address : failure::illegal_address, lane,
              std::string(is_misaligned ? "a misaligned " : "an invalid ") +
                  (wanted.kind == access::read ? "read of " : "write of ") + std::to_string(wanted.bytes) +
                  (wanted.bytes == 1 ? " byte: " : " bytes: ") + hexadecimal(wanted.address) + " is " +
                  describe(wanted.address, found, running)};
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

}  // namespace curail::emulator
