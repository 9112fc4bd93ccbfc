// Judges each access of a kernel: is it inside its memory, was the memory written, and is it ordered after the accesses
// that it conflicts with?
#pragma once

#include <algorithm>
#include <cstdint>
#include <curail/sim/racecheck/absent_lanes.hpp>
#include <curail/sim/racecheck/findings.hpp>
#include <curail/sim/racecheck/thread_knowledge.hpp>
#include <memory>
#include <vector>

namespace curail::sim::detail {

/// An access and its bytes.
struct placed_access {
  [[nodiscard]] const unsigned char* data() const noexcept { return memory->at(offset); }

  memory_access access{};
  watched_memory* memory = nullptr;  ///< Null for no access.
  std::size_t offset = 0;
  std::size_t bytes = 0;
};

/// Follows a launch, for tracing.
class access_listener {
 public:
  virtual void begin_block(const block_runner& block) = 0;
  virtual void begin_access(const placed_access& access) = 0;
  virtual void write_done() = 0;  ///< The latest write's value is in memory.
  virtual void end_phase(const block_runner& block, bool last) = 0;

 protected:
  ~access_listener() = default;
};

/// Hooks come before their access, so each is judged a step late, when a write's value can be compared.
class race_detector final : public observer {
 public:
  access_listener* listener = nullptr;

  /// A bad address ends the launch, so that access never happens.
  void access(std::uintptr_t address, std::size_t bytes, std::size_t alignment, memory_access made, bool needs_value) {
    if (bytes == 0 || is_private(address)) return;
    if (made.kind == flavour::is_volatile) count_polls(address, made);
    watched_memory* const memory = state_->memories.find(address);
    if (memory != nullptr && memory->is_ignored && !came_from_host(*memory, address)) return;
    // A struct is copied after both its hooks, so a read does not settle the write before it.
    settle_read();
    if (made.writes) settle_write();

    const thread_knowledge& self = state_->knowledge.current();
    made.thread = self.id;
    made.time = state_->knowledge.order.now();
    stop_if_illegal(made, memory, address, bytes, alignment);
    placed_access placed{made, memory, address - memory->first,
                         (std::min)(bytes, memory->first + memory->bytes - address)};
    if (listener != nullptr) listener->begin_access(placed);
    if (needs_value && state_->unwritten.empty() && is_unwritten(placed)) {
      state_->unwritten = describe_unwritten(made, *memory, placed.offset);
    }
    if (made.kind != flavour::plain) synchronise(placed.access, address, self);

    (made.writes ? state_->write : state_->read) = placed;
    if (made.writes) {
      state_->overwritten.assign(placed.data(), placed.data() + placed.bytes);
      if (memory->written != nullptr) std::fill_n(memory->written + placed.offset, placed.bytes, 1);
    }
  }

  void atomic(const void* address, std::size_t bytes, atomic_kind kind, const void* code) override {
    // The plain read that starts a compare-and-swap loop is only a guess, which the swap verifies.
    placed_access& guess = state_->read;
    if (kind == atomic_kind::compare_exchange && guess.memory != nullptr && guess.data() == address) guess = {};
    access(address_of(address), bytes, bytes, {{}, 0, code, true, flavour::atomic}, kind != atomic_kind::exchange);
  }

  void thread_stops() override {
    std::fill(std::begin(state_->polled), std::end(state_->polled), 0);
    settle_read();
    settle_write();
  }

  unsigned char read_absent_lane(const char* operation, unsigned lane, site where) override {
    return state_->absent_lanes.value_for([&] {
      return here.block->running_thread() + " read lane " + std::to_string(lane) + ", which is absent from its " +
             operation + " (" + where.text() + "), and what the block wrote depends on such an undefined value";
    });
  }

  void end_turn(block_runner& block) override {
    if (const std::string shuffle = state_->absent_lanes.finish(); !shuffle.empty()) {
      block.outcome.note(block.launch, shuffle);
    }
  }

  void fence(bool block_only) override {
    thread_stops();
    state_->knowledge.fence(block_only);
  }

  void barrier(block_runner& block) override {
    state_->knowledge.barrier(block);
    if (listener != nullptr) listener->end_phase(block, false);
  }

  void warp_barrier(block_runner& block, unsigned warp, unsigned lanes) override {
    state_->knowledge.warp_barrier(block, warp, lanes);
  }

  void wide_barrier(std::span<block_runner* const> blocks, bool whole_grid) override {
    state_->knowledge.wide_barrier(blocks, whole_grid);
    for (const block_runner* const block : blocks) {
      if (listener != nullptr) listener->end_phase(*block, false);
    }
  }

  void begin_block(block_runner& block) override {
    state_->knowledge.add_block(block);
    state_->memories.add_block(block);
    if (listener != nullptr) listener->begin_block(block);
  }

  void end_block(block_runner& block) override {
    state_->read = state_->write = {};  // Left by a launch that was stopped.
    if (listener != nullptr) listener->end_phase(block, true);
  }

  void begin_launch(const kernel_launch& launch) override {
    state_ = std::make_unique<launch_state>();
    if (launch.options.reaches_pageable_memory) return;
    std::vector<std::uintptr_t>& words = state_->argument_words;
    words.resize(launch.argument_bytes / sizeof(std::uintptr_t));
    std::memcpy(words.data(), launch.arguments, words.size() * sizeof(std::uintptr_t));
    std::sort(words.begin(), words.end());
  }

  /// A read of unwritten memory is reported last: if it raced with the write, the race says more.
  void end_launch(const kernel_launch& launch, launch_outcome& outcome) override {
    if (!state_->unwritten.empty()) outcome.note(launch, state_->unwritten);
    const machine_lock lock;  // The state keeps allocations alive.
    state_.reset();
  }

 private:
  struct launch_state {
    launch_knowledge knowledge;
    memory_map memories;
    std::vector<memory_access> accesses{memory_access{}};
    access_id recent[64]{};  ///< By code address, so that a loop makes one record.
    placed_access read;
    placed_access write;
    std::vector<unsigned char> overwritten;
    std::string unwritten;
    std::vector<std::uintptr_t> argument_words;  ///< Sorted.
    std::uintptr_t polled[61]{};                 ///< By code address: what the running thread last read as volatile.
    absent_lane_trial absent_lanes;
  };

  /// A global may be a __device__ variable, but a GPU cannot follow the address that the host has for it. The constants
  /// of a file are watched as one, so there only the very address counts.
  [[nodiscard]] bool came_from_host(const watched_memory& memory, std::uintptr_t address) const {
    if (!memory.is_static) return false;
    const std::vector<std::uintptr_t>& words = state_->argument_words;
    const auto word = std::lower_bound(words.begin(), words.end(), memory.is_ignored ? address : memory.first);
    if (word == words.end() || *word > address) return false;
    const machine_lock lock;
    return allocation_holding(memory.at(address - memory.first)) == nullptr;
  }

  void stop_if_illegal(const memory_access& made, const watched_memory* memory, std::uintptr_t address,
                       std::size_t bytes, std::size_t alignment) const {
    if (memory == nullptr || (!memory->holds(address + bytes - 1) && memory->name != memory_map::unnamed)) {
      here.block->stop([&] { return describe_stray(made, memory, address); });
    }
    if (came_from_host(*memory, address)) here.block->stop([&] { return describe_host_variable(made, *memory); });
    if (address % alignment != 0) {
      here.block->stop([&] { return describe_misaligned(made, *memory, address - memory->first, alignment); });
    }
  }

  /// A thread that reads one volatile address again, at one place and with no write between, is polling it.
  void count_polls(std::uintptr_t address, const memory_access& made) {
    if (made.writes) {
      here.block->outcome.spins = 0;
      std::fill(std::begin(state_->polled), std::end(state_->polled), 0);
    } else if (std::exchange(state_->polled[address_of(made.code) % 61], address) == address) {
      here.block->spin("a volatile variable", 8);
    }
  }

  /// The thread's stack and arguments, and the simulator's own variables.
  static bool is_private(std::uintptr_t address) noexcept {
    const auto within = [address](const auto& object) { return address - address_of(&object) < sizeof object; };
    const kernel_launch& launch = here.block->launch;
    return here.block->current_stack().holds(address) || within(here) || within(threadIdx) || within(blockIdx) ||
           within(blockDim) || within(gridDim) || within(running_grid_id) ||
           address - address_of(launch.arguments) < launch.argument_bytes;
  }

  /// All of it, since a struct's padding is never written.
  static bool is_unwritten(const placed_access& placed) noexcept {
    const watched_memory& memory = *placed.memory;
    for (std::size_t i = 0; memory.written != nullptr && i < placed.bytes; ++i) {
      if (memory.written[placed.offset + i] != 0 || (memory.poisoned && placed.data()[i] != poison)) return false;
    }
    return memory.written != nullptr;
  }

  /// Atomics pass on what fences released. So do volatile accesses that serve as a flag: a store after a fence.
  void synchronise(memory_access& made, std::uintptr_t address, const thread_knowledge& self) {
    if (made.kind == flavour::atomic || !made.writes) state_->knowledge.acquire(address);
    if (made.writes && self.fenced_at != 0) {
      made.kind = flavour::atomic;
      made.time = self.fenced_at;  // Whoever acquires the fence follows this store too.
    }
    if (made.kind == flavour::atomic) state_->knowledge.release(address);
  }

  void settle_read() { judge(std::exchange(state_->read, {})); }

  void settle_write() {
    if (const placed_access& write = state_->write; write.memory != nullptr) {
      if (listener != nullptr) listener->write_done();
      if (write.memory->owner == nullptr) state_->absent_lanes.note_write({write.data(), write.bytes});
    }
    judge(std::exchange(state_->write, {}));
  }

  void judge(const placed_access& placed) {
    if (placed.memory == nullptr || !here.block->outcome.finding.empty()) return;
    const memory_access& made = placed.access;
    access_id& id = state_->recent[address_of(made.code) % 61];
    if (state_->accesses[id] != made) {
      id = static_cast<access_id>(state_->accesses.size());
      state_->accesses.push_back(made);
    }
    const bool same_value =
        made.writes && std::equal(state_->overwritten.begin(), state_->overwritten.end(), placed.data());
    byte_history before{};
    byte_history after{};
    for (std::size_t offset = placed.offset; offset < placed.offset + placed.bytes; ++offset) {
      byte_history& history = placed.memory->history(offset);
      if (offset == placed.offset || history != before) {  // Neighbouring bytes usually share their history.
        before = after = history;
        for (const access_id earlier : before.writes) {
          if (!same_value) require_order(earlier, placed, offset);
        }
        for (const access_id earlier : before.reads) {
          if (made.writes) require_order(earlier, placed, offset);
        }
        remember(made.writes ? after.writes : after.reads, id);
      }
      history = after;
    }
  }

  void require_order(access_id id, const placed_access& placed, std::size_t offset) {
    const memory_access& earlier = state_->accesses[id];
    const memory_access& made = placed.access;
    const bool both_indivisible = (earlier.kind == flavour::atomic && made.kind != flavour::plain) ||
                                  (made.kind == flavour::atomic && earlier.kind != flavour::plain);
    if (id == 0 || earlier.thread == made.thread || both_indivisible) return;
    if (!state_->knowledge.order.precedes(earlier.thread, earlier.time, state_->knowledge.current().known,
                                          made.thread.block)) {
      here.block->outcome.note(here.block->launch, describe_race(earlier, made, *placed.memory, offset));
    }
  }

  /// The older slot is given up only for an access that plainly follows it, so it keeps a witness from elsewhere.
  void remember(access_id (&kept)[2], access_id id) {
    const thread_knowledge& self = state_->knowledge.current();
    const memory_access& oldest = state_->accesses[kept[0]];
    const bool superseded = kept[0] == 0 || (oldest.thread == self.id && oldest.kind == state_->accesses[id].kind) ||
                            (oldest.thread.block == self.id.block && oldest.time <= self.barrier_at);
    kept[superseded ? 0 : 1] = id;
  }

  std::unique_ptr<launch_state> state_;
};

/// Never destroyed, like the machine.
CURAIL_DETAIL_PROCESS_WIDE inline race_detector& detector() {
  static auto* const instance = new race_detector;
  return *instance;
}

}  // namespace curail::sim::detail
