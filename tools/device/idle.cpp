#include "device/idle.hpp"

#include <pthread.h>

#include <algorithm>
#include <csignal>

#include "device/tasks.hpp"

namespace curail::tools::device {
namespace {

class idle_runner {
 public:
  static void watch() {
    if (is_watching || has_stopped || machine().idle_time.count() == 0 || working == most_at_once) return;
    static const idle_runner until_exit;
    for (const pthread_t each : std::exchange(ended(), {})) pthread_join(each, nullptr);  // They have left the lock.

    // Block signals, so that they go to the program's threads. A kernel's faults cannot be blocked.
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    is_watching = pthread_create(&watcher, nullptr, serve, nullptr) == 0;
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    if (is_watching) pthread_setname_np(watcher, "curail");
  }

  static void wake() { alarm().notify_all(); }

  idle_runner(const idle_runner&) = delete;
  idle_runner& operator=(const idle_runner&) = delete;

 private:
  static constexpr int most_at_once = 128;  ///< A GPU's limit on concurrent kernels.

  idle_runner() = default;

  /// A kernel that is still running is left to end with the process, as on a GPU.
  ~idle_runner() {
    std::unique_lock lock(machine().mutex);
    has_stopped = true;
    if (machine().is_forked) return;
    wake();
    std::vector<pthread_t> leaving = std::exchange(ended(), {});
    if (is_watching) leaving.push_back(watcher);
    lock.unlock();
    for (const pthread_t each : leaving) pthread_join(each, nullptr);
  }

  static std::condition_variable& alarm() {
    static auto* const made = new std::condition_variable;
    return *made;
  }

  static std::vector<pthread_t>& ended() {
    static auto* const made = new std::vector<pthread_t>;
    return *made;
  }

  static bool has_work() { return !has_stopped && machine().idle_time.count() != 0 && !machine().unfinished.empty(); }

  /// Null if none has waited long enough.
  static task_pointer due_task() {
    const task_pointer oldest = has_work() ? oldest_ready_task() : nullptr;
    return oldest != nullptr && oldest->time + machine().idle_time <= std::chrono::steady_clock::now() ? oldest
                                                                                                       : nullptr;
  }

  /// Sleeps until a task is due and no worker has just started one, then starts a new watcher and runs the due tasks.
  static void* serve(void* /*nothing*/) {
    machine_state& state = machine();
    std::unique_lock lock(state.mutex);
    while (has_work()) {
      const time_point now = std::chrono::steady_clock::now();
      const task_pointer oldest = oldest_ready_task();
      const time_point since =
          std::max(oldest != nullptr ? oldest->time : now, working != 0 ? last_start : time_point());
      if (since + state.idle_time <= now) break;
      alarm().wait_until(lock, since + state.idle_time);
    }
    is_watching = false;
    ++working;
    while (const task_pointer next = due_task()) {
      last_start = std::chrono::steady_clock::now();
      watch();
      advance_to(next, state.finding);
      if (next->tells_host) settle(next);
    }
    --working;
    if (has_work()) watch();
    ended().push_back(pthread_self());
    return nullptr;
  }

  static task_pointer oldest_ready_task() {
    for (const auto& [serial, each] : machine().unfinished) {
      if (!each->started && std::all_of(each->after.begin(), each->after.end(), is_done)) return each;
    }
    return nullptr;
  }

  static inline pthread_t watcher{};
  static inline bool is_watching = false;
  static inline int working = 0;
  static inline time_point last_start{};
  static inline bool has_stopped = false;
};

}  // namespace

void watch_for_idle_work(bool has_new_idle_time) {
  if (has_new_idle_time) idle_runner::wake();
  idle_runner::watch();
}

}  // namespace curail::tools::device
