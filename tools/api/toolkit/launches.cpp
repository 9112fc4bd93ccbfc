// Launches by address, and what can be asked about a kernel.
#include "api/launches.hpp"

#include <algorithm>

using namespace curail::tools::api;

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* kernel, void** arguments) {
  return launch_as(__func__, config, kernel, arguments);
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, std::size_t shared_bytes,
                             cudaStream_t stream) {
  const cudaLaunchConfig_t config{grid, block, shared_bytes, stream, nullptr, 0};
  return launch_as(__func__, &config, kernel, arguments);
}

cudaError_t cudaLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                        std::size_t shared_bytes, cudaStream_t stream) {
  cudaLaunchAttribute cooperative{};
  cooperative.id = cudaLaunchAttributeCooperative;
  cooperative.val.cooperative = 1;
  const cudaLaunchConfig_t config{grid, block, shared_bytes, stream, &cooperative, 1};
  return launch_as(__func__, &config, kernel, arguments);
}

/// A kernel's handle is its host function.
cudaError_t cudaGetKernel(cudaKernel_t* handle, const void* kernel) {
  return call<call_kind::query>(__func__, [=] {
    demand(machine().kernels->registered_name(kernel) != nullptr, status::invalid_function);
    output(handle) = static_cast<cudaKernel_t>(const_cast<void*>(kernel));
  });
}

cudaError_t cudaGetFuncBySymbol(cudaFunction_t* handle, const void* kernel) {
  return ::cudaGetKernel(reinterpret_cast<cudaKernel_t*>(handle), kernel);
}

cudaError_t cudaFuncSetCacheConfig(const void* kernel, cudaFuncCache preference) {
  return call(__func__, [=] {
    const kernel_limits exists(kernel);
    demand_cache(preference);
  });
}

cudaError_t cudaFuncGetParamInfo(const void* kernel, std::size_t index, std::size_t* offset, std::size_t* bytes) {
  return call(__func__, [=] {
    const auto parameters = kernel_limits(kernel).facts.parameters;
    demand(index < parameters.size());
    output(offset) = parameters[index].first;
    if (bytes != nullptr) *bytes = parameters[index].second;
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* kernel, int threads,
                                                                   std::size_t dynamic_bytes, unsigned flags) {
  return call(__func__, [=] {
    demand_flags(flags, cudaOccupancyDisableCachingOverride);
    output(blocks) = blocks_per_multiprocessor(kernel, threads, dynamic_bytes);
  });
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(std::size_t* bytes, const void* kernel, int blocks, int threads) {
  return call(__func__, [=] {
    demand(blocks > 0 && blocks_per_multiprocessor(kernel, threads, 0) >= blocks);
    const kernel_limits limits(kernel);
    const auto share = static_cast<std::size_t>(capability_of(capability::multiprocessor_shared_bytes) / blocks);
    // Like CUDA 13.0, this ignores the shared memory that is reserved for each block.
    output(bytes) = std::min((share / 128 * 128) - limits.facts.static_shared_bytes,
                             static_cast<std::size_t>(limits.dynamic_shared_bytes));
  });
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int* blocks, const void* kernel,
                                                 const cudaLaunchConfig_t* /*config*/) {
  return call(__func__, [=] {
    const kernel_facts facts = kernel_limits(kernel).facts;
    output(blocks) = static_cast<int>(
        facts.required_cluster.value_or(facts.largest_cluster.value_or(extent3{most_cluster_blocks(kernel)})).volume());
  });
}
