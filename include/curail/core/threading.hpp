// The few thread primitives that the library needs. They are what <thread>, <mutex> and <condition_variable> wrap;
// including those would add half again to the time that a small CUDA file takes to compile.
#pragma once

#include <pthread.h>

#include <ctime>
#include <curail/config.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// Constant-initialised and trivially destructible, so a global mutex is usable from start-up to exit.
class mutex {
 public:
  constexpr mutex() noexcept = default;
  mutex(const mutex&) = delete;
  mutex& operator=(const mutex&) = delete;

 private:
  friend class lock;
  pthread_mutex_t handle_ = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t changed_ = PTHREAD_COND_INITIALIZER;
};

/// A moment this many milliseconds from now.
inline timespec deadline(long milliseconds) noexcept {
  timespec at{};
  clock_gettime(CLOCK_REALTIME, &at);
  const long nanoseconds = at.tv_nsec + (milliseconds * 1'000'000);
  return {at.tv_sec + (nanoseconds / 1'000'000'000), nanoseconds % 1'000'000'000};
}

class [[nodiscard]] lock {
 public:
  explicit lock(mutex& held) noexcept : held_(held) { pthread_mutex_lock(&held_.handle_); }
  ~lock() { pthread_mutex_unlock(&held_.handle_); }
  lock(const lock&) = delete;
  lock& operator=(const lock&) = delete;

  /// Condition-variable wait for notify(). Call it in a loop.
  void wait() const noexcept { pthread_cond_wait(&held_.changed_, &held_.handle_); }
  /// The same, but false once the deadline has passed.
  [[nodiscard]] bool wait_until(const timespec& until) const noexcept {
    return pthread_cond_timedwait(&held_.changed_, &held_.handle_, &until) == 0;
  }
  void notify() const noexcept { pthread_cond_broadcast(&held_.changed_); }

 private:
  mutex& held_;
};

/// Sequentially consistent.
template <class T>
class atomic {
 public:
  constexpr atomic(T initial = T()) noexcept : value_(initial) {}
  atomic(const atomic&) = delete;
  atomic& operator=(const atomic&) = delete;

  [[nodiscard]] T load() const noexcept { return __atomic_load_n(&value_, __ATOMIC_SEQ_CST); }
  void store(T value) noexcept { __atomic_store_n(&value_, value, __ATOMIC_SEQ_CST); }
  /// A release store, which costs no more than a plain one on x86.
  void publish(T value) noexcept { __atomic_store_n(&value_, value, __ATOMIC_RELEASE); }
  T exchange(T value) noexcept { return __atomic_exchange_n(&value_, value, __ATOMIC_SEQ_CST); }
  T fetch_add(T amount) noexcept { return __atomic_fetch_add(&value_, amount, __ATOMIC_SEQ_CST); }
  bool replace(T expected, T value) noexcept {
    return __atomic_compare_exchange_n(&value_, &expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
  }

 private:
  T value_;
};

/// Runs work() on a new thread, and joins in the destructor. `work` must outlive this object.
class thread {
 public:
  template <class Work>
  explicit thread(Work& work) noexcept : started_(pthread_create(&handle_, nullptr, run<Work>, &work) == 0) {}
  ~thread() {
    if (started_) pthread_join(handle_, nullptr);
  }
  thread(const thread&) = delete;
  thread& operator=(const thread&) = delete;

  /// False if pthread_create failed.
  [[nodiscard]] bool started() const noexcept { return started_; }

 private:
  template <class Work>
  static void* run(void* work) noexcept {
    (*static_cast<Work*>(work))();
    return nullptr;
  }

  pthread_t handle_{};
  bool started_;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
