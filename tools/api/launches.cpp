#include "api/launches.hpp"

#include <span>

namespace curail::tools::api {
namespace {

/// Performance-only attributes are validated, and then ignored.
kernel_work configured(const cudaLaunchConfig_t& config, const void* kernel) {
  kernel_work launch;
  launch.kernel = kernel;
  launch.grid = {config.gridDim.x, config.gridDim.y, config.gridDim.z};
  launch.block = {config.blockDim.x, config.blockDim.y, config.blockDim.z};
  launch.shared_bytes = config.dynamicSmemBytes;
  for (const cudaLaunchAttribute& attribute : std::span(config.attrs, config.numAttrs)) {
    const cudaLaunchAttributeValue& value = attribute.val;
    switch (attribute.id) {
      case cudaLaunchAttributeCooperative: launch.cooperative = value.cooperative != 0; break;
      case cudaLaunchAttributeClusterDimension:
        launch.cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
        launch.has_clusters = true;
        if (launch.cluster == extent3{0, 0, 0}) launch.cluster = {};
        break;
      case cudaLaunchAttributeAccessPolicyWindow: demand_policy(value.accessPolicyWindow); break;
#if CUDART_VERSION >= 12050
      case cudaLaunchAttributePreferredSharedMemoryCarveout: demand(value.sharedMemCarveout <= 100); break;
#endif
      case cudaLaunchAttributeProgrammaticStreamSerialization:
        launch.is_dependent = value.programmaticStreamSerializationAllowed != 0;
        break;
      case cudaLaunchAttributeIgnore:
      case cudaLaunchAttributePriority: break;
      default: demand_modelled(false, "one of these attributes", status::invalid_value);
    }
  }
  return launch;
}

}  // namespace

void demand_policy(const cudaAccessPolicyWindow& window) {
  demand(window.hitRatio >= 0 && window.hitRatio <= 1 && window.missProp != cudaAccessPropertyPersisting &&
         std::cmp_less_equal(window.num_bytes, capability_of(capability::policy_window_bytes)));
}

kernel_work prepare_launch(const cudaLaunchConfig_t& config, const void* host_function, void** arguments) {
  kernel_work launch = configured(config, host_function);
  apply_directives(launch);
  try {
    validate(launch);
  } catch (refusal& refused) {
    if (CUDART_VERSION < 13000 && refused.code == status::invalid_value &&
        std::cmp_less_equal(launch.shared_bytes, kernel_limits(host_function).dynamic_shared_bytes))
      refused.code = status{cudaErrorInvalidConfiguration};
    throw;
  }
  launch.attributes = std::make_shared<const attribute_list>(config.attrs, config.attrs + config.numAttrs);
  machine().kernels->bind(launch, arguments);
  return launch;
}

cudaError_t launch_as(const char* name, const cudaLaunchConfig_t* config, const void* kernel, void** arguments) {
  return call(name, [=] {
    const stream_pointer stream = stream_for(output(config).stream);
    kernel_work launch;
    try {
      demand(stream->device == caller.device, status::invalid_handle, [] { return "its stream is another device's"; });
      launch = prepare_launch(*config, kernel, arguments);
    } catch (const refusal& refused) {
      refuse_launch(*stream, refused, machine().kernels->registered_name(kernel));
    }
    submit_kernel(stream, std::move(launch));
  });
}

}  // namespace curail::tools::api

using namespace curail::tools::api;

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  return call(__func__, [=] {
    const kernel_limits limits(kernel);
    output(attributes) = {};
    attributes->sharedSizeBytes = limits.facts.static_shared_bytes;
    attributes->numRegs = limits.facts.registers;
    attributes->maxThreadsPerBlock = limits.block_threads;
    attributes->maxDynamicSharedSizeBytes = limits.dynamic_shared_bytes;
    attributes->localSizeBytes = limits.facts.stack_bytes;
    attributes->ptxVersion = limits.facts.ptx_version;
    attributes->binaryVersion =
        (10 * capability_of(capability::major_version)) + capability_of(capability::minor_version);
    attributes->preferredShmemCarveout = context_of(caller.device).carveouts.try_emplace(kernel, -1).first->second;
    attributes->nonPortableClusterSizeAllowed = most_cluster_blocks(kernel) > 8 ? 1 : 0;
    attributes->clusterDimMustBeSet = limits.facts.needs_cluster ? 1 : 0;
    const extent3 cluster = limits.facts.required_cluster.value_or(extent3{0, 0, 0});
    attributes->requiredClusterWidth = static_cast<int>(cluster.x);
    attributes->requiredClusterHeight = static_cast<int>(cluster.y);
    attributes->requiredClusterDepth = static_cast<int>(cluster.z);
  });
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute which, int value) {
  return call(__func__, [=] {
    const kernel_limits exists(kernel);
    if (which == cudaFuncAttributeMaxDynamicSharedMemorySize) {
      set_dynamic_shared_limit(kernel, value);
    } else if (which == cudaFuncAttributePreferredSharedMemoryCarveout) {
      demand(value >= -1 && value <= 100);
      context_of(caller.device).carveouts[kernel] = value;
    } else if (which == cudaFuncAttributeNonPortableClusterSizeAllowed) {
      context_of(caller.device).large_clusters.erase(kernel);
      if (value != 0) context_of(caller.device).large_clusters.insert(kernel);
    } else {
      demand(which >= cudaFuncAttributeClusterDimMustBeSet && which < cudaFuncAttributeMax);
      demand_modelled(which == cudaFuncAttributeClusterSchedulingPolicyPreference || value == 0,
                      "this attribute of clusters");
    }
    caller.last_error = status::success;  // As CUDA 13.0 does.
  });
}

cudaError_t cudaFuncGetName(const char** name, const void* kernel) {
  return call(__func__, [=] { output(name) = kernel_limits(kernel).facts.name; });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel, int threads,
                                                          std::size_t dynamic_bytes) {
  return call(__func__, [=] { output(blocks) = blocks_per_multiprocessor(kernel, threads, dynamic_bytes); });
}

cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* kernel, const cudaLaunchConfig_t* config) {
  return call(__func__, [=] {
    kernel_work launch = configured(output(config), kernel);
    launch.cluster = kernel_limits(kernel).facts.required_cluster.value_or(launch.cluster);
    demand(has_valid_cluster(launch), status::invalid_cluster);
    output(clusters) = resident_blocks(launch) / static_cast<int>(launch.cluster.volume());
  });
}
