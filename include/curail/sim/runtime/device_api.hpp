// Errors and devices.
#pragma once

#include <algorithm>
#include <cstdio>
#include <curail/sim/runtime/allocations.hpp>

namespace curail::sim::detail::api {

inline cudaError_t cudaPeekAtLastError() {
  const std::lock_guard lock(machine().mutex);
  if (machine().driver_version < CUDART_VERSION) return cudaErrorInsufficientDriver;
  return caller.last_error;
}

inline cudaError_t cudaGetLastError() {
  const cudaError_t status = cudaPeekAtLastError();
  caller.last_error = cudaSuccess;
  return status;
}

inline const char* cudaGetErrorName(cudaError_t status) {
#define CURAIL_DETAIL_NAME(name, number, description) \
  if (status == (name)) return #name;
  CURAIL_DETAIL_ERRORS(CURAIL_DETAIL_NAME)
#undef CURAIL_DETAIL_NAME
  return "unrecognized error code";
}

/// This is how the simulator's findings reach the program.
inline const char* cudaGetErrorString(cudaError_t status) {
  const bool carries_finding = status == cudaErrorSimulatorFinding || status == cudaErrorLaunchFailure;
  if (carries_finding && caller.finding[0] != '\0') return caller.finding;
#define CURAIL_DETAIL_DESCRIPTION(name, number, description) \
  if (status == (name)) return description;
  CURAIL_DETAIL_ERRORS(CURAIL_DETAIL_DESCRIPTION)
#undef CURAIL_DETAIL_DESCRIPTION
  return "unrecognized error code";
}

inline cudaError_t cudaDriverGetVersion(int* version) {
  const std::lock_guard lock(machine().mutex);
  *version = machine().driver_version;
  return cudaSuccess;
}

inline cudaError_t cudaRuntimeGetVersion(int* version) {
  return query_call([=] { output(version) = CUDART_VERSION; });
}

inline cudaError_t cudaGetDeviceCount(int* count) {
  if (count != nullptr) *count = 0;
  return query_call([=] { output(count) = static_cast<int>(machine().devices.size()); });
}

inline cudaError_t cudaGetDevice(int* device) {
  return query_call([=] { output(device) = caller.device; });
}

inline cudaError_t cudaSetDevice(int device) {
  return query_call([=] {
    device_at(device);
    caller.device = device;
  });
}

inline cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int device) {
  return query_call([=] { output(value) = attribute(which, device); });
}

inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return query_call([=] {
    const auto number = [=](cudaDeviceAttr which) { return attribute(which, device); };
    const auto bytes = [=](cudaDeviceAttr which) { return static_cast<std::size_t>(number(which)); };
    output(properties) = {
        "curail CPU simulator",
        device_at(device).memory_bytes,
        bytes(cudaDevAttrMaxSharedMemoryPerBlock),
        bytes(cudaDevAttrMaxSharedMemoryPerBlockOptin),
        bytes(cudaDevAttrMaxSharedMemoryPerMultiprocessor),
        bytes(cudaDevAttrTotalConstantMemory),
        number(cudaDevAttrComputeCapabilityMajor),
        number(cudaDevAttrComputeCapabilityMinor),
        number(cudaDevAttrMultiProcessorCount),
        number(cudaDevAttrWarpSize),
        number(cudaDevAttrMaxRegistersPerBlock),
        number(cudaDevAttrL2CacheSize),
        number(cudaDevAttrMaxThreadsPerBlock),
        number(cudaDevAttrMaxThreadsPerMultiProcessor),
        {number(cudaDevAttrMaxBlockDimX), number(cudaDevAttrMaxBlockDimY), number(cudaDevAttrMaxBlockDimZ)},
        {number(cudaDevAttrMaxGridDimX), number(cudaDevAttrMaxGridDimY), number(cudaDevAttrMaxGridDimZ)},
        number(cudaDevAttrManagedMemory),
        number(cudaDevAttrConcurrentManagedAccess),
        number(cudaDevAttrPageableMemoryAccess),
        number(cudaDevAttrUnifiedAddressing),
        number(cudaDevAttrCooperativeLaunch),
        number(cudaDevAttrClusterLaunch),
        number(cudaDevAttrMemoryPoolsSupported),
    };
  });
}

inline cudaError_t cudaMemGetInfo(std::size_t* free_bytes, std::size_t* total_bytes) {
  return call([=] {
    output(total_bytes) = device_at(caller.device).memory_bytes;
    output(free_bytes) = free_memory(caller.device);
  });
}

/// Breaks a capture on any thread and in any mode, as on a GPU.
inline cudaError_t cudaDeviceSynchronize() {
  return call([] {
    for (const auto& [capture, graph] : machine().captures) {
      if (capture->streams.front()->device == caller.device) break_capture(*capture, cudaErrorStreamCaptureUnsupported);
    }
    run_device(caller.device);
    report_outcome();
  });
}

/// Finishes the device's work and frees its memory, streams and events.
inline cudaError_t cudaDeviceReset() {
  return query_call([] {
    run_device(caller.device);
    machine_state& state = machine();
    const auto on_device = [](const auto& entry) { return entry.second->device == caller.device; };
    std::erase_if(state.allocations, [&](const auto& entry) {
      return on_device(entry) && entry.second->from != origin::variable && entry.second->from != origin::pool;
    });
    std::erase_if(state.streams.live, on_device);
    std::erase_if(state.events.live, on_device);
    state.sticky = cudaSuccess;
    state.finding.clear();
  });
}

inline cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return query_call([=] { output(can) = &device_at(device) != &device_at(peer) && machine().peer_access ? 1 : 0; });
}

inline cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
  return call([=] {
    device_state& own = device_at(caller.device);
    demand(&device_at(peer) != &own, cudaErrorInvalidDevice);
    demand(flags == 0);
    demand(machine().peer_access, cudaErrorPeerAccessUnsupported);
    demand(std::find(own.peers.begin(), own.peers.end(), peer) == own.peers.end(), cudaErrorPeerAccessAlreadyEnabled);
    own.peers.push_back(peer);
  });
}

}  // namespace curail::sim::detail::api
