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

/// The blocks and their threads that fill the device best. bytes_for(threads) is a block's dynamic shared memory.
template <class Bytes>
std::pair<int, int> fullest_launch(const void* kernel, int most_threads, Bytes bytes_for) {
  std::pair<int, int> best;
  for (int size = (most_threads > 0 ? std::min(most_threads, 1024) : 1024) / 32 * 32; size > 0; size -= 32) {
    const int blocks =
        blocks_per_multiprocessor(kernel, size, bytes_for(size)) * capability_of(capability::multiprocessors);
    if (blocks * size > best.first * best.second) best = {blocks, size};
  }
  return best;
}

/// Validates a cudaFuncCache.
inline void demand_cache(int preference) { demand(preference >= 0 && preference <= 3); }

}  // namespace curail::tools::api
