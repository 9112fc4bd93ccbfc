// A stack, and the switch to and from it: Boost.Context's if the build has found it, and ucontext's otherwise.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace curail::sim::detail {

/// Runs `entry`, which never returns, in turns with whoever resumes it. Destroying it unwinds nothing.
class fiber {
 public:
  static constexpr std::size_t stack_bytes = 640 << 10;  // A GPU thread has at most 512 KiB.

  /// `serial` staggers the stacks, whose tops would otherwise share a few cache sets.
  fiber(void (*entry)(fiber&), std::size_t serial);
  ~fiber();
  fiber(const fiber&) = delete;
  fiber& operator=(const fiber&) = delete;

  /// Runs the fiber until it calls suspend.
  void resume() noexcept;
  void suspend() noexcept;

  [[nodiscard]] bool holds(std::uintptr_t address) const noexcept {
    return address - reinterpret_cast<std::uintptr_t>(stack_) < stack_bytes;
  }

  /// Whether an access here means that the stack has run out, or has less than `reserve` bytes left.
  [[nodiscard]] bool is_past_end(std::uintptr_t address, std::size_t reserve = 0) const noexcept {
    return reinterpret_cast<std::uintptr_t>(stack_) + reserve - 1 - address < guard_bytes + reserve;
  }

 private:
  /// Address space only, and large enough that one big frame cannot skip over it into another thread's stack.
  static constexpr std::size_t guard_bytes = 8 << 20;

  struct context;
  void begin() noexcept;

  void (*entry_)(fiber&);
  char* stack_ = nullptr;
  std::unique_ptr<context> context_;
  const void* caller_stack_ = nullptr;  ///< This and the rest are for the host's sanitizers.
  std::size_t caller_bytes_ = 0;
  void *tsan_fiber_ = nullptr, *tsan_caller_ = nullptr;
};

}  // namespace curail::sim::detail
