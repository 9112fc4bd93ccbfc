// Hands a kernel to CUDA. The driver's own call is quicker than the runtime's, which offsets some of the ordering
// rule's cost.
#pragma once

#include <cstdint>
#include <curail/core/driver.hpp>
#include <curail/launch/preparation.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

#ifdef CURAIL_SIMULATOR

template <class... Parameters>
cudaError_t queue_kernel(const cudaLaunchConfig_t& config, void (*kernel)(Parameters...), Parameters&... values) {
  return cudaLaunchKernelEx(&config, kernel, std::move(values)...);
}

#else

/// CUlaunchConfig. Its attributes are laid out as the runtime's.
struct driver_launch_config {
  dim3 grid, block;
  unsigned shared_bytes;
  cudaStream_t stream;
  cudaLaunchAttribute* attributes;
  unsigned attribute_count;
};

/// Launches through the driver, with a per-thread cache of functions. Uses the runtime for the first launch in a
/// context, which loads the module; after a driver error; and for other libraries' kernels, which may be unloaded.
[[gnu::noinline]] CURAIL_DETAIL_LOCAL inline cudaError_t queue_erased(const cudaLaunchConfig_t& config,
                                                                      const void* kernel, void** arguments) {
  static atomic<void*> found;
  static thread_local struct {
    const void* kernel;
    unsigned long long context;
    cudaFunction_t function;  // It launches 0.1 us sooner than a cudaKernel_t, but serves only one context.
  } known[61];
  const auto launch =
      driver_function<int(const driver_launch_config*, cudaFunction_t, void**, void**)>("cuLaunchKernelEx", found);
  unsigned long long context = 0;
  const bool has_context = launch != nullptr && query_context_id(0, context) == 0;
  auto& entry = known[(reinterpret_cast<std::uintptr_t>(kernel) + context) % 61];
  int refusal = 0;
  if (has_context && entry.kernel == kernel && entry.context == context && kernel != nullptr) {
    const driver_launch_config same{config.gridDim, config.blockDim, static_cast<unsigned>(config.dynamicSmemBytes),
                                    config.stream,  config.attrs,    config.numAttrs};
    refusal = launch(&same, entry.function, arguments, nullptr);
    if (refusal == 0) return cudaSuccess;
  }
  const cudaError_t status = cudaLaunchKernelExC(&config, kernel, arguments);
  if (status == cudaErrorStreamCaptureInvalidated && refusal != 0) return static_cast<cudaError_t>(refusal);
  if (status == cudaSuccess && has_context && is_own_kernel(kernel)) {
    entry.kernel = succeeded(cudaGetFuncBySymbol(&entry.function, kernel)) ? kernel : nullptr;
    entry.context = context;
  }
  return status;
}

template <class... Parameters>
CURAIL_DETAIL_LOCAL cudaError_t queue_kernel(const cudaLaunchConfig_t& config, void (*kernel)(Parameters...),
                                             Parameters&... values) {
  void* arguments[] = {__builtin_addressof(values)..., nullptr};
  return queue_erased(config, reinterpret_cast<const void*>(kernel), arguments);
}

#endif

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
