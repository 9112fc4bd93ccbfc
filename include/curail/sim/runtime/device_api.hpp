// Errors and devices.
#pragma once

#include <cstring>
#include <curail/sim/model/allocations.hpp>
#include <curail/sim/model/waits.hpp>
#include <curail/sim/runtime/calls.hpp>

namespace curail::sim::detail {

inline void fill_properties(cudaDeviceProp& to, int device) {
  const auto number = [=](capability which) { return capability_of(which, device); };
  const auto bytes = [=](capability which) { return static_cast<std::size_t>(number(which)); };
  to = {};
  std::strcpy(to.name, "curail CPU simulator");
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
}

namespace api {

inline cudaError_t cudaPeekAtLastError() {
  const machine_lock lock;
  return static_cast<cudaError_t>(calls.driver_version < CUDART_VERSION ? status::insufficient_driver
                                                                        : caller.last_error);
}

inline cudaError_t cudaGetLastError() {
  const cudaError_t last = cudaPeekAtLastError();
  caller.last_error = status::success;
  return last;
}

inline cudaError_t cudaDriverGetVersion(int* version) {
  const machine_lock lock;
  if (version == nullptr) return static_cast<cudaError_t>(caller.last_error = status::invalid_value);
  *version = calls.driver_version;
  return cudaSuccess;
}

inline cudaError_t cudaRuntimeGetVersion(int* version) {
  return call<call_kind::constant>("cudaRuntimeGetVersion", [=] { output(version) = CUDART_VERSION; });
}

inline cudaError_t cudaGetDeviceCount(int* count) {
  if (count != nullptr) *count = 0;
  return call<call_kind::constant>("cudaGetDeviceCount", [=] {
    begin_use();
    output(count) = static_cast<int>(machine().devices.size());
  });
}

inline cudaError_t cudaGetDevice(int* device) {
  return call<call_kind::query>("cudaGetDevice", [=] { output(device) = caller.device; });
}

inline cudaError_t cudaSetDevice(int device) {
  return call<call_kind::query>("cudaSetDevice", [=] {
    device_at(device);
    caller.device = device;
  });
}

inline cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int device) {
  return call<call_kind::query>("cudaDeviceGetAttribute",
                                [=] { output(value) = capability_of(static_cast<capability>(which), device); });
}

inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return call<call_kind::query>("cudaGetDeviceProperties", [=] { fill_properties(output(properties), device); });
}

inline cudaError_t cudaMemGetInfo(std::size_t* free_bytes, std::size_t* total_bytes) {
  return call("cudaMemGetInfo", [=] {
    if (total_bytes != nullptr) *total_bytes = device_at(caller.device).memory_bytes;
    if (free_bytes != nullptr) *free_bytes = free_memory(caller.device);
  });
}

inline cudaError_t cudaDeviceSynchronize() {
  return call("cudaDeviceSynchronize", [] { wait_for_device(caller.device); });
}

inline cudaError_t cudaDeviceReset() {
  return call<call_kind::query>("cudaDeviceReset", [] { reset_device(caller.device); });
}

inline cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return call<call_kind::query>("cudaDeviceCanAccessPeer", [=] {
    output(can) = &device_at(device) != &device_at(peer) && machine().peer_access ? 1 : 0;
  });
}

inline cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
  return call("cudaDeviceEnablePeerAccess", [=] {
    device_settings& own = device_at(caller.device);
    demand(&device_at(peer) != &own, status::no_peer_path);
    demand_flags(flags, 0);
    demand(machine().peer_access, status::no_peer_path);
    demand(own.peers.insert(peer).second, status::peer_already_enabled);
  });
}

}  // namespace api
}  // namespace curail::sim::detail
