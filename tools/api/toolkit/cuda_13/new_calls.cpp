// The entry points that CUDA 12.4 lacks.
#include <algorithm>
#include <span>

#include "api/copies.hpp"
#include "api/toolkit/driver.hpp"

using namespace curail::tools::api;

cudaError_t __cudaGetKernel(cudaKernel_t* handle, const void* kernel) { return cudaGetKernel(handle, kernel); }

cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments, std::size_t shared_bytes,
                               cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

cudaError_t cudaMemcpyBatchAsync(void* const* to, const void* const* from, const std::size_t* bytes, std::size_t count,
                                 cudaMemcpyAttributes* attributes, std::size_t* firsts, std::size_t kinds,
                                 cudaStream_t handle) {
  return call(__func__, [=] {
    const stream_pointer stream = stream_for(handle);
    demand(!stream->legacy && to != nullptr && from != nullptr && bytes != nullptr && attributes != nullptr &&
           kinds != 0 && output(firsts) == 0 && count != 0 && std::find(bytes, bytes + count, 0) == bytes + count);
    for (const cudaMemcpyAttributes& each : std::span(attributes, kinds))
      demand(each.srcAccessOrder >= cudaMemcpySrcAccessOrderStream &&
             each.srcAccessOrder <= cudaMemcpySrcAccessOrderAny);
    refuse_if_capturing(*stream);
    for (std::size_t index = 0, kind = 0; index < count; ++index) {
      while (kind + 1 < kinds && firsts[kind + 1] <= index) ++kind;
      // The device reads a pageable source during the call, and any other in stream order.
      const bool is_pageable = allocation_holding(from[index]) == nullptr;
      const cudaMemcpySrcAccessOrder order = attributes[kind].srcAccessOrder;
      if (is_pageable && order == cudaMemcpySrcAccessOrderStream) run_until(end_of(stream));
      copy(to[index], from[index], bytes[index], cudaMemcpyDefault, handle, false);
      if (!is_pageable && order == cudaMemcpySrcAccessOrderDuringApiCall) run_until(end_of(stream));
    }
  });
}

namespace {

cudaError_t as_runtime_call(CUresult result) {
  if (result != CUDA_SUCCESS) caller.last_error = static_cast<status>(result);
  return static_cast<cudaError_t>(result);
}

}  // namespace

cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* code, cudaJitOption* /*options*/, void** /*values*/,
                                unsigned /*count*/, cudaLibraryOption* /*own_options*/, void** /*own_values*/,
                                unsigned /*own_count*/) {
  return as_runtime_call(::cuLibraryLoadData(library, code, nullptr, nullptr, 0, nullptr, nullptr, 0));
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* name) {
  return as_runtime_call(::cuLibraryGetKernel(kernel, library, name));
}

cudaError_t cudaLibraryGetGlobal(void** address, std::size_t* bytes, cudaLibrary_t library, const char* name) {
  return as_runtime_call(::cuLibraryGetGlobal(reinterpret_cast<CUdeviceptr*>(address), bytes, library, name));
}

cudaError_t cudaLibraryUnload(cudaLibrary_t library) { return as_runtime_call(::cuLibraryUnload(library)); }
