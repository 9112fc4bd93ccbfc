// A host may wait for the device without calling the runtime, by polling a flag. So work that has been queued for the
// idle time is run by a thread of its own, which exists only while work is queued.
#pragma once

#include <pthread.h>

#include <chrono>
#include <condition_variable>
#include <csignal>
#include <curail/sim/model/tasks.hpp>
#include <mutex>
#include <new>

namespace curail::sim::detail {

class CURAIL_DETAIL_PROCESS_WIDE idle_runner {
 public:
  /// Call it after queueing work. If the system has no thread to give, work still runs when it is waited for.
  static void watch() {
    if (is_active || has_stopped || machine().idle_time.count() == 0) return;
    static const idle_runner until_exit;
    if (is_joinable) pthread_join(handle, nullptr);  // It has let go of the lock for good.

    // The program's signals go to the program's threads. Those of a faulty kernel cannot be put off.
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    is_active = is_joinable = pthread_create(&handle, nullptr, serve, nullptr) == 0;
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    if (is_active) pthread_setname_np(handle, "curail");
  }

  /// Call it after changing the idle time.
  static void wake() { alarm().notify_all(); }

  idle_runner(const idle_runner&) = delete;
  idle_runner& operator=(const idle_runner&) = delete;

 private:
  idle_runner() {
    pthread_atfork([] { machine().mutex.lock(); }, [] { machine().mutex.unlock(); }, after_fork);
  }

  /// A kernel that is still running is left to end with the process, as on a GPU.
  ~idle_runner() {
    std::unique_lock lock(machine().mutex);
    has_stopped = true;
    wake();
    if (!is_joinable || is_working) return;
    lock.unlock();
    pthread_join(handle, nullptr);
  }

  /// The child has no other thread, but its condition variables remember them.
  static void after_fork() {
    is_active = is_joinable = is_working = false;
    new (&alarm()) std::condition_variable;
    new (&machine().task_finished) std::condition_variable;
    machine().mutex.unlock();
  }

  static std::condition_variable& alarm() {
    static auto* const made = new std::condition_variable;
    return *made;
  }

  static void* serve(void* /*nothing*/) {
    machine_state& state = machine();
    std::unique_lock lock(state.mutex);
    while (!has_stopped && state.idle_time.count() != 0 && !state.unfinished.empty()) {
      const time_point now = std::chrono::steady_clock::now();
      if (const task_pointer oldest = oldest_ready_task(); oldest == nullptr || now < oldest->time + state.idle_time) {
        alarm().wait_until(lock, (oldest != nullptr ? oldest->time : now) + state.idle_time);
      } else {
        is_working = true;
        advance_to(oldest, state.finding);
        if (oldest->tells_host) settle(oldest);
        is_working = false;
      }
    }
    is_active = false;
    return nullptr;
  }

  static task_pointer oldest_ready_task() {
    for (const auto& [serial, each] : machine().unfinished) {
      if (!each->started && std::all_of(each->after.begin(), each->after.end(), is_done)) return each;
    }
    return nullptr;
  }

  static inline pthread_t handle{};
  static inline bool is_active = false;
  static inline bool is_joinable = false;
  static inline bool is_working = false;
  static inline bool has_stopped = false;
};

}  // namespace curail::sim::detail
