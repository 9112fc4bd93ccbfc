// The simulator's executor, whose kernels are C++ functions, and its settings.
#pragma once

#include "simulate/launch.hpp"

namespace curail::sim::detail {

/// What set_kernel_properties has said, by kernel. Guarded by the machine's lock.
std::map<const void*, kernel_properties>& given_properties();

std::uint64_t seed_from_environment();

}  // namespace curail::sim::detail
