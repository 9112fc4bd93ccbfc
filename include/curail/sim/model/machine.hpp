// All the state of the modelled machine, and the lock that every other file of the model expects to be held.
#pragma once

#include <pthread.h>

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <curail/sim/model/device.hpp>
#include <curail/sim/model/objects.hpp>
#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#define CURAIL_DETAIL_PROCESS_WIDE __attribute__((visibility("default")))

namespace curail::sim::detail {

/// What a test can change, and put back.
struct settings {
  std::vector<device_settings> devices{1};
  bool peer_access = true;
  std::uint64_t seed = 0;
  std::chrono::milliseconds idle_time{250};
  status sticky = status::success;
  std::string finding{};         ///< Waiting for the next wait.
  std::string unread_finding{};  ///< A wait has failed for it, and nobody has asked for its text since.
};

struct deferred_call {
  void (*function)(void*);
  void* data;
};

/// Looks for bugs in what the model does. It is called with the model locked.
class work_inspector {
 public:
  [[nodiscard]] virtual std::shared_ptr<const std::vector<const void*>> stack() = 0;

  /// The process has made its first call that needs a device.
  virtual void first_use() {}

  /// `kernel` is the mangled name for a launch, and else null.
  virtual void mistaken_call(const std::string& /*mistake*/, const char* /*kernel*/) {}

  /// Before the memory leaves the table.
  virtual void released(const allocation& /*memory*/) {}

  /// Before a device's memory is freed by a reset.
  virtual void resetting(int /*device*/) {}

  /// A copy takes to the host bytes of which none has been written.
  virtual void read_unwritten(const allocation& /*memory*/, const work& /*copy*/) {}

  // The rest are called only while hazards are followed.
  virtual void queued(task& added) = 0;
  virtual void begin(task& next) = 0;
  virtual void end(task& finished) = 0;
  virtual void settled(const lane& chain) = 0;

 protected:
  ~work_inspector() = default;
};

struct machine_state : settings {
  std::mutex mutex;
  std::condition_variable task_finished;
  std::atomic<int> waiting_threads{0};
  executor* kernels = nullptr;
  work_inspector* inspector = nullptr;
  bool tracks_writes = false;
  bool follows_hazards = false;
  std::atomic<bool> is_exiting{false};
  bool is_used = false;
  bool is_forked = false;  ///< From a process that had used the device, so this one cannot.

  std::map<std::uintptr_t, std::shared_ptr<allocation>> allocations;
  std::map<int, memory_use> use;  ///< By device.
  handle_table<stream_state> streams;
  handle_table<event_state> events;
  handle_table<graph_state> graphs;
  borrowed_table<graph_state> bodies;
  borrowed_table<condition_state> conditions;
  handle_table<executable_graph> executables;
  handle_table<pool_state> pools;
  handle_table<void> user_objects;
  std::vector<std::shared_ptr<pool_state>> all_pools;  ///< A destroyed pool lasts until its memory is freed.
  std::map<int, std::uintptr_t> default_pools;
  std::map<std::pair<int, std::thread::id>, stream_pointer> default_streams;  ///< The legacy one has no thread.
  std::vector<std::shared_ptr<capture_state>> captures;
  std::map<std::uint64_t, task_pointer> unfinished;         ///< By serial.
  std::map<std::shared_ptr<lane>, task_pointer> unsettled;  ///< Each lane's last task that has run and is not settled.
  std::vector<deferred_call> after_unlocking;

  std::uint64_t last_serial = 0;  ///< Of tasks, allocations and captures.
  std::uint64_t last_grid_id = 0;
  std::uint64_t bad_releases = 0;
  bool was_reset = false;
};

/// Never destroyed, so that a global owner may outlive everything else.
CURAIL_DETAIL_PROCESS_WIDE inline machine_state& machine() {
  static auto* const state = new machine_state;
  return *state;
}

struct host_thread_state {
  int device = 0;
  status last_error = status::success;
  capture_mode mode = capture_mode::global;
  const char* call = "";
  bool has_own_default_stream = false;  ///< During a call from code that was compiled so.
  bool is_called_back = false;          ///< It runs a kernel or a host callback, which may not call the runtime.
  char finding[1024]{};                 ///< The last finding that this thread was given.
};

CURAIL_DETAIL_PROCESS_WIDE inline constinit thread_local host_thread_state caller;

/// The call that this thread is in. Its stack takes a microsecond to find.
inline call_site current_call(bool needs_stack = true) {
  return {caller.call, needs_stack && machine().inspector != nullptr ? machine().inspector->stack() : nullptr};
}

inline call_site call_that_makes(const work& what) {
  return current_call(what.kind == work_kind::free || ((machine().follows_hazards || machine().tracks_writes) &&
                                                       (what.written.data != nullptr || what.memory != nullptr)));
}

/// Runs the program's own code, which may take long and may ask for the lock.
class [[nodiscard]] unlocked_scope {
 public:
  unlocked_scope() : was_called_back_(std::exchange(caller.is_called_back, true)) { machine().mutex.unlock(); }
  ~unlocked_scope() {
    machine().mutex.lock();
    caller.is_called_back = was_called_back_;
  }
  unlocked_scope(const unlocked_scope&) = delete;
  unlocked_scope& operator=(const unlocked_scope&) = delete;

 private:
  bool was_called_back_;
};

class [[nodiscard]] machine_lock {
 public:
  machine_lock() { machine().mutex.lock(); }
  ~machine_lock() {
    while (!machine().after_unlocking.empty()) {
      const std::vector<deferred_call> calls = std::exchange(machine().after_unlocking, {});
      const unlocked_scope unlocked;
      for (const deferred_call& each : calls) each.function(each.data);
    }
    machine().mutex.unlock();
  }
  machine_lock(const machine_lock&) = delete;
  machine_lock& operator=(const machine_lock&) = delete;
};

inline bool is_device(int index) { return index >= 0 && std::cmp_less(index, machine().devices.size()); }

inline device_settings& device_at(int index) {
  demand(is_device(index), status::invalid_device);
  return machine().devices[static_cast<std::size_t>(index)];
}

inline int capability_of(capability which, int device = caller.device) {
  const auto& capabilities = device_at(device).capabilities;
  demand(capabilities.contains(which));
  return capabilities.at(which);
}

inline void begin_use() {
  if (std::exchange(machine().is_used, true)) return;
  const auto in_child = [] {
    machine().is_forked = true;
    machine().mutex.unlock();
  };
  pthread_atfork([] { machine().mutex.lock(); }, [] { machine().mutex.unlock(); }, in_child);
  if (machine().inspector != nullptr) machine().inspector->first_use();
}

/// For a release of something that is not there to release. Owners that outlive a reset are not blamed.
inline void demand_releasable(bool condition, status otherwise = status::invalid_value) {
  if (!condition) ++machine().bad_releases;
  demand(condition || !machine().was_reset, otherwise);
  demand(condition, otherwise, [] {
    return std::string(caller.call) + " was given something that has been released, or that it is not the call for";
  });
}

template <class State>
void remove(handle_table<State>& table, const void* handle, status otherwise = status::invalid_handle) {
  if (handle == nullptr) ++machine().bad_releases;
  demand(handle != nullptr, otherwise);
  demand_releasable(table.live.erase(address_of(handle)) == 1, otherwise);
}

}  // namespace curail::sim::detail
