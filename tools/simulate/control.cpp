// The functions of <curail/sim/control.hpp>.
#include <algorithm>
#include <set>
#include <stdexcept>
#include <string>

#include "device/idle.hpp"
#include "device/tasks.hpp"
#include "simulate/executor.hpp"

namespace curail::sim {
namespace {

using namespace tools::device;

void require_range(const char* what, long long value, long long lowest, long long highest) {
  if (value < lowest || value > highest) {
    throw std::out_of_range(std::string("curail: ") + what + " of " + std::to_string(value) + " is outside " +
                            std::to_string(lowest) + " to " + std::to_string(highest));
  }
}

device_settings& existing_device(int index) {
  require_range("a device index", index, 0, static_cast<long long>(machine().devices.size()) - 1);
  return device_at(index);
}

/// Returns a static copy of the name. Throws if no runtime call that can fail has that name.
std::string_view existing_call(std::string_view function) {
  static constexpr std::string_view names[] = {
#include "failing_calls.inc"
  };
  if (const auto* const found = std::ranges::find(names, function); found != std::end(names)) return *found;
  throw std::out_of_range("curail: the simulator has no runtime call '" + std::string(function) + "' that can fail");
}

/// Guarded by the machine's lock.
std::set<std::uintptr_t>& uncounted() {
  static auto& handles = *new std::set<std::uintptr_t>;
  return handles;
}

template <class State>
std::size_t count_programs(const handle_table<State>& table) {
  std::size_t count = 0;
  for (const auto& [handle, state] : table.live) count += 1 - uncounted().count(handle);
  return count;
}

template <class Field, class Value>
void set_locked(Field settings::* field, const Value& value) {
  const machine_lock lock;
  machine().*field = value;
}

}  // namespace

void detail::leave_uncounted(const void* handle) {
  const machine_lock lock;
  uncounted().insert(address_of(handle));
}

void detail::describe_kernel(const void* kernel, const kernel_properties& properties) {
  require_range("a register count", properties.registers, 1, 255);
  const machine_lock lock;
  given_properties()[kernel] = properties;
}

void reset() {
  const machine_lock lock;
  run_device(every_device);
  static_cast<settings&>(machine()) = {.seed = detail::seed_from_environment()};
  detail::given_properties().clear();
  caller = {};
}

void set_device_count(int count) {
  require_range("a device count", count, 0, 64);
  const machine_lock lock;
  machine().devices.resize(static_cast<std::size_t>(count));
}

void set_attribute(int device, cudaDeviceAttr which, int value) {
  require_range("an attribute", value, 0, 2147483647);
  const machine_lock lock;
  existing_device(device).capabilities[static_cast<capability>(which)] = value;
}

void set_memory_bytes(int device, std::size_t bytes) {
  const machine_lock lock;
  existing_device(device).memory_bytes = bytes;
}

void set_driver_version(int version) { set_locked(&settings::driver_version, version); }
void set_peer_access(bool possible) { set_locked(&settings::peer_access, possible); }
void set_seed(std::uint64_t seed) { set_locked(&settings::seed, seed); }

void set_idle_time(std::chrono::milliseconds time) {
  require_range("an idle time in milliseconds", time.count(), 0, 3'600'000);
  const machine_lock lock;
  machine().idle_time = time;
  watch_for_idle_work(true);
}

void fail_call(std::uint64_t nth, cudaError_t status) {
  const machine_lock lock;
  machine().failing_call = nth == 0 ? 0 : machine().calls + nth;
  machine().call_failure = static_cast<tools::device::status>(status);
}

void fail_calls_to(std::string_view function, cudaError_t status) {
  const machine_lock lock;
  machine().failing_function = function.empty() ? function : existing_call(function);
  machine().function_failure = static_cast<tools::device::status>(status);
}

std::uint64_t call_count() {
  const machine_lock lock;
  return machine().calls;
}

std::uint64_t call_count(std::string_view function) {
  const machine_lock lock;
  return machine().calls_by_name[existing_call(function)];
}

resources live_resources() {
  const machine_lock lock;
  const machine_state& state = machine();
  resources live{.streams = count_programs(state.streams),
                 .events = count_programs(state.events),
                 .graphs = state.graphs.live.size() + state.executables.live.size() + state.user_objects.live.size(),
                 .pools = state.pools.live.size(),
                 .bad_releases = state.bad_releases};
  for (const auto& [address, memory] : state.allocations) {
    if (memory->held && memory->from != origin::variable) ++live.allocations;
  }
  return live;
}

}  // namespace curail::sim
