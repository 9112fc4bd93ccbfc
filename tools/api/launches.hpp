// Launch attributes, kernel attributes and occupancy.
#pragma once

#include "api/calls.hpp"
#include "device/launches.hpp"

namespace curail::tools::api {

void demand_policy(const cudaAccessPolicyWindow& window);

using attribute_list = std::vector<cudaLaunchAttribute>;

/// Applies the kernel's own launch directives, validates the launch, and copies the arguments.
kernel_work prepare_launch(const cudaLaunchConfig_t& config, const void* host_function, void** arguments);

cudaError_t launch_as(const char* name, const cudaLaunchConfig_t* config, const void* kernel, void** arguments);

/// Validates a cudaFuncCache.
inline void demand_cache(int preference) { demand(preference >= 0 && preference <= 3); }

}  // namespace curail::tools::api
