// The arithmetic of an H100's texture unit.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <optional>

#include "isa/floats.hpp"
#include "state/texture.hpp"

namespace curail::emulator {

/// Weights are multiples of 1/256.
inline constexpr s64 whole_weight = 256;

/// A texel that a sample reads.
struct tap {
  std::array<s64, 3> at{};
  s64 weight = whole_weight;
};

/// Nothing for the border.
inline std::optional<u64> inside(s64 index, s64 side, texture_object::outside edge) noexcept {
  if (index >= 0 && index < side) return index;
  const auto modulo = [](s64 value, s64 by) { return ((value % by) + by) % by; };
  switch (edge) {
    case texture_object::outside::wrap: return modulo(index, side);
    case texture_object::outside::clamp: return std::clamp<s64>(index, 0, side - 1);
    case texture_object::outside::mirror: return std::min(modulo(index, 2 * side), modulo(-1 - index, 2 * side));
    default: return std::nullopt;
  }
}

/// In texels. A normalised coordinate keeps 21 bits of its fraction, or more if the side needs them.
inline double position_along(const texture_object& from, std::size_t axis, float given) noexcept {
  constexpr double far = 1 << 30;
  const double position = std::isnan(given) ? 0 : std::clamp<double>(given, -far, far);
  if (!from.is_normalized) return position;
  const auto steps = static_cast<double>(std::bit_ceil(std::max<u64>(from.sides[axis], 8192)) * whole_weight);
  return std::floor(position * steps) / steps * from.sides[axis];
}

/// Returns how many texels there are to blend. The weight is divided along z, x and y in turn, and rounded each time.
inline std::size_t find_taps(const texture_object& from, std::span<const float> position,
                             std::array<tap, 8>& taps) noexcept {
  std::size_t count = 1;
  taps[0] = {};
  for (const std::size_t axis : {2U, 0U, 1U}) {
    if (axis >= position.size()) continue;
    const double exact = position_along(from, axis, position[axis]);
    if (!from.is_filtered) {
      taps[0].at[axis] = static_cast<s64>(std::floor(exact));
      continue;
    }
    const auto fixed = static_cast<s64>(std::floor(((exact - 0.5) * whole_weight) + 0.5));
    for (std::size_t lower = 0; lower < count; ++lower) {
      const s64 tie = axis == 1 && lower < count / 2 ? 127 : 128;
      tap& upper = taps[count + lower] = taps[lower];
      upper.at[axis] = (taps[lower].at[axis] = fixed >> 8) + 1;
      upper.weight = ((upper.weight * (fixed & 255)) + tie) / whole_weight;
      taps[lower].weight -= upper.weight;
    }
    count *= 2;
  }
  return count;
}

/// A blend of halves is a half, and one of integers has 16 bits.
inline float blend_from(const texture_object& from, double weighted_sum) noexcept {
  const double exact = weighted_sum / whole_weight;
  if (from.scales_integers) {
    const double steps = from.kind == texture_object::channel::is_signed ? 32767 : 65535;
    return static_cast<float>(std::round(exact * steps) / steps);
  }
  if (from.channel_bytes == 4 || !std::isnormal(exact)) return static_cast<float>(exact);
  const double unit = std::ldexp(1, std::max(std::ilogb(exact), -14) - 10);
  return static_cast<float>(std::round(exact / unit) * unit);
}

/// The bits that a read of this one texel gives.
inline u32 channel_at(const texture_object& from, const std::byte* texel, u32 index) noexcept {
  u32 bits = 0;
  std::memcpy(&bits, texel + (std::size_t{index} * from.channel_bytes), from.channel_bytes);
  if (from.kind == texture_object::channel::floating)
    return from.channel_bytes == 2 ? std::bit_cast<u32>(from_half(bits)) : bits;
  const u32 spare = 32 - (8 * from.channel_bytes), is_signed = from.kind == texture_object::channel::is_signed ? 1 : 0;
  if (is_signed != 0) bits = static_cast<u32>(static_cast<s32>(bits << spare) >> spare);
  if (!from.scales_integers) return bits;
  return std::bit_cast<u32>(
      std::max(static_cast<float>(static_cast<s32>(bits)) / static_cast<float>(~0U >> (spare + is_signed)), -1.0F));
}

/// Turns a direction into a position on one of a cube's faces, and returns which.
inline u32 project_on_cube(std::array<float, 3>& position) noexcept {
  const auto [x, y, z] = position;
  const auto onto = [&](float across, float down, float depth, u32 face) {
    position = {((across / std::abs(depth)) + 1) / 2, ((down / std::abs(depth)) + 1) / 2, 0};
    return face + (depth < 0 ? 1 : 0);
  };
  if (std::abs(z) >= std::max(std::abs(x), std::abs(y))) return onto(z < 0 ? -x : x, -y, z, 4);
  return std::abs(y) >= std::abs(x) ? onto(x, y < 0 ? -z : z, y, 2) : onto(x < 0 ? z : -z, -y, x, 0);
}

}  // namespace curail::emulator
