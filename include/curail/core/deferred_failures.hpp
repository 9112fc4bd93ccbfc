// Failures of destructors and host functions, where no handler is set. A wait throws each, or else the program fails at
// exit.
#pragma once

#include <cxxabi.h>

#include <cstdlib>
#include <cstring>
#include <curail/core/error.hpp>
#include <curail/core/system.hpp>
#include <curail/core/threading.hpp>
#include <exception>
#include <utility>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// Makes the exit status 1. A static destructor may call it: the handler is the C library's own, so it also outlasts
/// the unloading of a plug-in.
[[gnu::cold]] inline void fail_at_exit() noexcept {
  const auto handler = reinterpret_cast<void (*)(void*)>(reinterpret_cast<void (*)()>(&std::exit));
  abi::__cxa_atexit(handler, reinterpret_cast<void*>(EXIT_FAILURE), nullptr);
}

inline long thread_number() noexcept {
  static thread_local const long number = os::syscall(__NR_gettid);
  return number;
}

/// The thread and stream that queued a host function. Other threads' waits on other streams skip its failure.
struct failure_owner {
  long thread = 0;  ///< 0 if any wait will do.
  cudaStream_t stream = nullptr;
};

class deferred_failures {
 public:
  /// Marks a scope in which curail catches exceptions itself. Waits inside it leave deferred failures and kernel faults
  /// pending.
  class [[nodiscard]] unthrown {
   public:
    unthrown() noexcept { ++unthrown_depth; }
    ~unthrown() { --unthrown_depth; }
    unthrown(const unthrown&) = delete;
    unthrown& operator=(const unthrown&) = delete;
  };

  [[nodiscard]] static bool may_throw() noexcept { return unthrown_depth == 0; }

  /// Defers a failure, whose exception is `kept`. Drops a duplicate with the same message and stream.
  [[gnu::cold, gnu::noinline]] CURAIL_DETAIL_LOCAL static void add(const error& failure, std::exception_ptr kept,
                                                                   failure_owner owner) noexcept {
    if (failure.is_sticky() && has_thrown_sticky.load()) return;
    static const check_at_exit checker;
    if (has_exited.load()) {  // A global's destructor.
      fail_at_exit();
      return;
    }
    const lock held(list_mutex);
    entry** link = &first;
    for (; *link != nullptr; link = &(*link)->next) {
      if (std::strcmp((*link)->failure.what(), failure.what()) == 0 && (*link)->owner.stream == owner.stream) return;
    }
    *link = new entry{failure, std::move(kept), owner, os::getpid()};  // NOLINT(bugprone-unhandled-exception-at-new)
    has_any.store(true);
  }

  /// Call after a successful stream or device wait: throws the next deferred failure, if any.
  static void throw_next(cudaStream_t stream, bool is_for_everything) {
    if (has_thrown_sticky.load()) has_thrown_sticky.store(false);
    throw_if_any(stream, is_for_everything);
  }

  static void throw_if_any(cudaStream_t stream, bool is_for_everything) {
    if (has_any.load() && may_throw()) take_and_throw(stream, is_for_everything);
  }

  /// Once a sticky error has been thrown, drops deferred sticky errors, which only repeat it.
  static void note_thrown(cudaError_t status) noexcept {
    if (error::is_sticky(status) && may_throw()) has_thrown_sticky.store(true), drop_sticky();
  }

 private:
  struct entry {
    error failure;
    std::exception_ptr kept;
    failure_owner owner;
    pid_t process;  ///< Lets a forked child ignore the entries it inherits.
    entry* next = nullptr;
  };

  struct CURAIL_DETAIL_LOCAL check_at_exit {
    ~check_at_exit() {
      has_exited.store(true);
      while (const entry* const left = take([](const entry& /*any*/) { return true; })) {
        if (left->process == os::getpid()) fail_at_exit();
        delete left;
      }
    }
  };

  template <class Test>
  static entry* take(Test is_wanted) noexcept {
    const lock held(list_mutex);
    entry** link = &first;
    while (*link != nullptr && !is_wanted(**link)) link = &(*link)->next;
    entry* const taken = *link;
    if (taken != nullptr) *link = taken->next;
    has_any.store(first != nullptr);
    return taken;
  }

  [[gnu::cold, gnu::noinline]] static void drop_sticky() noexcept {
    while (const entry* const known = take([](const entry& each) { return each.failure.is_sticky(); })) delete known;
  }

  [[gnu::cold, gnu::noinline]] static void take_and_throw(cudaStream_t stream, bool is_for_everything) {
    const entry* const next = take([=](const entry& each) {
      const auto thread = each.owner.thread;
      return is_for_everything || thread == 0 || thread == thread_number() || each.owner.stream == stream ||
             os::syscall(__NR_tgkill, os::getpid(), thread, 0) != 0;
    });
    if (next == nullptr) return;
    const std::exception_ptr kept = next->kept;
    delete next;
    std::rethrow_exception(kept);
  }

  CURAIL_DETAIL_PROCESS_WIDE static inline mutex list_mutex;
  CURAIL_DETAIL_PROCESS_WIDE static inline entry* first = nullptr;
  CURAIL_DETAIL_PROCESS_WIDE static inline atomic<bool> has_any;
  CURAIL_DETAIL_PROCESS_WIDE static inline atomic<bool> has_thrown_sticky;
  CURAIL_DETAIL_PROCESS_WIDE static inline constinit thread_local int unthrown_depth = 0;
  CURAIL_DETAIL_LOCAL static inline atomic<bool> has_exited;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
