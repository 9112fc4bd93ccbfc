// Runs one block's threads, one at a time. They run on the same fiber until one has to wait, and that one keeps it.
#pragma once

#include "simulate/schedule.hpp"
#include "simulate/warps.hpp"

namespace curail::sim::detail {

/// Idle fibers, shared by all blocks.
using fiber_pool = std::vector<std::unique_ptr<fiber>>;

class block_runner {
 public:
  enum class progress { runnable, at_cluster_barrier, at_grid_barrier, finished };

  block_runner(const kernel_launch& running, launch_outcome& result, fiber_pool& fibers);

  /// Called on the operating system's thread that will run the block.
  void begin(uint3 block_index, schedule& order);

  /// Runs until the block ends, waits for other blocks, or has spun for a while.
  progress run();
  void release_barrier();

  [[nodiscard]] bool leader_has_exited() const noexcept { return !warps_.first_thread_lives(); }
  [[nodiscard]] std::string describe_barrier() const { return describe(*arrived_[0]); }

  // The rest is called by the running thread.

  [[nodiscard]] const simulated_thread& current() const noexcept { return *current_; }
  [[nodiscard]] const fiber& current_stack() const noexcept { return *running_; }

  /// A barrier of the block, cluster or grid. Threads that have exited count as arrived. Returns the yes votes.
  unsigned barrier(wait_kind kind, const char* operation, bool vote, site where);

  /// Waits for the live lanes of `mask` to make the same call. Only __syncwarp orders memory.
  void meet_in_warp(const char* operation, unsigned mask, std::uint64_t value, warp_values* received, site where);

  /// __activemask: the lanes that wait at the same call site once no thread can go further.
  unsigned converge(site where);
  void yield();

  /// Ends the whole launch. The stack is never unwound, so the message is built, and freed, in a call of its own.
  template <class Describe>
  [[noreturn]] void stop(Describe problem, finding_kind kind = finding_kind::fault) {
    outcome.note(launch, problem(), kind);
    outcome.stopped = true;
    abandon_stack();
  }

  /// stop() for a signal handler, which may not build a message.
  [[noreturn]] void crash(int signal, std::uintptr_t address) noexcept;

  /// Called for each poll that sees no change, and yields now and then. Reports a deadlock if the spin count runs out
  /// with no atomic or volatile write, thread exit or barrier release in between, while the host is blocked in a wait.
  void spin(const char* on_what, unsigned weight);

  [[nodiscard]] std::string running_thread() const {
    return "block " + text(index) + ", thread " + text(current_->index);
  }

  static constexpr int stack_overflow = -1;  ///< In place of a signal's number.

  /// The largest alignment that curail::dynamic_shared can ask for.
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
  static void serve(fiber& self) noexcept;

  // Not inlined, since the address of `here` changes when a pooled fiber moves to another thread.
  static void start_threads() noexcept;

  /// False when nothing in the block can run.
  bool resume_one();
  std::unique_ptr<fiber> take_fiber();
  bool refill_ready();

  void make_current(simulated_thread& thread) noexcept {
    current_ = &thread;
    threadIdx = thread.index;
  }

  simulated_thread& begin_wait(wait_kind kind, const char* operation, site where);

  void wake(simulated_thread& thread) {
    thread.waits_for = wait_kind::none;
    woken_.push_back(&thread);
  }

  void set_aside() noexcept {
    keep_stack_ = &current_->stack;
    running_->suspend();
  }

  [[noreturn]] void abandon_stack() noexcept;
  void finish(simulated_thread& thread);
  void try_barrier();
  void try_warp(const simulated_thread& member);
  void release_converged();

  /// Integer division by zero is no error on a GPU, so it ends the launch but leaves no sticky error.
  void report_crash();
  void report_deadlock();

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
