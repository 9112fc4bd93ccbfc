// Turns a signal that a kernel raises into the end of its launch, where it would have ended the process.
#pragma once

#include <csignal>

#include "simulate/block_runner.hpp"

namespace curail::sim::detail {

/// An alternate signal stack for the calling thread, so that a kernel's stack overflow can be handled.
class [[nodiscard]] signal_stack {
 public:
  signal_stack() noexcept {
    // One block runs at a time, so all threads can share this memory.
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

/// Installs the handlers for one launch only, since test frameworks and sanitizers have their own.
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
  static void handle(int number, siginfo_t* info, void* /*context*/) {
    const bool was_sent = info->si_code <= 0;
    if (here.block != nullptr && !was_sent) {
      here.in_user_code = false;
      here.block->crash(number, address_of(info->si_addr));
    }
    // Not a kernel's fault: restore the program's handler, which runs when the instruction faults again.
    sigaction(number, &before[number], nullptr);
    if (was_sent) static_cast<void>(raise(number));
  }

  static constexpr int numbers[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
  static inline struct sigaction before[NSIG];
  signal_stack stack_;
};

}  // namespace curail::sim::detail
