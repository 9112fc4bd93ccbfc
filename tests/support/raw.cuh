// For the conformance tests of raw runtime calls.
#pragma once

#include "support/support.cuh"

namespace raw {

/// The call failed with `wanted`, and left that in the slot until it was read.
inline bool fails_with(cudaError_t status, cudaError_t wanted) {
  CHECK(status == wanted);
  return cudaPeekAtLastError() == status && cudaGetLastError() == status && cudaGetLastError() == cudaSuccess;
}

static __global__ void nothing() {}

inline cudaError_t launch_nothing(cudaStream_t stream, dim3 grid = 1, dim3 block = 1, std::size_t shared_bytes = 0) {
  const cudaLaunchConfig_t config{grid, block, shared_bytes, stream, nullptr, 0};
  return cudaLaunchKernelEx(&config, nothing);
}

inline void ignore_status(cudaStream_t /*stream*/, cudaError_t /*status*/, void* /*data*/) {}

inline cudaMemoryType type_of(const void* pointer) {
  cudaPointerAttributes attributes{};
  cr::check(cudaPointerGetAttributes(&attributes, pointer));
  return attributes.type;
}

}  // namespace raw
