// CUDA 12 has CUDA 13's form of some calls under a suffix, and an older form under the plain name.
#pragma once

#include "cudart/device_calls.hpp"
#include "cudart/graph_calls.hpp"
#include "cudart/node_calls.hpp"

// clang-format off
#define CURAIL_VERSION_CALLS(row) \
  row(cudaEventElapsedTime_v2) row(cudaGetDeviceProperties_v2) row(cudaGetDriverEntryPointByVersion) \
  row(cudaGraphAddDependencies_v2) row(cudaGraphAddNode_v2) row(cudaGraphGetEdges_v2) \
  row(cudaGraphNodeGetDependencies_v2) row(cudaGraphNodeGetDependentNodes_v2) row(cudaGraphRemoveDependencies_v2) \
  row(cudaMemAdvise_v2) row(cudaMemPrefetchAsync_v2) row(cudaStreamGetCaptureInfo_v2) row(cudaStreamGetCaptureInfo_v3) \
  row(cudaStreamGetDevice) row(cudaStreamUpdateCaptureDependencies_v2) row(cudaThreadSynchronize)
// clang-format on

namespace curail::emulator::exported {

using namespace runtime_api;

inline constexpr auto& cudaEventElapsedTime_v2 = runtime_api::cudaEventElapsedTime;
inline constexpr auto& cudaGraphAddDependencies_v2 = runtime_api::cudaGraphAddDependencies;
inline constexpr auto& cudaGraphAddNode_v2 = runtime_api::cudaGraphAddNode;
inline constexpr auto& cudaGraphGetEdges_v2 = runtime_api::cudaGraphGetEdges;
inline constexpr auto& cudaGraphNodeGetDependencies_v2 = runtime_api::cudaGraphNodeGetDependencies;
inline constexpr auto& cudaGraphNodeGetDependentNodes_v2 = runtime_api::cudaGraphNodeGetDependentNodes;
inline constexpr auto& cudaGraphRemoveDependencies_v2 = runtime_api::cudaGraphRemoveDependencies;
inline constexpr auto& cudaMemAdvise_v2 = runtime_api::cudaMemAdvise;
inline constexpr auto& cudaMemPrefetchAsync_v2 = runtime_api::cudaMemPrefetchAsync;
inline constexpr auto& cudaStreamGetCaptureInfo_v3 = runtime_api::cudaStreamGetCaptureInfo;
inline constexpr auto& cudaStreamUpdateCaptureDependencies_v2 = runtime_api::cudaStreamUpdateCaptureDependencies;
inline constexpr auto& cudaThreadSynchronize = runtime_api::cudaDeviceSynchronize;

inline cudaError_t cudaGetDeviceProperties_v2(cudaDeviceProp* properties, int device) {
  const cudaError_t result = runtime_api::cudaGetDeviceProperties(properties, device);
  if (result != cudaSuccess) return result;
  runtime_api::cudaDeviceGetAttribute(&properties->clockRate, cudaDevAttrClockRate, device);
  runtime_api::cudaDeviceGetAttribute(&properties->memoryClockRate, cudaDevAttrMemoryClockRate, device);
  return runtime_api::cudaDeviceGetAttribute(&properties->deviceOverlap, cudaDevAttrGpuOverlap, device);
}

inline cudaMemLocation location_of(int device) noexcept {
  return {device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, device};
}

inline cudaError_t cudaMemAdvise(const void* memory, std::size_t bytes, cudaMemoryAdvise advice, int device) {
  return runtime_api::cudaMemAdvise(memory, bytes, advice, location_of(device));
}

inline cudaError_t cudaMemPrefetchAsync(const void* memory, std::size_t bytes, int device, cudaStream_t stream) {
  return runtime_api::cudaMemPrefetchAsync(memory, bytes, location_of(device), 0, stream);
}

inline cudaError_t cudaStreamGetCaptureInfo_v2(cudaStream_t stream, cudaStreamCaptureStatus* capturing,
                                               unsigned long long* id, cudaGraph_t* graph, node_list* after,
                                               std::size_t* count) {
  return runtime_api::cudaStreamGetCaptureInfo(stream, capturing, id, graph, after, nullptr, count);
}

inline cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t* after, std::size_t count,
                                                       unsigned flags) {
  return runtime_api::cudaStreamUpdateCaptureDependencies(stream, after, nullptr, count, flags);
}

inline cudaError_t cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph, node_list after, std::size_t count,
                                    cudaGraphNodeParams* given) {
  return runtime_api::cudaGraphAddNode(node, graph, after, nullptr, count, given);
}

inline cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, node_list from, node_list to, std::size_t count) {
  return runtime_api::cudaGraphAddDependencies(graph, from, to, nullptr, count);
}

inline cudaError_t cudaGraphRemoveDependencies(cudaGraph_t graph, node_list from, node_list to, std::size_t count) {
  return runtime_api::cudaGraphRemoveDependencies(graph, from, to, nullptr, count);
}

inline cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to,
                                     std::size_t* count) {
  return runtime_api::cudaGraphGetEdges(graph, from, to, nullptr, count);
}

inline cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* found, std::size_t* count) {
  return runtime_api::cudaGraphNodeGetDependencies(node, found, nullptr, count);
}

inline cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t* found, std::size_t* count) {
  return runtime_api::cudaGraphNodeGetDependentNodes(node, found, nullptr, count);
}

}  // namespace curail::emulator::exported
