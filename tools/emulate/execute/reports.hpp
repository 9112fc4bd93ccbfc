// Says where a kernel failed, or where it stands.
#pragma once

#include <span>

#include "emulate/state/places.hpp"

namespace curail::tools::emulate {

/// How a launch ended. It is also what a failing one throws.
struct verdict {
  failure kind = failure::none;
  finding cause{};
};

verdict located(const fault& what, const warp& running, const path& where);

/// Adds a step for each place at which warps of these blocks stand, up to a limit.
void add_positions(finding& to, std::span<const block> cluster);

}  // namespace curail::tools::emulate
