// Launch attributes, kernel attributes and occupancy.
#pragma once

#include <cstddef>
#include <curail/sim/model/launches.hpp>
#include <curail/sim/runtime/calls.hpp>
#include <span>
#include <utility>

namespace curail::sim::detail {

inline void demand_policy(const cudaAccessPolicyWindow& window) {
  demand(window.hitRatio >= 0 && window.hitRatio <= 1 && window.missProp != cudaAccessPropertyPersisting &&
         std::cmp_less_equal(window.num_bytes, capability_of(capability::policy_window_bytes)));
}

/// Attributes that only change a GPU's speed are checked, and then have nothing to do.
inline kernel_work configured(const cudaLaunchConfig_t& config, const void* kernel) {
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

namespace api {

inline cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  return call("cudaFuncGetAttributes", [=] {
    const kernel_limits limits(kernel);
    output(attributes) = {};
    attributes->sharedSizeBytes = limits.facts.static_shared_bytes;
    attributes->numRegs = limits.facts.registers;
    attributes->maxThreadsPerBlock = limits.block_threads;
    attributes->maxDynamicSharedSizeBytes = limits.dynamic_shared_bytes;
  });
}

inline cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute which, int value) {
  return call("cudaFuncSetAttribute", [=] {
    if (which == cudaFuncAttributeMaxDynamicSharedMemorySize) {
      set_dynamic_shared_limit(kernel, value);
    } else {
      const kernel_limits exists(kernel);
      demand(which == cudaFuncAttributePreferredSharedMemoryCarveout && value >= -1 && value <= 100);
    }
    caller.last_error = status::success;  // As CUDA 13.0 does.
  });
}

inline cudaError_t cudaFuncGetName(const char** name, const void* kernel) {
  return call("cudaFuncGetName", [=] { output(name) = kernel_limits(kernel).facts.name; });
}

inline cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel, int threads,
                                                                 std::size_t dynamic_bytes) {
  return call("cudaOccupancyMaxActiveBlocksPerMultiprocessor",
              [=] { output(blocks) = blocks_per_multiprocessor(kernel, threads, dynamic_bytes); });
}

inline cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* kernel, const cudaLaunchConfig_t* config) {
  return call("cudaOccupancyMaxActiveClusters", [=] {
    const kernel_work launch = configured(output(config), kernel);
    demand(has_valid_cluster(launch), status::invalid_cluster);
    output(clusters) = resident_blocks(launch) / static_cast<int>(launch.cluster.volume());
  });
}

}  // namespace api
}  // namespace curail::sim::detail
