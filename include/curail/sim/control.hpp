// Lets a test shape the simulated machine, make it fail, and count what it holds. cuda_runtime.h includes this.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <curail/sim/execution/executor.hpp>
#include <curail/sim/runtime/calls.hpp>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>

namespace curail::sim {
namespace detail {

template <class Change>
auto with_machine(Change change) {
  const machine_lock lock;
  return change(machine());
}

inline void require_range(const char* what, long long value, long long lowest, long long highest) {
  if (value < lowest || value > highest) {
    throw std::out_of_range(std::string("curail: ") + what + " of " + std::to_string(value) + " is outside " +
                            std::to_string(lowest) + " to " + std::to_string(highest));
  }
}

inline device_settings& existing_device(machine_state& state, int index) {
  require_range("a device index", index, 0, static_cast<long long>(state.devices.size()) - 1);
  return state.devices[static_cast<std::size_t>(index)];
}

inline std::size_t existing_call(std::string_view function) {
  const std::size_t index = call_index(function);
  if (index == no_such_call) {
    throw std::out_of_range("curail: the simulator has no runtime call '" + std::string(function) + "' that can fail");
  }
  return index;
}

/// Handles that the library holds for itself. Guarded by the machine's lock, and never destroyed.
CURAIL_DETAIL_PROCESS_WIDE inline std::set<std::uintptr_t>& uncounted() {
  static auto* const handles = new std::set<std::uintptr_t>;
  return *handles;
}

inline void leave_uncounted(const void* handle) {
  const machine_lock lock;
  uncounted().insert(address_of(handle));
}

template <class Table>
std::size_t count_programs(const Table& table) {
  std::size_t count = 0;
  for (const auto& [handle, state] : table.live) count += 1 - uncounted().count(handle);
  return count;
}

}  // namespace detail

/// Finishes queued work, then undoes every setting, every requested failure and any sticky error. Live objects stay as
/// they are.
inline void reset() {
  detail::with_machine([](detail::machine_state& state) {
    detail::run_device(detail::every_device);
    static_cast<detail::settings&>(state) = {.seed = detail::seed_from_environment()};
    static_cast<detail::injected_failures&>(detail::calls) = {};
    detail::fiber_executor::instance().properties.clear();
    detail::caller = {};
  });
}

/// Sets how many devices there are. Throws std::out_of_range outside 0 to 64.
inline void set_device_count(int count) {
  detail::require_range("a device count", count, 0, 64);
  detail::with_machine([=](detail::machine_state& state) { state.devices.resize(static_cast<std::size_t>(count)); });
}

/// Sets what cudaDeviceGetAttribute reports. Throws std::out_of_range for a negative value or a missing device.
inline void set_attribute(int device, cudaDeviceAttr which, int value) {
  detail::require_range("an attribute", value, 0, 2147483647);
  detail::with_machine([=](detail::machine_state& state) {
    detail::existing_device(state, device).capabilities[static_cast<detail::capability>(which)] = value;
  });
}

/// Sets how much memory a device has. Throws std::out_of_range for a missing device.
inline void set_memory_bytes(int device, std::size_t bytes) {
  detail::with_machine(
      [=](detail::machine_state& state) { detail::existing_device(state, device).memory_bytes = bytes; });
}

/// Sets what cudaDriverGetVersion reports: 12040 for 12.4, and 0 for no driver.
inline void set_driver_version(int version) {
  const detail::machine_lock lock;
  detail::calls.driver_version = version;
}

/// Sets whether devices can enable access to each other's memory.
inline void set_peer_access(bool possible) {
  detail::with_machine([=](detail::machine_state& state) { state.peer_access = possible; });
}

/// Overrides CURAIL_SIM_SEED for the kernels that run from now on.
inline void set_seed(std::uint64_t seed) {
  detail::with_machine([=](detail::machine_state& state) { state.seed = seed; });
}

/// Sets how long work stays queued before it runs without a wait. It is 250 ms at first, and 0 means never. Throws
/// std::out_of_range above an hour.
inline void set_idle_time(std::chrono::milliseconds time) {
  detail::require_range("an idle time in milliseconds", time.count(), 0, 3'600'000);
  detail::with_machine([=](detail::machine_state& state) {
    state.idle_time = time;
    detail::idle_runner::wake();
    detail::idle_runner::watch();
  });
}

/// Tells the simulator what nvcc would know about a kernel. Throws std::out_of_range unless it has 1 to 255 registers.
template <class... Parameters>
void set_kernel_properties(void (*kernel)(Parameters...), const kernel_properties& properties) {
  detail::require_range("a register count", properties.registers, 1, 255);
  const detail::machine_lock lock;
  detail::fiber_executor::instance().properties[reinterpret_cast<const void*>(kernel)] = properties;
}

/// Makes the nth runtime call from now fail, counting from 1; 0 cancels. A call that releases something still does.
inline void fail_call(std::uint64_t nth, cudaError_t status = cudaErrorUnknown) {
  const detail::machine_lock lock;
  detail::calls.failing_call = nth == 0 ? 0 : detail::calls.total + nth;
  detail::calls.failing_status = static_cast<detail::status>(status);
}

/// Makes every call of one runtime function fail, such as "cudaHostRegister"; an empty name cancels.
/// Throws std::out_of_range for a name that is no such function.
inline void fail_calls_to(std::string_view function, cudaError_t status = cudaErrorUnknown) {
  const std::size_t index = function.empty() ? detail::no_such_call : detail::existing_call(function);
  const detail::machine_lock lock;
  detail::calls.failing_function = index;
  detail::calls.failing_status = static_cast<detail::status>(status);
}

/// The runtime calls so far that could have failed.
[[nodiscard]] inline std::uint64_t call_count() {
  const detail::machine_lock lock;
  return detail::calls.total;
}

/// The calls of one function so far. Throws std::out_of_range for a name that fail_calls_to would refuse.
[[nodiscard]] inline std::uint64_t call_count(std::string_view function) {
  const std::size_t index = detail::existing_call(function);
  const detail::machine_lock lock;
  return detail::calls.by_name[index];
}

/// Counts of the runtime's objects, as `live_resources` returns them.
struct resources {
  std::size_t allocations = 0;   ///< Memory of every kind, and pinned ranges.
  std::size_t streams = 0;       ///< Streams, apart from the default ones.
  std::size_t events = 0;        ///< Events.
  std::size_t graphs = 0;        ///< Graphs, their instantiations and their user objects.
  std::size_t pools = 0;         ///< Memory pools.
  std::size_t bad_releases = 0;  ///< Releases of something that was already released, or never made.

  /// Whether every count is equal.
  friend bool operator==(const resources&, const resources&) = default;
};

/// What the program has made and not released.
[[nodiscard]] inline resources live_resources() {
  return detail::with_machine([](detail::machine_state& state) {
    resources live{0,
                   detail::count_programs(state.streams),
                   detail::count_programs(state.events),
                   state.graphs.live.size() + state.executables.live.size() + state.user_objects.live.size(),
                   state.pools.live.size(),
                   state.bad_releases};
    for (const auto& [address, memory] : state.allocations) {
      if (memory->held && memory->from != detail::origin::variable) ++live.allocations;
    }
    return live;
  });
}

}  // namespace curail::sim
