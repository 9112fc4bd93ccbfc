// The simulated machine, and what every runtime call does: locking, failing on request, and the last-error slot.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <curail/sim/execution/block_runner.hpp>
#include <curail/sim/runtime/objects.hpp>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

namespace curail::sim {

/// What a GPU would know about a kernel from nvcc.
struct kernel_properties {
  int max_threads = 1024;  ///< From __launch_bounds__.
  int registers = 32;
  bool is_global = true;
  bool has_code = true;  ///< For this device.
};

}  // namespace curail::sim

namespace curail::sim::detail {

inline std::uint64_t seed_from_environment() {
  const char* const text = std::getenv("CURAIL_SIM_SEED");
  if (text == nullptr || *text == '\0') return 0;
  char* end = nullptr;
  const std::uint64_t seed = std::strtoull(text, &end, 10);
  if (*end != '\0' || *text == '-') {
    static_cast<void>(std::fprintf(stderr, "curail: CURAIL_SIM_SEED is '%s', not a whole number from 0 up\n", text));
    std::abort();
  }
  return seed;
}

/// What control.hpp can change, and put back.
struct settings {
  std::vector<device_state> devices{1};
  int driver_version = CUDART_VERSION;
  bool peer_access = true;
  std::uint64_t seed = seed_from_environment();
  std::map<const void*, kernel_properties> kernels;
  std::uint64_t failing_call = 0;
  cudaError_t failing_status = cudaSuccess;
  std::string failing_function;
  cudaError_t sticky = cudaSuccess;
  std::string finding;  ///< Waiting for the next wait.
};

struct machine_state : settings {
  std::recursive_mutex mutex;
  std::map<std::uintptr_t, std::shared_ptr<allocation>> allocations;
  handle_table<cudaStream_t, stream_state> streams;
  handle_table<cudaEvent_t, event_state> events;
  handle_table<cudaGraph_t, graph_state> graphs;
  handle_table<cudaGraphExec_t, graph_state> executables;
  handle_table<cudaMemPool_t, pool_state> pools;
  handle_table<cudaUserObject_t, void> user_objects;
  std::vector<std::shared_ptr<pool_state>> all_pools;  ///< A destroyed pool lasts until its memory is freed.
  std::map<int, cudaMemPool_t> default_pools;
  std::map<std::pair<int, std::thread::id>, std::shared_ptr<stream_state>> default_streams;  ///< Legacy: no thread.
  std::vector<std::shared_ptr<stream_state>> busy_streams;
  std::map<std::shared_ptr<capture_state>, cudaGraph_t> captures;
  std::map<const void*, std::shared_ptr<const kernel_symbols>> symbols;
  fiber_pool fibers;
  std::uint64_t calls = 0;
  std::map<std::string, std::uint64_t, std::less<>> calls_by_name;
  std::uint64_t bad_releases = 0;
};

/// Never destroyed, so that a global owner may outlive everything else.
CURAIL_DETAIL_PROCESS_WIDE inline machine_state& machine() {
  static auto* const state = new machine_state;
  return *state;
}

struct host_thread_state {
  int device = 0;
  cudaError_t last_error = cudaSuccess;
  cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;
  bool in_callback = false;
  char finding[1024]{};  ///< What cudaGetErrorString says of the last finding that this thread was given.
};

CURAIL_DETAIL_PROCESS_WIDE inline constinit thread_local host_thread_state caller;

/// Leaves a runtime call with its status; never seen outside the simulator.
struct api_failure {
  cudaError_t status;
};

inline void demand(bool condition, cudaError_t otherwise = cudaErrorInvalidValue) {
  if (!condition) throw api_failure{otherwise};
}

inline device_state& device_at(int index) {
  demand(index >= 0 && std::cmp_less(index, machine().devices.size()), cudaErrorInvalidDevice);
  return machine().devices[static_cast<std::size_t>(index)];
}

inline int attribute(cudaDeviceAttr which, int device = caller.device) {
  const auto& attributes = device_at(device).attributes;
  demand(attributes.contains(which));
  return attributes.at(which);
}

/// Counts the call, and says whether the machine lets it go ahead.
inline cudaError_t admit(std::string_view name) {
  machine_state& state = machine();
  auto counted = state.calls_by_name.find(name);
  if (counted == state.calls_by_name.end()) counted = state.calls_by_name.emplace(name, 0).first;
  ++counted->second;
  if (++state.calls == state.failing_call || name == state.failing_function) return state.failing_status;
  if (caller.in_callback || here.block != nullptr) return cudaErrorNotPermitted;
  if (state.driver_version < CUDART_VERSION) return cudaErrorInsufficientDriver;
  return state.devices.empty() ? cudaErrorNoDevice : cudaSuccess;
}

enum class call_kind {
  ordinary,
  query,    ///< Needs no context, so it survives a sticky error.
  release,  ///< Does its work even when it reports a failure: a GPU reclaims everything with the context.
};

inline cudaError_t run_call(std::string_view name, call_kind kind, void (*body)(const void*), const void* closure) {
  const std::lock_guard lock(machine().mutex);
  cudaError_t status = admit(name);
  if (status == cudaSuccess && kind != call_kind::query) status = machine().sticky;
  try {
    if (status == cudaSuccess || (kind == call_kind::release && status != cudaErrorNotPermitted)) body(closure);
  } catch (const api_failure& failure) {
    if (status == cudaSuccess) status = failure.status;
  } catch (const std::bad_alloc&) {
    status = cudaErrorMemoryAllocation;
  }
  if (status != cudaSuccess && status != cudaErrorNotReady) caller.last_error = status;
  return status;
}

template <call_kind Kind = call_kind::ordinary, class Body>
cudaError_t call(const Body& body, const char* name = __builtin_FUNCTION()) {
  return run_call(name, Kind, [](const void* closure) { (*static_cast<const Body*>(closure))(); }, &body);
}

template <class Body>
cudaError_t query_call(const Body& body, const char* name = __builtin_FUNCTION()) {
  return call<call_kind::query>(body, name);
}

template <class Body>
cudaError_t release_call(const Body& body, const char* name = __builtin_FUNCTION()) {
  return call<call_kind::release>(body, name);
}

template <class T>
T& output(T* pointer) {
  demand(pointer != nullptr);
  return *pointer;
}

template <class Handle, class State>
std::shared_ptr<State> lookup(const handle_table<Handle, State>& table, Handle handle,
                              cudaError_t otherwise = cudaErrorInvalidResourceHandle) {
  std::shared_ptr<State> state = table.find(handle);
  demand(state != nullptr, otherwise);
  return state;
}

/// For a release of something that is not there to release.
inline void demand_releasable(bool condition, cudaError_t otherwise = cudaErrorInvalidValue) {
  if (!condition) ++machine().bad_releases;
  demand(condition, otherwise);
}

template <class Handle, class State>
void remove(handle_table<Handle, State>& table, Handle handle) {
  demand_releasable(table.live.erase(handle) == 1, cudaErrorInvalidResourceHandle);
}

}  // namespace curail::sim::detail
