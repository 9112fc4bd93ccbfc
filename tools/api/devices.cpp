// Errors and devices.

#include "api/calls.hpp"
#include "device/allocations.hpp"

namespace curail::tools::api {
namespace {

void fill_properties(cudaDeviceProp& to, int device) {
  const auto number = [=](capability which) { return capability_of(which, device); };
  const auto bytes = [=](capability which) { return static_cast<std::size_t>(number(which)); };
  to = {};
  std::string_view(machine().kernels->device_name()).copy(to.name, sizeof to.name - 1);
  to.totalGlobalMem = device_at(device).memory_bytes;
  to.sharedMemPerBlock = bytes(capability::block_shared_bytes);
  to.sharedMemPerBlockOptin = bytes(capability::optin_shared_bytes);
  to.sharedMemPerMultiprocessor = bytes(capability::multiprocessor_shared_bytes);
  to.totalConstMem = bytes(capability::constant_bytes);
  to.major = number(capability::major_version);
  to.minor = number(capability::minor_version);
  to.multiProcessorCount = number(capability::multiprocessors);
  to.warpSize = number(capability::warp_threads);
  to.regsPerBlock = number(capability::block_registers);
  to.l2CacheSize = number(capability::l2_bytes);
  to.maxThreadsPerBlock = number(capability::block_threads);
  to.maxThreadsPerMultiProcessor = number(capability::multiprocessor_threads);
  to.maxThreadsDim[0] = number(capability::block_x);
  to.maxThreadsDim[1] = number(capability::block_y);
  to.maxThreadsDim[2] = number(capability::block_z);
  to.maxGridSize[0] = number(capability::grid_x);
  to.maxGridSize[1] = number(capability::grid_y);
  to.maxGridSize[2] = number(capability::grid_z);
  to.managedMemory = number(capability::managed_memory);
  to.concurrentManagedAccess = number(capability::concurrent_managed_access);
  to.pageableMemoryAccess = number(capability::pageable_access);
  to.unifiedAddressing = number(capability::unified_addressing);
  to.cooperativeLaunch = number(capability::cooperative_launch);
  to.clusterLaunch = number(capability::cluster_launch);
  to.memoryPoolsSupported = number(capability::memory_pools);
  add_properties(to, device);
}

}  // namespace
}  // namespace curail::tools::api

using namespace curail::tools::api;

const char* cudaGetErrorName(cudaError_t error) { return describe_error(error).name; }

/// For an error that a finding caused, returns the finding's text and marks it as read.
const char* cudaGetErrorString(cudaError_t error) {
  const auto code = static_cast<status>(error);
  const bool carries_finding = code == status::finding || code == status::launch_failure || code == status::assertion ||
                               code == status::illegal_address;
  if (!carries_finding || caller.finding[0] == '\0') return describe_error(error).sentence;
  const machine_lock lock;
  machine().unread_finding.clear();
  return caller.finding;
}

cudaError_t cudaPeekAtLastError() {
  const machine_lock lock;
  return static_cast<cudaError_t>(machine().driver_version.value_or(CUDART_VERSION) < CUDART_VERSION
                                      ? status::insufficient_driver
                                      : caller.last_error);
}

cudaError_t cudaGetLastError() {
  const cudaError_t last = cudaPeekAtLastError();
  caller.last_error = status::success;
  return last;
}

cudaError_t cudaDriverGetVersion(int* version) {
  const machine_lock lock;
  if (version == nullptr) return static_cast<cudaError_t>(caller.last_error = status::invalid_value);
  *version = machine().driver_version.value_or(CUDART_VERSION);
  return cudaSuccess;
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  return call<call_kind::constant>(__func__, [=] { output(version) = CUDART_VERSION; });
}

cudaError_t cudaGetDeviceCount(int* count) {
  if (count != nullptr) *count = 0;
  return call<call_kind::constant>(__func__, [=] {
    begin_use();
    output(count) = static_cast<int>(machine().devices.size());
  });
}

cudaError_t cudaGetDevice(int* device) {
  return call<call_kind::query>(__func__, [=] { output(device) = caller.device; });
}

cudaError_t cudaSetDevice(int device) {
  return call<call_kind::query>(__func__, [=] {
    device_at(device);
    caller.device = device;
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int device) {
  return call<call_kind::query>(__func__,
                                [=] { output(value) = capability_of(static_cast<capability>(which), device); });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return call<call_kind::query>(__func__, [=] { fill_properties(output(properties), device); });
}

cudaError_t cudaMemGetInfo(std::size_t* free_bytes, std::size_t* total_bytes) {
  return call(__func__, [=] {
    if (total_bytes != nullptr) *total_bytes = device_at(caller.device).memory_bytes;
    if (free_bytes != nullptr) *free_bytes = free_memory(caller.device);
  });
}

cudaError_t cudaDeviceSynchronize() {
  return call(__func__, [] { wait_for_device(caller.device); });
}

cudaError_t cudaDeviceReset() {
  return call<call_kind::query>(__func__, [] { reset_device(caller.device); });
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return call<call_kind::query>(
      __func__, [=] { output(can) = &device_at(device) != &device_at(peer) && machine().peer_access ? 1 : 0; });
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
  return call(__func__, [=] {
    device_settings& own = device_at(caller.device);
    demand(&device_at(peer) != &own, status::no_peer_path);
    demand_flags(flags, 0);
    demand(machine().peer_access, status::no_peer_path);
    demand(own.primary.peers.insert(peer).second, status::peer_already_enabled);
  });
}
