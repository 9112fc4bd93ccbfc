// The pool of host threads that run a launch.
#pragma once

#include <pthread.h>

#include <chrono>
#include <condition_variable>
#include <csignal>
#include <functional>
#include <mutex>
#include <vector>

namespace curail::tools::emulate {

class helpers {
 public:
  /// Calls `work`, which must not throw, on this thread and on up to `wanted` others that are free before it returns.
  static void share(const std::function<void()>& work, unsigned wanted) {
    static auto& pool = *new helpers;  // Leaked: a kernel may be running at exit.
    job posted{work, wanted};
    if (wanted != 0) pool.offer(posted);
    work();
    if (wanted != 0) pool.withdraw(posted);
  }

 private:
  struct job {
    const std::function<void()>& work;
    unsigned wanted;
    unsigned inside = 0;
  };

  void offer(job& posted) {
    const std::lock_guard lock(mutex_);
    while (threads_ < posted.wanted && start_thread()) ++threads_;
    jobs_.push_back(&posted);
    for (unsigned count = 0; count < posted.wanted; ++count) has_job_.notify_one();
  }

  void withdraw(job& posted) {
    std::unique_lock lock(mutex_);
    std::erase(jobs_, &posted);
    has_left_.wait(lock, [&] { return posted.inside == 0; });
  }

  /// Blocks all signals in the new thread, so that they go to the program's own.
  bool start_thread() noexcept {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread{};
    const bool has_started =
        pthread_create(
            &thread, nullptr, [](void* self) -> void* { return static_cast<helpers*>(self)->serve(), nullptr; },
            this) == 0;
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    if (has_started) pthread_setname_np(thread, "curail-run");
    if (has_started) pthread_detach(thread);
    return has_started;
  }

  /// Exits when idle, or a program whose last thread calls pthread_exit would never end.
  void serve() {
    std::unique_lock lock(mutex_);
    while (has_job_.wait_for(lock, std::chrono::seconds(1), [this] { return !jobs_.empty(); })) {
      job& taken = *jobs_.front();
      if (--taken.wanted == 0) jobs_.erase(jobs_.begin());
      ++taken.inside;
      lock.unlock();
      taken.work();
      lock.lock();
      if (--taken.inside == 0) has_left_.notify_all();
    }
    --threads_;
  }

  std::mutex mutex_;
  std::condition_variable has_job_, has_left_;
  std::vector<job*> jobs_;
  unsigned threads_ = 0;
};

}  // namespace curail::tools::emulate
