// The indices of blocks and threads.
#pragma once

#include <vector_types.h>

#include <cstdint>

namespace curail::sim::detail {

constexpr std::uint64_t volume(dim3 sides) noexcept { return std::uint64_t{sides.x} * sides.y * sides.z; }

constexpr uint3 unflatten(std::uint64_t flat, dim3 sides) noexcept {
  return {static_cast<unsigned>(flat % sides.x), static_cast<unsigned>(flat / sides.x % sides.y),
          static_cast<unsigned>(flat / sides.x / sides.y)};
}

constexpr std::uint64_t flatten(uint3 index, dim3 sides) noexcept {
  return (((std::uint64_t{index.z} * sides.y) + index.y) * sides.x) + index.x;
}

}  // namespace curail::sim::detail
