// CUDA's declarations, and the little in which the two builds of this folder differ. The simulator's build has the
// stand-in headers and api/simulator.cpp. The emulator's has the toolkit's headers and api/toolkit/.
#pragma once

#include <string_view>

#include "device/objects.hpp"

#pragma GCC visibility push(default)
#include <cuda_runtime_api.h>

#ifndef CURAIL_SIMULATOR
extern "C" {  // NOLINTBEGIN(readability-redundant-declaration): some toolkits lack these.
cudaError_t cudaProfilerStart();
cudaError_t cudaProfilerStop();
cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device);
cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned version,
                                             unsigned long long flags, cudaDriverEntryPointQueryResult* found);
cudaError_t __cudaGetKernel(cudaKernel_t* handle, const void* kernel);
cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments, std::size_t shared_bytes,
                               cudaStream_t stream);
}  // NOLINTEND(readability-redundant-declaration)
#endif
#pragma GCC visibility pop

// CUDA 12 has CUDA 13's form of these under a suffix. api/toolkit/cuda_12/ has the older forms.
#if CUDART_VERSION < 13000 && !defined(CURAIL_PLAIN_NAMES)
#undef cudaStreamGetCaptureInfo
#define cudaStreamGetCaptureInfo cudaStreamGetCaptureInfo_v3
#define cudaGraphAddDependencies cudaGraphAddDependencies_v2
#define cudaGraphAddNode cudaGraphAddNode_v2
#define cudaGraphGetEdges cudaGraphGetEdges_v2
#define cudaGraphNodeGetDependencies cudaGraphNodeGetDependencies_v2
#define cudaGraphNodeGetDependentNodes cudaGraphNodeGetDependentNodes_v2
#define cudaGraphRemoveDependencies cudaGraphRemoveDependencies_v2
#define cudaMemAdvise cudaMemAdvise_v2
#define cudaMemPrefetchAsync cudaMemPrefetchAsync_v2
#define cudaStreamUpdateCaptureDependencies cudaStreamUpdateCaptureDependencies_v2
#endif

namespace curail::tools::api {

struct error_text {
  const char *name, *sentence;
};

error_text describe_error(cudaError_t error) noexcept;

// What only the toolkit's headers can name: more attributes and properties, driver functions, and types of node.
void add_attributes();
void add_properties(cudaDeviceProp& to, int device);
void* driver_function(std::string_view name, unsigned version);
device::work node_from(device::graph_state& graph, cudaGraphNodeParams& given);

}  // namespace curail::tools::api
