// Turns a signal that a kernel raises into the end of its launch, where it would have ended the process.
#pragma once

#include <csignal>
#include <cstddef>
#include <curail/sim/execution/block_runner.hpp>
#include <memory>

namespace curail::sim::detail {

/// Gives the calling thread's signal handlers a stack, for when a kernel has used up its own.
class [[nodiscard]] signal_stack {
 public:
  signal_stack() noexcept {
    // One block runs at a time, so every thread can be given the same.
    alignas(64) static char memory[128 << 10];
    const stack_t own{.ss_sp = memory, .ss_flags = 0, .ss_size = sizeof memory};
    sigaltstack(&own, &before_);
  }
  ~signal_stack() { sigaltstack(&before_, nullptr); }
  signal_stack(const signal_stack&) = delete;
  signal_stack& operator=(const signal_stack&) = delete;

 private:
  stack_t before_{};
};

/// Holds the signals for the length of one launch, since test frameworks and sanitizers want them too.
class [[nodiscard]] crash_handlers {
 public:
  crash_handlers() noexcept {
    struct sigaction action{};
    action.sa_sigaction = handle;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;  // The handler leaves by a jump, which unblocks nothing.
    for (const int number : numbers) sigaction(number, &action, &before[number]);
  }
  ~crash_handlers() {
    for (const int number : numbers) sigaction(number, &before[number], nullptr);
  }
  crash_handlers(const crash_handlers&) = delete;
  crash_handlers& operator=(const crash_handlers&) = delete;

 private:
  CURAIL_DETAIL_UNWATCHED static void handle(int number, siginfo_t* info, void* /*context*/) {
    const bool was_sent = info->si_code <= 0;
    if (here.block != nullptr && !was_sent) {
      here.in_user_code = false;
      here.block->crash(number, address_of(info->si_addr));
    }
    // Not a kernel's. A faulty instruction runs again, and meets the program's own handler.
    sigaction(number, &before[number], nullptr);
    if (was_sent) static_cast<void>(raise(number));
  }

  static constexpr int numbers[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
  static inline struct sigaction before[NSIG];
  signal_stack stack_;
};

}  // namespace curail::sim::detail
