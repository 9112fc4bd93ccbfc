// What a running kernel sees of the device: addresses, and the ways in which it can fail.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "check/events.hpp"
#include "emulate/state/lanes.hpp"
#include "report/findings.hpp"

namespace curail::tools::emulate {

/// The generic address windows of the other state spaces. Each spans 4 GiB, where no host allocation can be.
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

/// As on an H100, shared memory starts with a reserved part, which cooperative groups use.
inline constexpr u32 reserved_shared_bytes = 1024;

/// Shared variables are stored packed, as on a GPU, but their addresses have red zones that catch overruns.
namespace shared_layout {
inline constexpr u32 slot_bytes = 32 << 10;  ///< No two variables have addresses in one slot.
inline constexpr u32 margin = 8 << 10;       ///< On each side of a variable.
inline constexpr u32 dynamic_part = slot_bytes, static_part = 10 * slot_bytes;

/// An address in the first free slot from `taken` on, with the same bank and alignment as `offset`.
constexpr u32 address_for(u32 offset, u32 taken) noexcept {
  return round_up(taken, slot_bytes) + margin + (offset % margin);
}
}  // namespace shared_layout

/// The fill byte of new shared memory and stacks, as of the device's allocations.
inline constexpr std::byte unwritten{0xFE};

/// Memory that a kernel may use.
struct region {
  [[nodiscard]] bool holds(u64 address) const noexcept { return address - first < bytes; }

  u64 first = 0;
  u64 bytes = 0;
  std::byte* storage = nullptr;
  u32 lane_stride = 0;  ///< Each lane has a copy of its own, this far from the last.
  bool is_writable = true;
  check::watched_memory* watched = nullptr;  ///< Null unless there are observers.
};

/// Positive values are CUDA's error codes.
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

/// A kernel's interface to global memory, the heap and graph conditions. Thread-safe.
class device_memory {
 public:
  /// A region that lasts while its keeper does.
  struct held_region {
    region where;
    std::shared_ptr<const void> keeper;
  };

  /// The region at this address, which is empty if the kernel may not use it.
  virtual held_region find(u64 address) = 0;

  /// Why an access there has failed. The message completes "the address is ...".
  virtual finding explain(u64 address) = 0;

  /// Whether the kernel continues after this out-of-bounds access near known memory, as it would on a GPU.
  virtual bool tolerates(const finding& stray) = 0;

  /// A kernel's malloc, which gives 0 once the heap is full.
  virtual u64 allocate(u64 bytes) = 0;

  /// A kernel's free. Returns false unless the address is a live result of allocate().
  virtual bool release(u64 address) = 0;

  /// cudaGraphSetConditional. Returns false for an unknown handle.
  virtual bool set_condition(u64 handle, u32 value) = 0;

 protected:
  ~device_memory() = default;
};

}  // namespace curail::tools::emulate
