#include "simulate/fiber.hpp"

#include <sys/mman.h>

#include <new>

#ifdef CURAIL_HAS_BOOST_CONTEXT
#include <boost/context/detail/fcontext.hpp>  // boost::context::fiber ends a stack by throwing through it.
#else
#include <ucontext.h>
#endif

// Null unless the program was linked with that sanitizer, which must then be told of each switch.
#pragma GCC visibility push(default)
extern "C" {
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* first, std::size_t bytes);
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** saved, const void* stack, std::size_t bytes);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* saved, const void** last_stack, std::size_t* last_bytes);
[[gnu::weak]] void* __tsan_create_fiber(unsigned flags);
[[gnu::weak]] void __tsan_destroy_fiber(void* fiber);
[[gnu::weak]] void* __tsan_get_current_fiber();
[[gnu::weak]] void __tsan_switch_to_fiber(void* fiber, unsigned flags);
}
#pragma GCC visibility pop

namespace curail::sim::detail {

#ifdef CURAIL_HAS_BOOST_CONTEXT
struct fiber::context {
  void prepare(char* stack, std::size_t bytes) noexcept {
    other_side = boost::context::detail::make_fcontext(stack + bytes, bytes, [](auto from) {
      auto* const self = static_cast<fiber*>(from.data);
      self->context_->other_side = from.fctx;
      self->begin();
    });
  }
  void jump_in(fiber* self) noexcept { other_side = boost::context::detail::jump_fcontext(other_side, self).fctx; }
  void jump_out() noexcept { jump_in(nullptr); }

  boost::context::detail::fcontext_t other_side = nullptr;
};
#else
struct fiber::context {
  void prepare(char* stack, std::size_t bytes) noexcept {
    getcontext(&inside);
    inside.uc_stack = {.ss_sp = stack, .ss_flags = 0, .ss_size = bytes};
    makecontext(&inside, [] { entered->begin(); }, 0);
  }
  void jump_in(fiber* self) noexcept { entered = self, swapcontext(&outside, &inside); }
  void jump_out() noexcept { swapcontext(&inside, &outside); }

  static inline fiber* entered = nullptr;  ///< makecontext passes only ints, and one fiber runs at a time.
  ucontext_t inside{}, outside{};
};
#endif

fiber::fiber(void (*entry)(fiber&), std::size_t serial) : entry_(entry), context_(std::make_unique<context>()) {
  void* const mapped = mmap(nullptr, guard_bytes + stack_bytes, PROT_NONE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  stack_ = static_cast<char*>(mapped) + guard_bytes;
  if (mprotect(stack_, stack_bytes, PROT_READ | PROT_WRITE) != 0) {
    munmap(mapped, guard_bytes + stack_bytes);
    throw std::bad_alloc();
  }
  if (__tsan_create_fiber != nullptr) tsan_fiber_ = __tsan_create_fiber(0);
  context_->prepare(stack_, stack_bytes - (serial % 64 * 320));
}

fiber::~fiber() {
  if (tsan_fiber_ != nullptr) __tsan_destroy_fiber(tsan_fiber_);
  if (__asan_unpoison_memory_region != nullptr) __asan_unpoison_memory_region(stack_, stack_bytes);
  munmap(stack_ - guard_bytes, guard_bytes + stack_bytes);
}

void fiber::resume() noexcept {
  void* saved = nullptr;
  if (__sanitizer_start_switch_fiber != nullptr) __sanitizer_start_switch_fiber(&saved, stack_, stack_bytes);
  if (tsan_fiber_ != nullptr) tsan_caller_ = __tsan_get_current_fiber(), __tsan_switch_to_fiber(tsan_fiber_, 0);
  context_->jump_in(this);
  if (__sanitizer_finish_switch_fiber != nullptr) __sanitizer_finish_switch_fiber(saved, nullptr, nullptr);
}

void fiber::suspend() noexcept {
  void* saved = nullptr;
  if (__sanitizer_start_switch_fiber != nullptr) __sanitizer_start_switch_fiber(&saved, caller_stack_, caller_bytes_);
  if (tsan_fiber_ != nullptr) __tsan_switch_to_fiber(tsan_caller_, 0);
  context_->jump_out();
  if (__sanitizer_finish_switch_fiber != nullptr)
    __sanitizer_finish_switch_fiber(saved, &caller_stack_, &caller_bytes_);
}

void fiber::begin() noexcept {
  if (__sanitizer_finish_switch_fiber != nullptr)
    __sanitizer_finish_switch_fiber(nullptr, &caller_stack_, &caller_bytes_);
  entry_(*this);
}

}  // namespace curail::sim::detail
