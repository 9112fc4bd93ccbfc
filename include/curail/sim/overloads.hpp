// The templates that the toolkit's cuda_runtime.h adds to the entry points.
#pragma once

#include <cstddef>
#include <curail/sim/runtime.hpp>
#include <type_traits>
#include <utility>

namespace curail::sim::detail {

/// A kernel with its arguments.
struct bound_call {
  const void* closure;
  std::size_t bytes;
  void (*call)(const void* closure);
  void (*destroy)(const void* closure);
  bool is_unseen = false;
};

template <class... Parameters>
bound_call bind_kernel(void (*kernel)(Parameters...), std::type_identity_t<Parameters>... values) {
  const auto* const made = new auto([=] { kernel(values...); });
  using closure = decltype(made);
  return {made, sizeof *made, [](const void* own) { (*static_cast<closure>(own))(); },
          [](const void* own) { delete static_cast<closure>(own); }};
}

#pragma GCC visibility push(default)

// These two take ownership of the closure.
cudaError_t launch_bound(const cudaLaunchConfig_t* config, const void* kernel, bound_call bound);
cudaError_t launch_bound_unseen(cudaStream_t stream, bound_call bound);

/// A __device__ or __constant__ variable is a plain global here, shared by all devices, and listed on first use.
const void* listed(const void* variable, std::size_t bytes);
void list_managed(const char* first, const char* end);

#pragma GCC visibility pop

// The linker defines these in each executable or shared library that has a __managed__ variable.
extern "C" {
[[gnu::weak, gnu::visibility("hidden")]] extern char __start_curail_managed[];
[[gnu::weak, gnu::visibility("hidden")]] extern char __stop_curail_managed[];
}

static const bool managed_variables_listed = (list_managed(__start_curail_managed, __stop_curail_managed), true);

template <class T>
void** untyped(T** pointer) noexcept {
  return static_cast<void**>(const_cast<void*>(static_cast<const volatile void*>(pointer)));
}

/// Queues a one-thread kernel of the library's own, which the program's counts and traces leave out.
template <class... Parameters>
cudaError_t launch_unseen(cudaStream_t stream, void (*kernel)(Parameters...), Parameters... arguments) {
  return launch_bound_unseen(stream, detail::bind_kernel(kernel, arguments...));
}

}  // namespace curail::sim::detail

template <class T>
cudaError_t cudaMalloc(T** pointer, std::size_t bytes) {
  return cudaMalloc(curail::sim::detail::untyped(pointer), bytes);
}

template <class T>
cudaError_t cudaMallocManaged(T** pointer, std::size_t bytes, unsigned flags = cudaMemAttachGlobal) {
  return cudaMallocManaged(curail::sim::detail::untyped(pointer), bytes, flags);
}

template <class T>
cudaError_t cudaHostAlloc(T** pointer, std::size_t bytes, unsigned flags) {
  return cudaHostAlloc(curail::sim::detail::untyped(pointer), bytes, flags);
}

template <class T>
cudaError_t cudaMallocHost(T** pointer, std::size_t bytes, unsigned flags = 0) {
  return flags == 0 ? cudaMallocHost(curail::sim::detail::untyped(pointer), bytes)
                    : cudaHostAlloc(curail::sim::detail::untyped(pointer), bytes, flags);
}

template <class T>
cudaError_t cudaMallocPitch(T** pointer, std::size_t* pitch, std::size_t row_bytes, std::size_t rows) {
  return cudaMallocPitch(curail::sim::detail::untyped(pointer), pitch, row_bytes, rows);
}

template <class T>
cudaError_t cudaMallocAsync(T** pointer, std::size_t bytes, cudaStream_t stream) {
  return cudaMallocAsync(curail::sim::detail::untyped(pointer), bytes, stream);
}

template <class T>
cudaError_t cudaMallocFromPoolAsync(T** pointer, std::size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  return cudaMallocFromPoolAsync(curail::sim::detail::untyped(pointer), bytes, pool, stream);
}

template <class T>
cudaError_t cudaHostGetDevicePointer(T** on_device, void* on_host, unsigned flags) {
  return cudaHostGetDevicePointer(curail::sim::detail::untyped(on_device), on_host, flags);
}

inline cudaError_t cudaEventCreate(cudaEvent_t* event, unsigned flags) {
  return cudaEventCreateWithFlags(event, flags);
}

template <class T>
cudaError_t cudaGetSymbolAddress(void** address, const T& variable) {
  return cudaGetSymbolAddress(address, curail::sim::detail::listed(&variable, sizeof variable));
}

template <class T>
cudaError_t cudaGetSymbolSize(std::size_t* bytes, const T& variable) {
  const cudaError_t result = cudaGetSymbolSize(bytes, curail::sim::detail::listed(&variable, sizeof variable));
  if (result == cudaSuccess) *bytes = sizeof variable;  // The __managed__ variables are listed as one.
  return result;
}

template <class T>
cudaError_t cudaMemcpyToSymbol(const T& variable, const void* from, std::size_t bytes, std::size_t offset = 0,
                               cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
  return cudaMemcpyToSymbol(curail::sim::detail::listed(&variable, sizeof variable), from, bytes, offset, kind);
}

template <class T>
cudaError_t cudaMemcpyToSymbolAsync(const T& variable, const void* from, std::size_t bytes, std::size_t offset = 0,
                                    cudaMemcpyKind kind = cudaMemcpyHostToDevice, cudaStream_t stream = nullptr) {
  return cudaMemcpyToSymbolAsync(curail::sim::detail::listed(&variable, sizeof variable), from, bytes, offset, kind,
                                 stream);
}

template <class T>
cudaError_t cudaMemcpyFromSymbol(void* to, const T& variable, std::size_t bytes, std::size_t offset = 0,
                                 cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
  return cudaMemcpyFromSymbol(to, curail::sim::detail::listed(&variable, sizeof variable), bytes, offset, kind);
}

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               Arguments&&... arguments) {
  return curail::sim::detail::launch_bound(  // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks): it takes ownership.
      config, reinterpret_cast<const void*>(kernel),
      curail::sim::detail::bind_kernel(kernel, std::forward<Arguments>(arguments)...));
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

template <class... Parameters>
cudaError_t cudaOccupancyMaxPotentialBlockSize(int* blocks, int* threads, void (*kernel)(Parameters...),
                                               std::size_t dynamic_bytes = 0, int most_threads = 0) {
  return cudaOccupancyMaxPotentialBlockSize(blocks, threads, reinterpret_cast<const void*>(kernel), dynamic_bytes,
                                            most_threads);
}
