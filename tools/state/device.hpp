// What a running kernel sees of the device: addresses, and the ways in which it can fail.
#pragma once

#include <cstddef>
#include <curail/sim/detect/events.hpp>
#include <curail/sim/detect/finding.hpp>
#include <memory>
#include <string>

#include "state/lanes.hpp"

namespace curail::emulator {

namespace detect = sim::detail::detect;
using sim::finding, sim::finding_kind;

/// Generic addresses of what is not global memory. Each window spans 4 GiB, where no host allocation can be.
namespace window {
inline constexpr u64 shared = 0x8001'0000'0000;
inline constexpr u64 local = 0x8002'0000'0000;
inline constexpr u64 arguments = 0x8003'0000'0000;
inline constexpr u64 functions = 0x8004'0000'0000;

constexpr u64 holding(u64 address) noexcept { return address >> 32 << 32; }
}  // namespace window

/// Above this bit, a shared address holds its block's rank in the cluster.
inline constexpr unsigned rank_shift = 24;
inline constexpr u32 shared_offset_mask = (u32{1} << rank_shift) - 1;

/// As on an H100, a block's variables follow a part that cooperative groups use.
inline constexpr u32 reserved_shared_bytes = 1024;

/// Shared variables are stored as a GPU packs them, but their addresses lie apart, so that an overrun meets no other.
namespace shared_layout {
inline constexpr u32 slot_bytes = 32 << 10;  ///< No two variables have addresses in one slot.
inline constexpr u32 margin = 8 << 10;       ///< On each side of a variable.
inline constexpr u32 dynamic_part = slot_bytes, static_part = 10 * slot_bytes;

/// The first that will do from `taken` on. It keeps the bank and the alignment that `offset` has.
constexpr u32 address_for(u32 offset, u32 taken) noexcept {
  return round_up(taken, slot_bytes) + margin + (offset % margin);
}
}  // namespace shared_layout

/// Fills shared memory at a block's start, as the runtime model fills an allocation.
inline constexpr std::byte unwritten{0xFE};

/// Memory that a kernel may use.
struct region {
  [[nodiscard]] bool holds(u64 address) const noexcept { return address - first < bytes; }

  u64 first = 0;
  u64 bytes = 0;
  std::byte* storage = nullptr;
  u32 lane_stride = 0;  ///< Each lane has a copy of its own, this far from the last.
  bool is_writable = true;
  detect::watched_memory* watched = nullptr;  ///< Null unless there are observers.
};

/// The numbers are those of the status that CUDA gives.
enum class failure : int {
  none = 0,
  unsupported = -1,
  timeout = -2,
  abandoned = -3,  ///< The program has ended.
  trap = -4,       ///< A launch failure that the kernel asked for.
  illegal_address = 700,
  assertion = 710,
  illegal_instruction = 715,
  misaligned_address = 716,
  invalid_address_space = 717,
  invalid_program_counter = 718,
  launch_failure = 719,
};

/// Thrown by an instruction. The scheduler adds the kernel, the thread and the line.
struct fault {
  failure kind;
  unsigned lane;
  std::string what;
  finding details{};  ///< Its kind, and what is known of the memory.
};

/// The rest of the device. Any thread may call it.
class device_memory {
 public:
  /// A region that lasts while its keeper does.
  struct held_region {
    region where;
    std::shared_ptr<const void> keeper;
  };

  /// Has no bytes if a kernel may not use this address.
  virtual held_region find(u64 address) = 0;

  /// Why an access there has failed. The message completes "the address is ...".
  virtual finding explain(u64 address) = 0;

  /// Whether a kernel goes on past this access beside known memory, as it would on a GPU.
  virtual bool tolerates(const finding& stray) = 0;

  /// A kernel's malloc, which gives 0 once the heap is full.
  virtual u64 allocate(u64 bytes) = 0;

  /// A kernel's free. Whether malloc gave this address.
  virtual bool release(u64 address) = 0;

  /// Whether a graph has that condition.
  virtual bool set_condition(u64 handle, u32 value) = 0;

 protected:
  ~device_memory() = default;
};

}  // namespace curail::emulator
