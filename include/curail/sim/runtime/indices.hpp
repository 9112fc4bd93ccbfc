// The indices of blocks and threads.
#pragma once

#include <driver_types.h>

#include <cstdint>
#include <string>

namespace curail::sim::detail {

inline std::string text(uint3 index) {
  return "(" + std::to_string(index.x) + ", " + std::to_string(index.y) + ", " + std::to_string(index.z) + ")";
}

constexpr std::uint64_t volume(dim3 sides) noexcept { return std::uint64_t{sides.x} * sides.y * sides.z; }

constexpr uint3 unflatten(std::uint64_t flat, dim3 sides) noexcept {
  return {static_cast<unsigned>(flat % sides.x), static_cast<unsigned>(flat / sides.x % sides.y),
          static_cast<unsigned>(flat / sides.x / sides.y)};
}

constexpr std::uint64_t flatten(uint3 index, dim3 sides) noexcept {
  return (((std::uint64_t{index.z} * sides.y) + index.y) * sides.x) + index.x;
}

}  // namespace curail::sim::detail
