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

using namespace offered;

inline constexpr auto& cudaEventElapsedTime_v2 = offered::cudaEventElapsedTime;
inline constexpr auto& cudaGraphAddDependencies_v2 = offered::cudaGraphAddDependencies;
inline constexpr auto& cudaGraphAddNode_v2 = offered::cudaGraphAddNode;
inline constexpr auto& cudaGraphGetEdges_v2 = offered::cudaGraphGetEdges;
inline constexpr auto& cudaGraphNodeGetDependencies_v2 = offered::cudaGraphNodeGetDependencies;
inline constexpr auto& cudaGraphNodeGetDependentNodes_v2 = offered::cudaGraphNodeGetDependentNodes;
inline constexpr auto& cudaGraphRemoveDependencies_v2 = offered::cudaGraphRemoveDependencies;
inline constexpr auto& cudaMemAdvise_v2 = offered::cudaMemAdvise;
inline constexpr auto& cudaMemPrefetchAsync_v2 = offered::cudaMemPrefetchAsync;
inline constexpr auto& cudaStreamGetCaptureInfo_v3 = offered::cudaStreamGetCaptureInfo;
inline constexpr auto& cudaStreamUpdateCaptureDependencies_v2 = offered::cudaStreamUpdateCaptureDependencies;
inline constexpr auto& cudaThreadSynchronize = offered::cudaDeviceSynchronize;

inline cudaError_t cudaGetDeviceProperties_v2(cudaDeviceProp* properties, int device) {
  const cudaError_t result = offered::cudaGetDeviceProperties(properties, device);
  if (result != cudaSuccess) return result;
  offered::cudaDeviceGetAttribute(&properties->clockRate, cudaDevAttrClockRate, device);
  offered::cudaDeviceGetAttribute(&properties->memoryClockRate, cudaDevAttrMemoryClockRate, device);
  return offered::cudaDeviceGetAttribute(&properties->deviceOverlap, cudaDevAttrGpuOverlap, device);
}

inline cudaMemLocation location_of(int device) noexcept {
  return {device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, device};
}

inline cudaError_t cudaMemAdvise(const void* memory, std::size_t bytes, cudaMemoryAdvise advice, int device) {
  return offered::cudaMemAdvise(memory, bytes, advice, location_of(device));
}

inline cudaError_t cudaMemPrefetchAsync(const void* memory, std::size_t bytes, int device, cudaStream_t stream) {
  return offered::cudaMemPrefetchAsync(memory, bytes, location_of(device), 0, stream);
}

inline cudaError_t cudaStreamGetCaptureInfo_v2(cudaStream_t stream, cudaStreamCaptureStatus* capturing,
                                               unsigned long long* id, cudaGraph_t* graph, node_list* after,
                                               std::size_t* count) {
  return offered::cudaStreamGetCaptureInfo(stream, capturing, id, graph, after, nullptr, count);
}

inline cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t* after, std::size_t count,
                                                       unsigned flags) {
  return offered::cudaStreamUpdateCaptureDependencies(stream, after, nullptr, count, flags);
}

inline cudaError_t cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph, node_list after, std::size_t count,
                                    cudaGraphNodeParams* given) {
  return offered::cudaGraphAddNode(node, graph, after, nullptr, count, given);
}

inline cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, node_list from, node_list to, std::size_t count) {
  return offered::cudaGraphAddDependencies(graph, from, to, nullptr, count);
}

inline cudaError_t cudaGraphRemoveDependencies(cudaGraph_t graph, node_list from, node_list to, std::size_t count) {
  return offered::cudaGraphRemoveDependencies(graph, from, to, nullptr, count);
}

inline cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to,
                                     std::size_t* count) {
  return offered::cudaGraphGetEdges(graph, from, to, nullptr, count);
}

inline cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* found, std::size_t* count) {
  return offered::cudaGraphNodeGetDependencies(node, found, nullptr, count);
}

inline cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t* found, std::size_t* count) {
  return offered::cudaGraphNodeGetDependentNodes(node, found, nullptr, count);
}

}  // namespace curail::emulator::exported
