// The state of a running launch, from the grid down to a warp's lanes.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <map>
#include <span>
#include <vector>

#include "emulate/state/observer.hpp"

namespace curail::tools::emulate {

struct sides : std::array<u32, 3> {
  [[nodiscard]] u64 volume() const noexcept { return u64{(*this)[0]} * (*this)[1] * (*this)[2]; }

  /// The coordinates of an index that counts x fastest.
  [[nodiscard]] sides coordinates(u64 index) const noexcept {
    const u64 x = (*this)[0], y = (*this)[1];
    return {{static_cast<u32>(index % x), static_cast<u32>(index / x % y), static_cast<u32>(index / x / y)}};
  }
};

/// A launch's configuration, which is constant while it runs.
struct launch {
  [[nodiscard]] shared_variable dynamic_shared() const {
    const u32 offset = round_up(reserved_shared_bytes + code.static_shared_bytes, code.dynamic_shared_alignment);
    return {"dynamic shared",
            code.has_packed_shared ? offset : shared_layout::address_for(offset, shared_layout::dynamic_part), offset,
            dynamic_shared_bytes};
  }

  [[nodiscard]] lane_mask lanes_of(u32 warp) const noexcept {
    const u64 threads = block.volume() - (u64{warp} * warp_lanes);
    return threads < warp_lanes ? lane_bit[threads] - 1 : all_lanes;
  }

  /// By rising address.
  [[nodiscard]] std::vector<shared_variable> shared_variables() const {
    if (code.has_packed_shared)
      return {{"the block's shared memory", 0, 0, dynamic_shared().offset + dynamic_shared_bytes}};
    std::vector<shared_variable> all{{"the part that CUDA reserves", 0, 0, reserved_shared_bytes}, dynamic_shared()};
    all.insert(all.end(), code.static_shared.begin(), code.static_shared.end());
    return all;
  }

  const kernel& code;
  device_memory& memory;
  std::span<const std::byte> arguments;
  sides grid, block, cluster;
  u32 dynamic_shared_bytes = 0;
  bool has_clusters = false;
  bool is_cooperative = false;
  u64 grid_id = 0;
  u64 grid_barrier = 0;  ///< The global memory with which cooperative groups synchronise a grid.
  u32 multiprocessors = 1;
  u32 stack_limit = 1024;  ///< For recursion and alloca. CUDA makes room for what it can foresee.
  bool may_run_in_lockstep = false;
  observer_source* observers = nullptr;  ///< Required if the kernel was decoded for observers.
};

/// One call of a function, by some of a warp's lanes.
struct frame {
  const function* code = nullptr;
  std::span<row<u32>> registers{};
  bool is_reserved = false;  ///< It belongs to one warp, and is never spare.
  frame* caller = nullptr;
  const instruction* call = nullptr;
  lane_mask lanes = 0;  ///< The lanes that have not returned.
  u32 depth = 0;
  u32 stack_begin = 0;
  u32 stack_end = 0;
  u32 counted_bytes = 0;  ///< Charged to the stack limit, callers included.
};

/// What one host thread keeps between the blocks that it runs.
struct worker {
  region& hint_for(const instruction& access) noexcept {
    return hints[reinterpret_cast<std::uintptr_t>(&access) / sizeof(instruction) % hints.size()];
  }

  /// The region is empty if the address is in no allocation.
  const region& global_region(const instruction& access, u64 address) {
    region& hint = hint_for(access);
    if (!hint.holds(address)) hint = look_up(address);
    return hint;
  }

  region look_up(u64 address);

  const launch& running;
  std::array<region, 64> hints{};  ///< Last region used, hashed by instruction.
  std::map<u64, device_memory::held_region> known{};
  std::vector<std::array<row<u32>, 3>> thread_indices{};  ///< By warp and axis.
  std::deque<frame> frames{};
  std::vector<std::vector<row<u32>>> register_files{};
  std::vector<std::vector<frame*>> spare_frames{};                      ///< By function.
  std::map<std::pair<const place*, finding_kind>, finding> findings{};  ///< Those that do not stop the kernel.
  std::vector<std::byte> spare{};                                       ///< Absorbs tolerated stray accesses.
  u64 clock_reads = 0;
};

/// Converged lanes: at the same instruction of the same frame.
struct path {
  enum class state : u8 { ready, yielded, at_collective, at_barrier, at_cluster_barrier };

  const instruction* at;
  frame* in;
  lane_mask lanes;
  state waits = state::ready;
};

/// The threads at a barrier, and those of them whose predicate is true.
struct tally {
  u32 threads = 0;
  u32 votes = 0;
};

struct block;

struct warp {
  template <class T>
  [[nodiscard]] T& at(slot where) const noexcept {
    return *reinterpret_cast<T*>(banks[where & bank::mask] + (where & ~bank::mask));
  }

  template <class T>
  [[nodiscard]] row<T>& values(slot where) const noexcept {
    return at<row<T>>(where);
  }

  [[nodiscard]] lane_mask predicate(slot where) const noexcept { return at<lane_mask>(where); }

  /// The lanes whose guard lets them run the instruction.
  [[nodiscard]] lane_mask guard_of(const instruction& step) const noexcept {
    return *reinterpret_cast<const lane_mask*>(banks[bank::registers] + step.guard) ^
           static_cast<lane_mask>(s32{step.guard_flip});
  }

  void set_predicate(slot where, lane_mask value, lane_mask lanes) const noexcept {
    at<lane_mask>(where) = (predicate(where) & ~lanes) | (value & lanes);
  }

  /// Masked write of a row. value(lane) is called for inactive lanes too, and may read that lane of any row.
  template <class T, class Value>
  void compute(slot where, lane_mask lanes, Value value) const noexcept {
    T* const to = values<T>(where).data();
    if (lanes == all_lanes) {
#pragma omp simd
      for (unsigned lane = 0; lane < warp_lanes; ++lane) to[lane] = value(lane);
      return;
    }
#pragma omp simd
    for (unsigned lane = 0; lane < warp_lanes; ++lane) {
      const T chosen = (lanes & lane_bits<T>[lane]) != 0 ? ~T{0} : 0;
      to[lane] = (to[lane] & ~chosen) | (value(lane) & chosen);
    }
  }

  template <class T>
  void set(slot where, const row<T>& value, lane_mask lanes) const noexcept {
    compute<T>(where, lanes, [from = value.data()](unsigned lane) { return from[lane]; });
  }

  template <class T>
  void fill(slot where, T value, lane_mask lanes) const noexcept {
    compute<T>(where, lanes, [value](unsigned /*lane*/) { return value; });
  }

  void enter(frame& call) noexcept {
    current = &call;
    banks[bank::registers] = reinterpret_cast<std::byte*>(call.registers.data());
    banks[bank::constants] = reinterpret_cast<std::byte*>(const_cast<row<u32>*>(call.code->constants.data()));
  }

  [[nodiscard]] std::byte* stack_of(unsigned lane) noexcept {
    return stacks.data() + (std::size_t{lane} * stack_bytes);
  }

  /// Hashes a value that another thread may change. A loop with the same hash twice in a row is spinning.
  void note_poll(u64 seen) noexcept { polled = (polled * 0x9E3779B97F4A7C15) + (seen * 2) + 1; }

  std::array<std::byte*, 4> banks{};
  frame* current = nullptr;
  block* home = nullptr;
  worker* host = nullptr;
  u32 index = 0;
  lane_mask alive = 0;
  std::vector<path> paths;  ///< All but the one that is running.

  std::vector<std::byte> stacks;
  u32 stack_bytes = 0;

  const void* exchanged = nullptr;  ///< During a collective: the row or predicate that its lanes exchange.
  tally released;                   ///< The last barrier's counts, for bar.red.
  s32 barrier = -1;                 ///< The barrier that it waits at, or -1.
  lane_mask at_cluster_barrier = 0;

  u64 polled = 0;
  u64 polled_before = 0;
  u32 turns = 0;
};

/// The program's barriers, and then one for each warpgroup.
inline constexpr u32 named_barrier_count = 16, barriers_in_block = named_barrier_count + 8;

struct barrier_state {
  u32 warps = 0;
  u32 waiting_warps = 0;
  u32 expected_threads = 0;  ///< 0 for the whole block.
  tally arrived;
  const instruction* first = nullptr;  ///< The first __syncthreads() reached in this phase.
  const place* first_place = nullptr;
  u32 first_thread = 0;
};

/// A bulk copy, whose bytes move only once something has waited for it.
struct late_copy {
  struct part {
    std::byte* to;
    const std::byte* from;
    u64 bytes;
  };

  std::vector<part> parts{};
  const void* barrier = nullptr;  ///< The mbarrier that it completes on. If null, it belongs to its thread's group.
  u32 thread = 0;
  u64 commits = 0;  ///< How many groups its thread has committed since.
};

struct block {
  template <class Test>
  void finish_copies(Test is_due) {
    std::erase_if(late_copies, [&](const late_copy& copy) {
      if (!is_due(copy)) return false;
      for (const late_copy::part& each : copy.parts) std::memmove(each.to, each.from, each.bytes);
      return true;
    });
  }

  /// The variable at or near an address, whose rank is ignored.
  [[nodiscard]] const region& shared_region(u32 address) const noexcept {
    return shared_slots[std::min<std::size_t>((address & shared_offset_mask) / shared_layout::slot_bytes,
                                              shared_slots.size() - 1)];
  }

  block_rows rows;
  sides index;
  u32 rank = 0;
  u64 number = 0;  ///< Blocks are dealt to the multiprocessors in this order.
  std::span<block> cluster;
  std::vector<std::byte> shared;
  std::vector<region> shared_slots;
  std::unique_ptr<observer> watcher;
  std::vector<warp> warps;
  u32 live_warps = 0;
  std::array<barrier_state, barriers_in_block> barriers;
  std::vector<late_copy> late_copies;
};

}  // namespace curail::tools::emulate
