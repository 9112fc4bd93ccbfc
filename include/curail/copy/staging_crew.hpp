// A pool of worker threads for numbered pieces of work on host memory. They never call CUDA.
//
// They share only atomic counters with the caller, and sleep on a futex. So the caller never waits for a sleeping
// worker, a worker never waits for a caller that a signal has interrupted, and a forked child need only forget them.
#pragma once

#include <pthread.h>
#include <sched.h>

#include <curail/copy/usable_cpus.hpp>
#include <curail/core/system.hpp>
#include <curail/core/threading.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// Futex wait: sleeps unless the word differs from `seen`. It may wake spuriously.
inline void sleep_on(atomic<unsigned>& word, unsigned seen) noexcept {
  os::syscall(__NR_futex, &word, os::futex_wait_private, seen, nullptr);
}

inline void wake_from(atomic<unsigned>& word, int count) noexcept {
  os::syscall(__NR_futex, &word, os::futex_wake_private, count);
}

class staging_crew {
 public:
  static constexpr unsigned most_workers = 63;

  using piece_function = void (*)(void* job, unsigned piece) noexcept;

  /// Starts workers, which run this library's code, until there are `count` or pthread_create fails. Sets the affinity
  /// of all of them to usable_cpus().
  [[gnu::cold]] CURAIL_DETAIL_LOCAL void start(unsigned count, const void* library) noexcept {
    if (size_ != 0 && owner_.load() != library && size_ < count) stop(owner_.load());
    const cpu_set_t usable = usable_cpus();
    unsigned placed = CPU_EQUAL(&usable, &cpus_) ? size_ : 0;
    if (size_ < count) {
      // Workers block every signal but SIGSEGV and SIGBUS, which cannot be deferred.
      sigset_t blocked, before;
      os::sigfillset(&blocked);
      os::sigdelset(&blocked, os::sigsegv);
      os::sigdelset(&blocked, os::sigbus);
      os::pthread_sigmask(os::sig_setmask, &blocked, &before);
      while (size_ < count && pthread_create(&threads_[size_], nullptr, serve, this) == 0) {
        pthread_setname_np(threads_[size_++], "curail-copy");
      }
      owner_.store(library);
      os::pthread_sigmask(os::sig_setmask, &before, nullptr);
    }
    cpus_ = usable;
    for (; placed < size_; ++placed) pthread_setaffinity_np(threads_[placed], sizeof cpus_, &cpus_);
  }

  /// Ends the threads if they run this library's code. A job in progress goes on without them.
  [[gnu::noinline]] void stop(const void* library) noexcept {
    if (library == nullptr || !owner_.replace(library, nullptr)) return;
    is_stopping_.store(true);
    bell_.fetch_add(1);
    wake_from(bell_, most_workers);
    while (size_ > 0) pthread_join(threads_[--size_], nullptr);
    is_stopping_.store(false);
  }

  [[nodiscard]] const void* owner() const noexcept { return owner_.load(); }

  /// The job must live until every piece that is offered has been done.
  void begin(piece_function function, void* job) noexcept {
    function_ = function;
    job_ = job;
    first_ = next_.load();
    is_busy_.store(true);
  }

  /// Lets the job's first `count` pieces be taken, in order.
  void offer(unsigned count) noexcept {
    offered_.store(first_ + count);
    bell_.fetch_add(1);
    if (sleepers_.load() != 0) wake_from(bell_, 1);  // Waking is slow, so that worker wakes the others.
  }

  void end() noexcept { is_busy_.store(false); }

  /// Does one piece, if there is one to take.
  [[gnu::noinline]] bool help() noexcept {
    for (unsigned piece = next_.load(); piece != offered_.load(); piece = next_.load()) {
      if (!next_.replace(piece, piece + 1)) continue;
      function_(job_, piece - first_);
      return true;
    }
    return false;
  }

 private:
  CURAIL_DETAIL_LOCAL static void* serve(void* crew) noexcept {
    constexpr int patience = 400;  // Some 200 us: within a job, the next offer comes sooner than a sleeper would wake.
    staging_crew& self = *static_cast<staging_crew*>(crew);
    for (int idle = 0;;) {
      const unsigned bell = self.bell_.load();
      if (self.is_stopping_.load()) return nullptr;
      if (self.help()) {
        idle = 0;
      } else if (self.is_busy_.load() && ++idle < patience) {
        sched_yield();
      } else {
        self.sleepers_.fetch_add(1);
        sleep_on(self.bell_, bell);
        if (self.sleepers_.fetch_add(~0U) > 1 && self.is_busy_.load()) wake_from(self.bell_, 2);
        idle = 0;
      }
    }
  }

  // Piece numbers continue across jobs, so a slow worker's compare-and-swap cannot claim a later job's piece (ABA).
  atomic<unsigned> next_;
  atomic<unsigned> offered_;
  atomic<unsigned> bell_;
  atomic<unsigned> sleepers_;
  atomic<bool> is_busy_;
  atomic<bool> is_stopping_;
  atomic<const void*> owner_;
  unsigned first_ = 0;
  piece_function function_ = nullptr;
  void* job_ = nullptr;
  unsigned size_ = 0;
  pthread_t threads_[most_workers]{};
  cpu_set_t cpus_{};
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
