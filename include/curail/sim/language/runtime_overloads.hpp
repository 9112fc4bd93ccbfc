// What the toolkit's cuda_runtime.h adds to the C entry points, and the parts of the runtime that only C++ kernels
// need.
#pragma once

#include <cstddef>
#include <curail/sim/execution/executor.hpp>
#include <curail/sim/runtime/copy_api.hpp>
#include <curail/sim/runtime/launch_api.hpp>
#include <curail/sim/runtime/memory_api.hpp>
#include <curail/sim/runtime/pool_api.hpp>
#include <curail/sim/runtime/stream_api.hpp>
#include <utility>

namespace curail::sim::detail {

// The linker defines these in each executable or shared library that has a __managed__ variable.
extern "C" {
[[gnu::weak, gnu::visibility("hidden")]] extern char __start_curail_managed[];
[[gnu::weak, gnu::visibility("hidden")]] extern char __stop_curail_managed[];
}

static const bool managed_variables_listed = [] {
  const std::size_t bytes = address_of(__stop_curail_managed) - address_of(__start_curail_managed);
  const machine_lock lock;
  if (bytes != 0) list_memory(__start_curail_managed, bytes, memory_kind::managed, origin::variable, 0);
  return true;
}();

/// A __device__ or __constant__ variable is a plain global here, shared by all devices, and listed on first use.
inline const void* listed(const void* variable, std::size_t bytes) {
  const machine_lock lock;
  if (const auto known = allocation_holding(variable); known != nullptr && known->from == origin::variable) {
    if (known->kind == memory_kind::device) known->device = caller.device;
  } else if (file_holding(address_of(variable)).path != nullptr) {
    list_memory(variable, bytes, memory_kind::device, origin::variable, caller.device);
  }
  return variable;
}

template <class T>
void** untyped(T** pointer) noexcept {
  return static_cast<void**>(const_cast<void*>(static_cast<const volatile void*>(pointer)));
}

/// Queues a one-thread kernel of the library's own, which the program's counts and traces leave out.
template <class... Parameters>
cudaError_t launch_unseen(cudaStream_t stream, void (*kernel)(Parameters...), Parameters... arguments) {
  kernel_work launch;
  launch.arguments = bind_kernel(true, kernel, arguments...);
  const machine_lock lock;
  try {
    submit_kernel(stream_for(stream), std::move(launch));
  } catch (const refusal& refused) {
    return static_cast<cudaError_t>(refused.code);
  }
  return cudaSuccess;
}

namespace api {

inline const char* cudaGetErrorName(cudaError_t code) {
#define CURAIL_DETAIL_NAME(name, number, description) \
  if (code == (name)) return #name;
  CURAIL_DETAIL_ERRORS(CURAIL_DETAIL_NAME)
#undef CURAIL_DETAIL_NAME
  return "unrecognized error code";
}

/// This is how the simulator's findings reach the program.
inline const char* cudaGetErrorString(cudaError_t code) {
  const bool carries_finding = code == cudaErrorSimulatorFinding || code == cudaErrorLaunchFailure ||
                               code == cudaErrorAssert || code == cudaErrorIllegalAddress;
  if (carries_finding && caller.finding[0] != '\0') {
    const machine_lock lock;
    machine().unread_finding.clear();
    return caller.finding;
  }
#define CURAIL_DETAIL_DESCRIPTION(name, number, description) \
  if (code == (name)) return description;
  CURAIL_DETAIL_ERRORS(CURAIL_DETAIL_DESCRIPTION)
#undef CURAIL_DETAIL_DESCRIPTION
  return "unrecognized error code";
}

template <class T>
cudaError_t cudaMalloc(T** pointer, std::size_t bytes) {
  return cudaMalloc(untyped(pointer), bytes);
}

template <class T>
cudaError_t cudaMallocManaged(T** pointer, std::size_t bytes, unsigned flags = cudaMemAttachGlobal) {
  return cudaMallocManaged(untyped(pointer), bytes, flags);
}

template <class T>
cudaError_t cudaHostAlloc(T** pointer, std::size_t bytes, unsigned flags) {
  return cudaHostAlloc(untyped(pointer), bytes, flags);
}

template <class T>
cudaError_t cudaMallocHost(T** pointer, std::size_t bytes, unsigned flags = 0) {
  return flags == 0 ? cudaMallocHost(untyped(pointer), bytes) : cudaHostAlloc(untyped(pointer), bytes, flags);
}

template <class T>
cudaError_t cudaMallocPitch(T** pointer, std::size_t* pitch, std::size_t row_bytes, std::size_t rows) {
  return cudaMallocPitch(untyped(pointer), pitch, row_bytes, rows);
}

template <class T>
cudaError_t cudaMallocAsync(T** pointer, std::size_t bytes, cudaStream_t stream) {
  return cudaMallocAsync(untyped(pointer), bytes, stream);
}

template <class T>
cudaError_t cudaMallocFromPoolAsync(T** pointer, std::size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  return cudaMallocFromPoolAsync(untyped(pointer), bytes, pool, stream);
}

template <class T>
cudaError_t cudaHostGetDevicePointer(T** on_device, void* on_host, unsigned flags) {
  return cudaHostGetDevicePointer(untyped(on_device), on_host, flags);
}

inline cudaError_t cudaEventCreate(cudaEvent_t* event, unsigned flags) {
  return call("cudaEventCreate", [=] { create_event(event, flags); });
}

template <class T>
cudaError_t cudaGetSymbolAddress(void** address, const T& variable) {
  return cudaGetSymbolAddress(address, listed(&variable, sizeof variable));
}

template <class T>
cudaError_t cudaGetSymbolSize(std::size_t* bytes, const T& variable) {
  const cudaError_t result = cudaGetSymbolSize(bytes, listed(&variable, sizeof variable));
  if (result == cudaSuccess) *bytes = sizeof variable;  // The __managed__ variables are listed as one.
  return result;
}

template <class T>
cudaError_t cudaMemcpyToSymbol(const T& variable, const void* from, std::size_t bytes, std::size_t offset = 0,
                               cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
  return cudaMemcpyToSymbol(listed(&variable, sizeof variable), from, bytes, offset, kind);
}

template <class T>
cudaError_t cudaMemcpyToSymbolAsync(const T& variable, const void* from, std::size_t bytes, std::size_t offset = 0,
                                    cudaMemcpyKind kind = cudaMemcpyHostToDevice, cudaStream_t stream = nullptr) {
  return cudaMemcpyToSymbolAsync(listed(&variable, sizeof variable), from, bytes, offset, kind, stream);
}

template <class T>
cudaError_t cudaMemcpyFromSymbol(void* to, const T& variable, std::size_t bytes, std::size_t offset = 0,
                                 cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
  return cudaMemcpyFromSymbol(to, listed(&variable, sizeof variable), bytes, offset, kind);
}

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               Arguments&&... arguments) {
  const auto bound = bind_kernel(false, kernel, std::forward<Arguments>(arguments)...);
  return call("cudaLaunchKernelEx", [&] {
    kernel_work launch = configured(output(config), reinterpret_cast<const void*>(kernel));
    launch.arguments = bound;
    launch_kernel(stream_for(config->stream), std::move(launch));
  });
}

template <class... Parameters>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, void (*kernel)(Parameters...)) {
  return cudaFuncGetAttributes(attributes, reinterpret_cast<const void*>(kernel));
}

template <class... Parameters>
cudaError_t cudaFuncSetAttribute(void (*kernel)(Parameters...), cudaFuncAttribute which, int value) {
  return cudaFuncSetAttribute(reinterpret_cast<const void*>(kernel), which, value);
}

template <class... Parameters>
cudaError_t cudaFuncGetName(const char** name, void (*kernel)(Parameters...)) {
  return cudaFuncGetName(name, reinterpret_cast<const void*>(kernel));
}

template <class... Parameters>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, void (*kernel)(Parameters...), int threads,
                                                          std::size_t dynamic_bytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, reinterpret_cast<const void*>(kernel), threads,
                                                       dynamic_bytes);
}

template <class... Parameters>
cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, void (*kernel)(Parameters...),
                                           const cudaLaunchConfig_t* config) {
  return cudaOccupancyMaxActiveClusters(clusters, reinterpret_cast<const void*>(kernel), config);
}

template <class Kernel>
cudaError_t cudaOccupancyMaxPotentialBlockSize(int* blocks, int* threads, Kernel kernel, std::size_t dynamic_bytes = 0,
                                               int most_threads = 0) {
  return call("cudaOccupancyMaxPotentialBlockSize", [=] {
    output(blocks) = output(threads) = 0;
    for (int size = (most_threads > 0 ? most_threads : 1024) / 32 * 32; size > 0; size -= 32) {
      const int resident = blocks_per_multiprocessor(reinterpret_cast<const void*>(kernel), size, dynamic_bytes) *
                           capability_of(capability::multiprocessors);
      if (resident * size <= *blocks * *threads) continue;
      *blocks = resident;
      *threads = size;
    }
  });
}

}  // namespace api
}  // namespace curail::sim::detail
