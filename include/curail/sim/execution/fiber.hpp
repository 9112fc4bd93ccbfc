// The context switch: Boost.Context when CURAIL_SIM_BOOST_CONTEXT is on, and ucontext otherwise.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <curail/switches.hpp>
#include <new>

#ifdef CURAIL_DETAIL_WANTS_BOOST_CONTEXT
#include <boost/context/detail/fcontext.hpp>  // boost::context::fiber ends a stack by throwing through it.
#else
#include <ucontext.h>
#endif

#ifdef __has_feature
#define CURAIL_DETAIL_HAS_FEATURE(feature) __has_feature(feature)
#else
#define CURAIL_DETAIL_HAS_FEATURE(feature) 0
#endif
#if defined(__SANITIZE_THREAD__) || CURAIL_DETAIL_HAS_FEATURE(thread_sanitizer)
#define CURAIL_DETAIL_THREAD_INSTRUMENTED
#endif

#if defined(__SANITIZE_ADDRESS__) || CURAIL_DETAIL_HAS_FEATURE(address_sanitizer)
#include <sanitizer/asan_interface.h>
#define CURAIL_DETAIL_IF_ASAN(...) __VA_ARGS__
#else
#define CURAIL_DETAIL_IF_ASAN(...)
#endif
#if defined(CURAIL_DETAIL_THREAD_INSTRUMENTED) && !defined(CURAIL_DETAIL_WANTS_RACECHECK)
#include <sanitizer/tsan_interface.h>
#define CURAIL_DETAIL_IF_TSAN(...) __VA_ARGS__
#else
#define CURAIL_DETAIL_IF_TSAN(...)
#endif

#ifdef __clang__
#define CURAIL_DETAIL_UNWATCHED __attribute__((disable_sanitizer_instrumentation))
#else
#define CURAIL_DETAIL_UNWATCHED __attribute__((no_sanitize_thread))
#endif

namespace curail::sim::detail {

/// A stack that runs `entry`, which never returns, in turns with whoever resumes it. Destroying it unwinds nothing.
class fiber {
 public:
  using entry_point = void (*)(fiber&);

  /// `serial` staggers the stacks, whose tops would otherwise share a few cache sets.
  fiber(entry_point entry, std::size_t serial) : entry_(entry), usable_bytes_(stack_bytes - (serial % 64 * 320)) {
    void* const mapped = mmap(nullptr, guard_bytes + stack_bytes, PROT_NONE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (mapped == MAP_FAILED) throw std::bad_alloc();
    stack_ = static_cast<char*>(mapped) + guard_bytes;
    if (mprotect(stack_, stack_bytes, PROT_READ | PROT_WRITE) != 0) {
      munmap(mapped, guard_bytes + stack_bytes);
      throw std::bad_alloc();
    }
    CURAIL_DETAIL_IF_TSAN(sanitizer_fiber_ = __tsan_create_fiber(0));
    prepare();
  }

  ~fiber() {
    CURAIL_DETAIL_IF_TSAN(__tsan_destroy_fiber(sanitizer_fiber_));
    CURAIL_DETAIL_IF_ASAN(__asan_unpoison_memory_region(stack_, stack_bytes));
    munmap(stack_ - guard_bytes, guard_bytes + stack_bytes);
  }

  fiber(const fiber&) = delete;
  fiber& operator=(const fiber&) = delete;

  /// Runs the fiber until it calls suspend.
  void resume() noexcept {
    CURAIL_DETAIL_IF_ASAN(void* saved = nullptr; __sanitizer_start_switch_fiber(&saved, stack_, stack_bytes));
    CURAIL_DETAIL_IF_TSAN(sanitizer_caller_ = __tsan_get_current_fiber(); __tsan_switch_to_fiber(sanitizer_fiber_, 0));
    jump_in();
    CURAIL_DETAIL_IF_ASAN(__sanitizer_finish_switch_fiber(saved, nullptr, nullptr));
  }

  void suspend() noexcept {
    CURAIL_DETAIL_IF_ASAN(void* saved = nullptr; __sanitizer_start_switch_fiber(&saved, caller_stack_, caller_bytes_));
    CURAIL_DETAIL_IF_TSAN(__tsan_switch_to_fiber(sanitizer_caller_, 0));
    jump_out();
    CURAIL_DETAIL_IF_ASAN(__sanitizer_finish_switch_fiber(saved, &caller_stack_, &caller_bytes_));
  }

  [[nodiscard]] bool holds(std::uintptr_t address) const noexcept {
    return address - reinterpret_cast<std::uintptr_t>(stack_) < stack_bytes;
  }

  /// Whether an access here means that the stack has run out, or has less than `reserve` bytes left.
  [[nodiscard]] bool is_past_end(std::uintptr_t address, std::size_t reserve = 0) const noexcept {
    return reinterpret_cast<std::uintptr_t>(stack_) + reserve - 1 - address < guard_bytes + reserve;
  }

  static constexpr std::size_t stack_bytes = 640 << 10;  // A GPU thread has at most 512 KiB.

 private:
  /// Only addresses, and enough of them that one large frame does not step over into another thread's stack.
  static constexpr std::size_t guard_bytes = 8 << 20;

  void begin() noexcept {
    CURAIL_DETAIL_IF_ASAN(__sanitizer_finish_switch_fiber(nullptr, &caller_stack_, &caller_bytes_));
    entry_(*this);
  }

#ifdef CURAIL_DETAIL_WANTS_BOOST_CONTEXT
  void prepare() noexcept {
    other_side_ = boost::context::detail::make_fcontext(stack_ + usable_bytes_, usable_bytes_, [](auto from) {
      auto* const self = static_cast<fiber*>(from.data);
      self->other_side_ = from.fctx;
      self->begin();
    });
  }
  void jump_in() noexcept { other_side_ = boost::context::detail::jump_fcontext(other_side_, this).fctx; }
  void jump_out() noexcept { jump_in(); }

  boost::context::detail::fcontext_t other_side_ = nullptr;
#else
  static void start(unsigned high, unsigned low) noexcept {                 // makecontext passes only ints.
    reinterpret_cast<fiber*>((std::uintptr_t{high} << 32) | low)->begin();  // NOLINT(performance-no-int-to-ptr)
  }
  void prepare() noexcept {
    getcontext(&inside_);
    inside_.uc_stack.ss_sp = stack_;
    inside_.uc_stack.ss_size = usable_bytes_;
    const auto self = reinterpret_cast<std::uintptr_t>(this);
    makecontext(&inside_, reinterpret_cast<void (*)()>(start), 2, static_cast<unsigned>(self >> 32),
                static_cast<unsigned>(self));
  }
  void jump_in() noexcept { swapcontext(&outside_, &inside_); }
  void jump_out() noexcept { swapcontext(&inside_, &outside_); }

  ucontext_t inside_{};
  ucontext_t outside_{};
#endif

  entry_point entry_;
  std::size_t usable_bytes_;
  char* stack_ = nullptr;
  CURAIL_DETAIL_IF_ASAN(const void* caller_stack_ = nullptr; std::size_t caller_bytes_ = 0;)
  CURAIL_DETAIL_IF_TSAN(void* sanitizer_fiber_ = nullptr; void* sanitizer_caller_ = nullptr;)
};

}  // namespace curail::sim::detail
