// The runtime calls whose form changed after CUDA 12.4, or differs on the simulator.
#pragma once

#include <curail/config.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

inline cudaError_t find_driver_function(const char* name, void** function) noexcept {
#if CUDART_VERSION >= 12050
  return cudaGetDriverEntryPointByVersion(name, function, 12000, cudaEnableDefault);
#else
  return cudaGetDriverEntryPoint(name, function, cudaEnableDefault);
#endif
}

/// The graph that a capturing stream is building, and the nodes that its next one depends on. The id is left
/// alone unless the capture is active.
inline cudaError_t get_capture_point(cudaStream_t stream, cudaGraph_t* graph, const cudaGraphNode_t** nodes,
                                     size_t* count, unsigned long long* id = nullptr) noexcept {
  cudaStreamCaptureStatus status{};
  unsigned long long number = 0;
#if CUDART_VERSION >= 13000
  const cudaError_t result = cudaStreamGetCaptureInfo(stream, &status, &number, graph, nodes, nullptr, count);
#else
  const cudaError_t result = cudaStreamGetCaptureInfo(stream, &status, &number, graph, nodes, count);
#endif
  if (id != nullptr && status == cudaStreamCaptureStatusActive) *id = number;
  return result;
}

inline cudaError_t set_capture_point(cudaStream_t stream, cudaGraphNode_t node,
                                     unsigned how = cudaStreamSetCaptureDependencies) noexcept {
#if CUDART_VERSION >= 13000
  return cudaStreamUpdateCaptureDependencies(stream, &node, nullptr, 1, how);
#else
  return cudaStreamUpdateCaptureDependencies(stream, &node, 1, how);
#endif
}

inline cudaError_t extend_capture_point(cudaStream_t stream, cudaGraphNode_t node) noexcept {
  return set_capture_point(stream, node, cudaStreamAddCaptureDependencies);
}

inline cudaError_t add_edge(cudaGraph_t graph, cudaGraphNode_t from, cudaGraphNode_t to) noexcept {
#if CUDART_VERSION >= 13000
  return cudaGraphAddDependencies(graph, &from, &to, nullptr, 1);
#else
  return cudaGraphAddDependencies(graph, &from, &to, 1);
#endif
}

/// Keeps a stream or an event that curail holds for itself out of the simulator's count of the program's.
inline void mark_as_internal([[maybe_unused]] const void* handle) noexcept {
#ifdef CURAIL_SIMULATOR
  sim::detail::leave_uncounted(handle);
#endif
}

inline cudaError_t add_node(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* earlier, size_t count,
                            cudaGraphNodeParams* parameters) noexcept {
#if CUDART_VERSION >= 13000
  return cudaGraphAddNode(node, graph, earlier, nullptr, count, parameters);
#else
  return cudaGraphAddNode(node, graph, earlier, count, parameters);
#endif
}

/// Whether it queued a copy that has already read its source, which CUDA can do from 13.0 on, outside captures.
inline bool copy_reading_at_once([[maybe_unused]] void* to, [[maybe_unused]] const void* from,
                                 [[maybe_unused]] size_t bytes, [[maybe_unused]] cudaStream_t stream) noexcept {
#if CUDART_VERSION >= 13000 && !defined(CURAIL_SIMULATOR)
  cudaMemcpyAttributes attributes{};
  attributes.srcAccessOrder = cudaMemcpySrcAccessOrderDuringApiCall;
  size_t first = 0;
  if (cudaMemcpyBatchAsync(&to, &from, &bytes, 1, &attributes, &first, 1, stream) == cudaSuccess) return true;
  static_cast<void>(cudaGetLastError());
#endif
  return false;
}

#if defined(CURAIL_SIMULATOR)
using sim::detail::launch_unseen;
#elif defined(__CUDACC__)
/// One thread of a kernel of the library's own.
template <class... Parameters>
CURAIL_DETAIL_LOCAL cudaError_t launch_unseen(cudaStream_t stream, void (*kernel)(Parameters...),
                                              Parameters... arguments) {
  const cudaLaunchConfig_t config{1, 1, 0, stream, nullptr, 0};
  return cudaLaunchKernelEx(&config, kernel, arguments...);
}
#endif

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
