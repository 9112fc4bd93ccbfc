// The machine: the state of all devices, and the lock that every function of this folder expects to be held.
#pragma once

#include <condition_variable>
#include <mutex>
#include <string_view>

#include "device/capabilities.hpp"
#include "device/executor.hpp"
#include "device/objects.hpp"

namespace curail::tools::device {

/// What a test can change, and sim::reset() restores.
struct settings {
  std::vector<device_settings> devices{1};
  bool peer_access = true;
  std::uint64_t seed = 0;
  std::chrono::milliseconds idle_time{250};
  std::optional<int> driver_version{};  ///< Unset for one that matches the runtime.
  std::uint64_t failing_call = 0;       ///< Fault injection: the call's number among all calls.
  std::string failing_function{};
  status call_failure = status::success, function_failure = status::success;
  status sticky = status::success;
  std::string finding{};         ///< Pending: the next wait reports it.
  std::string unread_finding{};  ///< Failed a wait, but cudaGetErrorString has not fetched it since.
};

struct deferred_call {
  void (*function)(void*);
  void* data;
};

/// The hooks through which checks observe the device. Called with the machine locked.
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

  /// A device-to-host copy reads only uninitialized bytes.
  virtual void read_unwritten(const allocation& /*memory*/, const work& /*copy*/) {}

  // The rest are called only if follows_hazards is set.
  virtual void queued(task& added) = 0;
  virtual void begin(task& next) = 0;
  virtual void end(task& finished) = 0;
  virtual void settled(const task_chain& chain) = 0;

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
  bool is_forked = false;  ///< Forked after the first CUDA call, so the device is unusable.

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
  std::map<std::pair<int, std::thread::id>, stream_pointer> default_streams;  ///< The legacy one has a null thread id.
  std::vector<std::shared_ptr<capture_state>> captures;
  std::map<std::uint64_t, task_pointer> unfinished;  ///< By serial.
  std::map<std::shared_ptr<task_chain>, task_pointer>
      unsettled;  ///< Each chain's last task that has run and is not settled.
  std::vector<deferred_call> after_unlocking;

  std::uint64_t calls = 0;
  std::map<std::string_view, std::uint64_t> calls_by_name;
  std::uint64_t last_serial = 0;  ///< Numbers tasks, allocations, captures and streams.
  std::uint64_t last_grid_id = 0;
  std::uint64_t bad_releases = 0;
  bool was_reset = false;
};

/// Never destroyed, so that a global owner may outlive everything else.
machine_state& machine();

struct host_thread_state {
  int device = 0;
  status last_error = status::success;
  capture_mode mode = capture_mode::global;
  const char* call = "";
  bool has_own_default_stream = false;  ///< During a call compiled with --default-stream per-thread.
  bool in_kernel_or_callback = false;   ///< In a kernel or a host callback, which may not call the runtime.
  char finding[1024]{};                 ///< The last finding that this thread was given.
};

inline constinit thread_local host_thread_state caller;

/// The thread's current runtime call. The backtrace is optional, since it takes a microsecond.
call_site current_call(bool needs_stack = true);

call_site call_that_makes(const work& what);

/// Unlocks the machine around the program's own code, which may take long and may need the lock.
class [[nodiscard]] unlocked_scope {
 public:
  unlocked_scope() : was_inside_(std::exchange(caller.in_kernel_or_callback, true)) { machine().mutex.unlock(); }
  ~unlocked_scope() {
    machine().mutex.lock();
    caller.in_kernel_or_callback = was_inside_;
  }
  unlocked_scope(const unlocked_scope&) = delete;
  unlocked_scope& operator=(const unlocked_scope&) = delete;

 private:
  bool was_inside_;
};

class [[nodiscard]] machine_lock {
 public:
  machine_lock() { machine().mutex.lock(); }
  ~machine_lock();
  machine_lock(const machine_lock&) = delete;
  machine_lock& operator=(const machine_lock&) = delete;
};

inline bool is_device(int index) { return index >= 0 && std::cmp_less(index, machine().devices.size()); }

device_settings& device_at(int index);

inline context& context_of(int device) { return device_at(device).primary; }

int capability_of(capability which, int device = caller.device);
void begin_use();

/// Counts and refuses an invalid release. After a device reset it is no finding, since owners may outlive a reset.
void demand_releasable(bool condition, status otherwise = status::invalid_value);

template <class State>
void remove(handle_table<State>& table, const void* handle, status otherwise = status::invalid_handle) {
  if (handle == nullptr) ++machine().bad_releases;
  demand(handle != nullptr, otherwise);
  demand_releasable(table.live.erase(address_of(handle)) == 1, otherwise);
}

}  // namespace curail::tools::device
