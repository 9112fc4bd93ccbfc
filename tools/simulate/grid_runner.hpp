// Runs a launch: block after block, or together where blocks can wait for each other.
#pragma once

#include "simulate/block_runner.hpp"

namespace curail::sim::detail {

launch_outcome run_grid(const kernel_launch& launch, fiber_pool& fibers);

}  // namespace curail::sim::detail
