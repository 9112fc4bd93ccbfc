// The arithmetic of an H100's texture unit.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <optional>
#include <span>

#include "device/texture.hpp"
#include "emulate/isa/floats.hpp"

namespace curail::tools::emulate {

using device::texture_object;

/// Weights are multiples of 1/256.
inline constexpr s64 whole_weight = 256;

/// A texel that a sample reads.
struct tap {
  std::array<s64, 3> at{};
  s64 weight = whole_weight;
  bool is_read = true;  ///< Even if its weight has been rounded to nothing.
};

/// Applies the address mode to an index. Returns nothing for the border.
inline std::optional<u64> inside(s64 index, s64 side, texture_object::outside edge) noexcept {
  if (index >= 0 && index < side) return index;
  if (side == 0) return std::nullopt;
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
      upper.is_read = upper.is_read && (fixed & 255) != 0;
    }
    count *= 2;
  }
  return count;
}

struct weighted_texel {
  s64 weight;
  float value;
};

/// Float texels are aligned to the largest, with 4 guard bits. An infinity or a NaN counts whatever its weight.
inline double weighted_sum(const texture_object& from, std::span<const weighted_texel> texels) noexcept {
  const float_format format = format_of(from.channel_bytes == 2 ? ptx::type::f16 : ptx::type::f32);
  int highest = format.least_magnitude();
  for (const auto& [weight, value] : texels) {
    if (weight != 0 && std::isnormal(value)) highest = std::max(highest, std::ilogb(value));
  }
  const double unit = std::ldexp(1, highest - format.fraction_bits - 4);
  double sum = -0.0;
  for (const auto& [weight, value] : texels) {
    const double kept = from.scales_integers ? value : std::trunc(value / unit) * unit;
    if (weight != 0) {
      sum += static_cast<double>(weight) * kept;
    } else {
      sum += std::isnormal(value) ? 0 : value;
    }
  }
  return sum;
}

/// A blend of halves is a half, one of floats is flushed, and one of integers has 16 bits. Ties round away from 0.
inline float blend(const texture_object& from, std::span<const weighted_texel> texels) noexcept {
  const double exact = weighted_sum(from, texels) / whole_weight;
  if (from.scales_integers) {
    const double steps = from.kind == texture_object::channel::is_signed ? 32767 : 65535;
    return static_cast<float>(std::round(exact * steps) / steps);
  }
  if (std::isnan(exact)) return std::bit_cast<float>(from.channel_bytes == 4 ? 0x7FFF'FFFF : 0x7FFF'E000);
  if (!std::isnormal(exact)) return static_cast<float>(exact);
  const float_format format = format_of(from.channel_bytes == 2 ? ptx::type::f16 : ptx::type::f32);
  const double unit = std::ldexp(1, std::max(std::ilogb(exact), format.least_magnitude()) - format.fraction_bits);
  const auto rounded = static_cast<float>(std::round(exact / unit) * unit);
  return std::bit_cast<float>(flush_subnormal(std::bit_cast<u32>(rounded)));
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

}  // namespace curail::tools::emulate
