// Lets a test shape the simulated machine, make it fail, and count what it holds. cuda_runtime.h includes this.
#pragma once

#include <driver_types.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string_view>

#pragma GCC visibility push(default)
namespace curail::sim {

/// What a GPU would know about a kernel from nvcc.
struct kernel_properties {
  int max_threads = 1024;  ///< The largest block, as `__launch_bounds__` would state it.
  int registers = 32;      ///< The registers of one thread.
  bool is_global = true;   ///< Whether it is a `__global__` function.
  bool has_code = true;    ///< Whether it was compiled for this device.
};

namespace detail {

void describe_kernel(const void* kernel, const kernel_properties& properties);

/// Keeps a handle that the library holds for itself out of live_resources.
void leave_uncounted(const void* handle);

}  // namespace detail

/// Finishes queued work, then undoes every setting, requested failure and sticky error. Live objects stay as they are.
void reset();

/// Sets how many devices there are. Throws std::out_of_range outside 0 to 64.
void set_device_count(int count);

/// Sets what cudaDeviceGetAttribute reports. Throws std::out_of_range for a negative value or a missing device.
void set_attribute(int device, cudaDeviceAttr which, int value);

/// Sets how much memory a device has. Throws std::out_of_range for a missing device.
void set_memory_bytes(int device, std::size_t bytes);

/// Sets what cudaDriverGetVersion reports: 12040 for 12.4, and 0 for no driver.
void set_driver_version(int version);

/// Sets whether devices can enable access to each other's memory.
void set_peer_access(bool possible);

/// Overrides CURAIL_SIM_SEED for the kernels that run from now on.
void set_seed(std::uint64_t seed);

/// Sets how long work stays queued before it runs without a wait. It is 250 ms at first, and 0 means never. Throws
/// std::out_of_range above an hour.
void set_idle_time(std::chrono::milliseconds time);

/// Tells the simulator what nvcc would know about a kernel. Throws std::out_of_range unless it has 1 to 255 registers.
template <class... Parameters>
void set_kernel_properties(void (*kernel)(Parameters...), const kernel_properties& properties) {
  detail::describe_kernel(reinterpret_cast<const void*>(kernel), properties);
}

/// Makes the nth runtime call from now fail, counting from 1; 0 cancels. A call that releases something still does.
void fail_call(std::uint64_t nth, cudaError_t status = cudaErrorUnknown);

/// Makes every call of one runtime function fail, such as "cudaHostRegister"; an empty name cancels.
/// Throws std::out_of_range for a name that is no such function.
void fail_calls_to(std::string_view function, cudaError_t status = cudaErrorUnknown);

/// The runtime calls so far that could have failed.
[[nodiscard]] std::uint64_t call_count();

/// The calls of one function so far. Throws std::out_of_range for a name that fail_calls_to would refuse.
[[nodiscard]] std::uint64_t call_count(std::string_view function);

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
[[nodiscard]] resources live_resources();

}  // namespace curail::sim
#pragma GCC visibility pop
