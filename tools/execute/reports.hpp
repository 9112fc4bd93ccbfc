// Says where a kernel failed, or where it stands.
#pragma once

#include <span>
#include <string>

#include "state/warp.hpp"

namespace curail::emulator {

/// How a launch ended. It is also what a failing one throws.
struct verdict {
  failure kind = failure::none;
  std::string report{};
};

verdict located(const fault& what, const warp& running, const path& where);

/// A line for each place at which warps of these blocks stand.
std::string positions(std::span<const block> cluster);

std::string kernel_name(const launch& running);

}  // namespace curail::emulator
