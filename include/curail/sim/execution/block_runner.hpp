// Runs one block's threads, one at a time. Threads share a fiber until one has to wait, and then keeps it.
#pragma once

#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <curail/sim/execution/fiber.hpp>
#include <curail/sim/execution/launch_state.hpp>
#include <curail/sim/execution/schedule.hpp>
#include <curail/sim/execution/warps.hpp>
#include <memory>
#include <string>
#include <vector>

namespace curail::sim::detail {

/// Fibers between two jobs, shared by all blocks.
using fiber_pool = std::vector<std::unique_ptr<fiber>>;

class block_runner {
 public:
  enum class progress { runnable, at_cluster_barrier, at_grid_barrier, finished };

  block_runner(const kernel_launch& running, launch_outcome& result, fiber_pool& fibers)
      : launch(running),
        outcome(result),
        dynamic_shared(running.shared_bytes != 0
                           ? ::operator new((running.shared_bytes + 15) / 16 * 16, shared_alignment)
                           : nullptr),
        fibers_(fibers),
        threads_(volume(running.block)),
        warps_(threads_) {
    for (unsigned rank = 0; rank < threads_.size(); ++rank) {
      threads_[rank].index = unflatten(rank, running.block);
      threads_[rank].rank = rank;
      order_.push_back(&threads_[rank]);
    }
  }

  /// Called on the operating system's thread that will run the block.
  void begin(uint3 block_index, schedule& order) {
    index = block_index;
    order.shuffle(order_);
    started_ = 0;
    live_ = threads_.size();
    warps_.revive_all();
    if (file.thread_storage == nullptr) file = file_holding(address_of(launch.kernel));
    for (const symbol& variable : launch.symbols->shared) {
      if (file.thread_storage != nullptr) std::memset(file.thread_storage + variable.offset, poison, variable.bytes);
    }
    if (launch.shared_bytes != 0) std::memset(dynamic_shared.get(), poison, launch.shared_bytes);
    if (watcher != nullptr) watcher->begin_block(*this);
  }

  /// Runs until the block ends, waits for other blocks, or has spun for a while.
  progress run() {
    here.block = this;
    blockIdx = index;
    for (yields_ = 0; !outcome.stopped && yields_ <= threads_.size() && resume_one();) {
    }
    here.block = nullptr;
    if (crash_signal_ != 0) report_crash();
    if (watcher != nullptr) watcher->end_turn(*this);
    if (outcome.stopped || live_ == 0) {
      if (watcher != nullptr) watcher->end_block(*this);
      return progress::finished;
    }
    if (arrived_.size() != live_) return progress::runnable;  // It yielded.
    return arrived_[0]->waits_for == wait_kind::grid ? progress::at_grid_barrier : progress::at_cluster_barrier;
  }

  void release_barrier() {
    for (simulated_thread* const thread : arrived_) wake(*thread);
    arrived_.clear();
    outcome.spins = 0;
    last_yes_votes_ = std::exchange(yes_votes_, 0);
  }

  [[nodiscard]] bool leader_has_exited() const noexcept { return !warps_.first_thread_lives(); }
  [[nodiscard]] std::string describe_barrier() const { return describe(*arrived_[0]); }

  // The rest is called by the running thread.

  [[nodiscard]] const simulated_thread& current() const noexcept { return *current_; }
  [[nodiscard]] const fiber& current_stack() const noexcept { return *running_; }

  /// A barrier of the block, cluster or grid. Threads that have exited count as arrived. Returns the yes votes.
  unsigned barrier(wait_kind kind, const char* operation, bool vote, site where) {
    simulated_thread& self = begin_wait(kind, operation, where);
    if (!arrived_.empty() && (arrived_[0]->where != where || arrived_[0]->waits_for != kind)) {
      stop(
          [&] {
            return "threads of block " + text(index) +
                   " reach a barrier at different places: " + describe(*arrived_[0]) + ", but " + describe(self);
          },
          finding_kind::barrier);
    }
    arrived_.push_back(&self);
    yes_votes_ += vote ? 1 : 0;
    try_barrier();
    set_aside();
    return last_yes_votes_;
  }

  /// Waits for the live lanes of `mask` to make the same call. Only __syncwarp orders memory.
  void meet_in_warp(const char* operation, unsigned mask, std::uint64_t value, warp_values* received, site where) {
    simulated_thread& self = begin_wait(wait_kind::warp, operation, where);
    self.mask = mask;
    self.offered = value;
    self.received = received;
    if ((mask >> self.rank % 32 & 1) == 0) {
      stop([&] { return "block " + text(index) + ", " + describe(self) + " with a mask that omits its own lane"; },
           finding_kind::warp_mask);
    }
    warps_.arrive(self);
    try_warp(self);
    set_aside();
  }

  /// The lanes that are at the same place once no thread can go further.
  unsigned converge(site where) {
    simulated_thread& self = begin_wait(wait_kind::convergence, "__activemask", where);
    set_aside();
    return self.mask;
  }

  void yield() {
    if (watcher != nullptr) watcher->thread_stops();
    ++yields_;
    wake(*current_);
    set_aside();
  }

  /// Ends the whole launch. The stack is never unwound, so the message is built, and freed, in a call of its own.
  template <class Describe>
  [[noreturn]] void stop(Describe problem, finding_kind kind = finding_kind::fault) {
    outcome.note(launch, problem(), kind);
    outcome.stopped = true;
    abandon_stack();
  }

  /// stop() for a signal handler, which may not build a message.
  [[noreturn]] void crash(int signal, std::uintptr_t address) noexcept {
    crash_signal_ = running_->is_past_end(address) && signal != SIGFPE ? stack_overflow : signal;
    crash_address_ = address;
    outcome.stopped = true;
    abandon_stack();
  }

  /// Called where a thread has looked for a change and seen none. It may be waiting for another thread, which then
  /// needs its turn. It waits in vain if the count runs out before any atomic changes anything, any thread exits or any
  /// barrier opens, while the host can only wait.
  void spin(const char* on_what, unsigned weight) {
    constexpr std::uint64_t patience = 1 << 24;
    outcome.spins += weight;
    if (outcome.spins > patience / 16 && *launch.options.is_exiting) {
      outcome.stopped = true;
      abandon_stack();
    }
    if (outcome.spins > patience && *launch.options.waiting_threads == 0) outcome.spins = 0;
    if (outcome.spins > patience) {
      stop(
          [&] {
            return running_thread() + " spins on " + on_what +
                   " that nothing changes; a block can wait for a later one only in a cooperative launch";
          },
          finding_kind::deadlock);
    }
    if (outcome.spins % 16 < weight) yield();
  }

  [[nodiscard]] std::string running_thread() const {
    return "block " + text(index) + ", thread " + text(current_->index);
  }

  static constexpr int stack_overflow = -1;  ///< In place of a signal's number.

  /// As much as curail::dynamic_shared can ask for.
  static constexpr std::align_val_t shared_alignment{1024};

  struct free_shared {
    void operator()(void* bytes) const noexcept { ::operator delete(bytes, shared_alignment); }
  };

  const kernel_launch& launch;
  launch_outcome& outcome;
  uint3 index{};
  loaded_file file;
  std::unique_ptr<void, free_shared> dynamic_shared;
  std::span<block_runner* const> cluster;  ///< By rank.

 private:
  static void serve(fiber& self) noexcept {
    for (;;) {
      start_threads();
      self.suspend();
    }
  }

  // Not inlined, since the address of `here` changes when a pooled fiber moves to another thread.
  [[gnu::noinline]] static void start_threads() noexcept {
    block_runner& block = *here.block;
    const auto call = block.launch.call;
    const void* const arguments = block.launch.arguments;
    while (block.started_ < block.order_.size()) {
      simulated_thread& thread = *block.order_[block.started_++];
      block.make_current(thread);
      here.in_user_code = true;
      call(arguments);
      here.in_user_code = false;
      block.finish(thread);
    }
    block.keep_stack_ = &block.idle_;
  }

  /// False when nothing in the block can run.
  bool resume_one() {
    if (started_ < order_.size()) {
      running_ = take_fiber();
    } else if (next_ready_ < ready_.size() || refill_ready()) {
      make_current(*ready_[next_ready_++]);
      running_ = std::move(current_->stack);
    } else {
      if (live_ != arrived_.size()) report_deadlock();
      return false;
    }
    running_->resume();
    if (keep_stack_ != nullptr) *keep_stack_ = std::move(running_);
    if (idle_ != nullptr) fibers_.push_back(std::move(idle_));
    return true;
  }

  std::unique_ptr<fiber> take_fiber() {
    if (fibers_.empty()) return std::make_unique<fiber>(serve, started_);
    std::unique_ptr<fiber> pooled = std::move(fibers_.back());
    fibers_.pop_back();
    return pooled;
  }

  bool refill_ready() {
    if (woken_.empty()) release_converged();
    ready_.swap(woken_);
    woken_.clear();
    next_ready_ = 0;
    return !ready_.empty();
  }

  void make_current(simulated_thread& thread) noexcept {
    current_ = &thread;
    threadIdx = thread.index;
  }

  simulated_thread& begin_wait(wait_kind kind, const char* operation, site where) {
    if (watcher != nullptr) watcher->thread_stops();
    current_->waits_for = kind;
    current_->operation = operation;
    current_->where = where;
    return *current_;
  }

  void wake(simulated_thread& thread) {
    thread.waits_for = wait_kind::none;
    woken_.push_back(&thread);
  }

  void set_aside() noexcept {
    keep_stack_ = &current_->stack;
    running_->suspend();
  }

  [[noreturn]] void abandon_stack() noexcept {
    keep_stack_ = nullptr;
    running_->suspend();
    std::abort();
  }

  void finish(simulated_thread& thread) {
    if (watcher != nullptr) watcher->thread_stops();
    --live_;
    outcome.spins = 0;
    if (!arrived_.empty()) try_barrier();
    for (unsigned lanes = warps_.leave(thread); lanes != 0; lanes &= lanes - 1) {
      const simulated_thread& lane = warps_.lane_of(thread, lanes);
      if (lane.waits_for == wait_kind::warp) try_warp(lane);
    }
  }

  void try_barrier() {
    if (arrived_.size() != live_ || arrived_[0]->waits_for != wait_kind::barrier) return;
    if (watcher != nullptr) watcher->barrier(*this);
    release_barrier();
  }

  void try_warp(const simulated_thread& member) {
    const unsigned met = warps_.complete(member);
    if (met != 0 && watcher != nullptr && member.received == nullptr)
      watcher->warp_barrier(*this, member.rank / 32, met);
    for (unsigned lanes = met; lanes != 0; lanes &= lanes - 1) wake(warps_.lane_of(member, lanes));
  }

  void release_converged() {
    if (live_ == 0) return;
    for (simulated_thread& thread : threads_) {
      if (thread.waits_for == wait_kind::convergence) thread.mask = warps_.converged_with(thread);
    }
    for (simulated_thread* const thread : order_) {
      if (thread->waits_for == wait_kind::convergence) wake(*thread);
    }
  }

  /// A GPU does not mind a division by zero, but the host cannot go on from one.
  void report_crash() {
    const int signal = std::exchange(crash_signal_, 0);
    char problem[96] = " divided an integer by zero, or the lowest integer by -1";
    if (signal == stack_overflow) {
      static_cast<void>(
          std::snprintf(problem, sizeof problem, " overflowed its stack of %zu KiB", fiber::stack_bytes >> 10));
    } else if (signal != SIGFPE) {
      static_cast<void>(std::snprintf(problem, sizeof problem, " met an illegal or misaligned %s at %#zx",
                                      signal == SIGILL ? "instruction" : "address", crash_address_));
    }
    if (signal != SIGFPE) outcome.sticky = status::illegal_address;
    outcome.note(launch, running_thread() + problem);
  }

  void report_deadlock() {
    outcome.note(launch, "deadlock in block " + text(index) + ": " + warps_.describe_deadlock(),
                 finding_kind::deadlock);
    outcome.stopped = true;
  }

  fiber_pool& fibers_;
  std::vector<simulated_thread> threads_;
  warp_table warps_;
  std::vector<simulated_thread*> order_;
  std::vector<simulated_thread*> arrived_;
  std::vector<simulated_thread*> ready_;
  std::vector<simulated_thread*> woken_;  ///< The next `ready_`.
  std::size_t started_ = 0;
  std::size_t next_ready_ = 0;
  std::size_t live_ = 0;
  std::size_t yields_ = 0;
  unsigned yes_votes_ = 0;
  unsigned last_yes_votes_ = 0;
  int crash_signal_ = 0;
  std::uintptr_t crash_address_ = 0;
  simulated_thread* current_ = nullptr;
  std::unique_ptr<fiber> running_;
  std::unique_ptr<fiber> idle_;
  std::unique_ptr<fiber>* keep_stack_ = nullptr;  ///< Where `running_` goes when it suspends; null to drop it.
};

}  // namespace curail::sim::detail
