// Launches, and what can be asked about a kernel.
#pragma once

#include "cudart/offer.hpp"

// clang-format off
#define CURAIL_LAUNCH_CALLS(row) \
  row(cudaFuncGetParamInfo) row(cudaFuncSetCacheConfig) row(cudaGetFuncBySymbol) row(cudaGetKernel) row(cudaLaunchCooperativeKernel) \
  row(cudaLaunchKernel) row(cudaLaunchKernelExC) row(cudaOccupancyAvailableDynamicSMemPerBlock) \
  row(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags) row(cudaOccupancyMaxPotentialClusterSize)
// clang-format on

namespace curail::emulator::runtime_api {

/// Adds what the kernel itself asks of a launch, checks all of it, and copies the arguments.
inline model::kernel_work bound(const cudaLaunchConfig_t& config, const void* host_function, void** arguments) {
  model::kernel_work launch = model::configured(config, host_function);
  const found_kernel found(host_function);
  const bool names_clusters = std::ranges::count(std::span(config.attrs, config.numAttrs),
                                                 cudaLaunchAttributeClusterDimension, &cudaLaunchAttribute::id) != 0;
  const auto cluster = found.directive("reqnctapercluster"), largest_cluster = found.directive("maxclusterrank");
  demand(
      cluster ? !names_clusters || launch.cluster == *cluster : names_clusters || !found.directive("explicitcluster"),
      status::invalid_cluster, [] { return "its clusters are not those that the kernel declares"; });
  launch.cluster = cluster.value_or(launch.cluster);
  if (largest_cluster) {
    model::demand_at_most(launch.cluster.volume(), static_cast<int>(largest_cluster->x), "blocks in a cluster",
                          status::invalid_cluster);
  }
  const model::extent3 block = found.directive("reqntid").value_or(launch.block);
  demand(block == launch.block, status::invalid_value,
         [&] { return "the kernel needs a block of " + text_of(block) + ", not " + text_of(launch.block); });
  try {
    model::validate(launch);
  } catch (model::refusal& refused) {
    if (CUDART_VERSION < 13000 && refused.code == status::invalid_value &&
        std::cmp_less_equal(launch.shared_bytes, model::kernel_limits(host_function).dynamic_shared_bytes))
      refused.code = status{cudaErrorInvalidConfiguration};
    throw;
  }

  const auto made = std::make_shared<bound_kernel>(
      bound_kernel{found.name.owner->code, found.source, caller.device, names_clusters || cluster});
  made->resident_clusters =
      std::max<u64>(static_cast<u64>(model::resident_blocks(launch)) / launch.cluster.volume(), 1);
  if (model::is_library_function(found.name.name)) made->launched_by = model::current_call();
  made->attributes.assign(config.attrs, config.attrs + config.numAttrs);
  made->bytes.resize(found.code->argument_bytes);
  for (const parameter& each : found.code->functions.front().parameters) {
    const void* const value = (&output(arguments))[made->pointers.size()];
    demand(value != nullptr);
    std::memcpy(made->pointers.emplace_back(made->bytes.data() + each.offset), value, each.bytes);
  }
  launch.arguments = made;
  return launch;
}

inline cudaError_t launch_as(const char* name, const cudaLaunchConfig_t* config, const void* kernel, void** arguments) {
  return offer(name, [=] {
    const model::stream_pointer stream = stream_for(output(config).stream);
    model::kernel_work launch;
    try {
      demand(stream->device == caller.device, status::invalid_handle, [] { return "its stream is another device's"; });
      launch = bound(*config, kernel, arguments);
    } catch (const model::refusal& refused) {
      const auto known = registry::instance().kernels.find(kernel);
      model::refuse_launch(*stream, refused,
                           known != registry::instance().kernels.end() ? known->second.name : nullptr);
    }
    model::submit_kernel(stream, std::move(launch));
  });
}

inline cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* kernel, void** arguments) {
  return launch_as(__func__, config, kernel, arguments);
}

inline cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                    std::size_t shared_bytes, cudaStream_t stream) {
  const cudaLaunchConfig_t config{grid, block, shared_bytes, stream, nullptr, 0};
  return launch_as(__func__, &config, kernel, arguments);
}

inline cudaError_t cudaLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                               std::size_t shared_bytes, cudaStream_t stream) {
  cudaLaunchAttribute cooperative{};
  cooperative.id = cudaLaunchAttributeCooperative;
  cooperative.val.cooperative = 1;
  const cudaLaunchConfig_t config{grid, block, shared_bytes, stream, &cooperative, 1};
  return launch_as(__func__, &config, kernel, arguments);
}

/// A kernel's handle is its host function.
inline cudaError_t cudaGetKernel(cudaKernel_t* handle, const void* kernel) {
  return offer<call_kind::query>(__func__, [=] {
    demand(registry::instance().kernels.contains(kernel), status::invalid_function);
    output(handle) = static_cast<cudaKernel_t>(const_cast<void*>(kernel));
  });
}

inline cudaError_t cudaGetFuncBySymbol(cudaFunction_t* handle, const void* kernel) {
  return runtime_api::cudaGetKernel(reinterpret_cast<cudaKernel_t*>(handle), kernel);
}

inline cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  if (const cudaError_t result = model::api::cudaFuncGetAttributes(attributes, kernel); result != cudaSuccess)
    return result;
  return offer(__func__, [=] {
    const found_kernel found(kernel);
    attributes->localSizeBytes = found.used().stack_bytes;
    attributes->ptxVersion = static_cast<int>(found.source.module->architecture);
    attributes->binaryVersion = emulated_architecture;
    attributes->preferredShmemCarveout =
        context_of(caller.device).carveouts.try_emplace(kernel, cudaSharedmemCarveoutDefault).first->second;
    attributes->clusterDimMustBeSet = found.directive("explicitcluster") ? 1 : 0;
    const model::extent3 cluster = found.directive("reqnctapercluster").value_or(model::extent3{0, 0, 0});
    attributes->requiredClusterWidth = static_cast<int>(cluster.x);
    attributes->requiredClusterHeight = static_cast<int>(cluster.y);
    attributes->requiredClusterDepth = static_cast<int>(cluster.z);
  });
}

inline cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute which, int value) {
  if (which == cudaFuncAttributeMaxDynamicSharedMemorySize)
    return model::api::cudaFuncSetAttribute(kernel, which, value);
  return offer(__func__, [=] {
    const found_kernel exists(kernel);
    if (which == cudaFuncAttributePreferredSharedMemoryCarveout) {
      demand(value >= -1 && value <= 100);
      context_of(caller.device).carveouts[kernel] = value;
    } else {
      demand(which >= cudaFuncAttributeClusterDimMustBeSet && which < cudaFuncAttributeMax);
      demand_modelled(which == cudaFuncAttributeClusterSchedulingPolicyPreference || value == 0,
                      "this attribute of clusters");
    }
  });
}

inline void demand_cache(cudaFuncCache preference) {
  demand(static_cast<unsigned>(preference) <= cudaFuncCachePreferEqual);
}

inline cudaError_t cudaFuncSetCacheConfig(const void* kernel, cudaFuncCache preference) {
  return offer(__func__, [=] {
    const found_kernel exists(kernel);
    demand_cache(preference);
  });
}

inline cudaError_t cudaFuncGetParamInfo(const void* kernel, std::size_t index, std::size_t* offset,
                                        std::size_t* bytes) {
  return offer(__func__, [=] {
    const found_kernel found(kernel);
    const std::vector<parameter>& parameters = found.code->functions.front().parameters;
    demand(index < parameters.size());
    output(offset) = parameters[index].offset;
    if (bytes != nullptr) *bytes = parameters[index].bytes;
  });
}

inline cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* kernel, int threads,
                                                                          std::size_t dynamic_bytes, unsigned flags) {
  return offer(__func__, [=] {
    demand_flags(flags, cudaOccupancyDisableCachingOverride);
    output(blocks) = model::blocks_per_multiprocessor(kernel, threads, dynamic_bytes);
  });
}

inline cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(std::size_t* bytes, const void* kernel, int blocks,
                                                             int threads) {
  return offer(__func__, [=] {
    demand(blocks > 0 && model::blocks_per_multiprocessor(kernel, threads, 0) >= blocks);
    const model::kernel_limits limits(kernel);
    const auto share =
        static_cast<std::size_t>(model::capability_of(model::capability::multiprocessor_shared_bytes) / blocks);
    // CUDA 13.0 forgets the bytes that it reserves in each block.
    output(bytes) = std::min((share / 128 * 128) - limits.facts.static_shared_bytes,
                             static_cast<std::size_t>(limits.dynamic_shared_bytes));
  });
}

inline cudaError_t cudaOccupancyMaxPotentialClusterSize(int* blocks, const void* kernel,
                                                        const cudaLaunchConfig_t* /*config*/) {
  return offer(__func__, [=] {
    const found_kernel found(kernel);
    const model::extent3 largest = found.directive("maxclusterrank").value_or(model::extent3{8});
    output(blocks) = static_cast<int>(found.directive("reqnctapercluster").value_or(largest).volume());
  });
}

}  // namespace curail::emulator::runtime_api
