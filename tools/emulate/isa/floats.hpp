// Every floating-point format, rounded in every way, by integer arithmetic.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>

#include "emulate/state/lanes.hpp"
#include "ptx/types.hpp"

namespace curail::tools::emulate {

/// In the order of PTX's rn, rz, rm, rp and rna.
enum class rounding : u8 { nearest_even, toward_zero, down, up, nearest_away };

/// significand * 2^exponent, with a sign.
struct exact_number {
  enum class form : u8 { finite, infinite, not_a_number };

  template <class Integer>
  static constexpr exact_number of_integer(Integer value) noexcept {
    return {.is_negative = value < 0, .significand = value < 0 ? -static_cast<u64>(value) : static_cast<u64>(value)};
  }

  /// The significand after rounding to a multiple of 2^quantum. It must fit in 64 bits.
  [[nodiscard]] constexpr u64 in_units_of(int quantum, rounding mode) const noexcept {
    if (significand == 0 || quantum <= exponent) return significand == 0 ? 0 : significand << (exponent - quantum);
    const int shift = quantum - exponent;
    const u64 kept = shift < 64 ? significand >> shift : 0;
    const u64 dropped = shift <= 64 ? significand << (64 - shift) : 1;
    constexpr u64 half = u64{1} << 63;
    bool goes_up = dropped != 0 && mode == (is_negative ? rounding::down : rounding::up);
    if (mode == rounding::nearest_even) goes_up = dropped > half || (dropped == half && kept % 2 != 0);
    if (mode == rounding::nearest_away) goes_up = dropped >= half;
    return kept + (goes_up ? 1 : 0);
  }

  [[nodiscard]] constexpr exact_number to_integer(rounding mode) const noexcept {
    return kind != form::finite || exponent >= 0 ? *this : exact_number{kind, is_negative, in_units_of(0, mode), 0};
  }

  /// The exponent of the highest set bit.
  [[nodiscard]] constexpr int magnitude() const noexcept { return exponent + 63 - std::countl_zero(significand); }

  form kind = form::finite;
  bool is_negative = false;
  u64 significand = 0;
  int exponent = 0;
};

struct float_format {
  [[nodiscard]] constexpr u64 sign() const noexcept { return u64{1} << (exponent_bits + fraction_bits); }
  [[nodiscard]] constexpr u64 smallest_normal() const noexcept { return u64{1} << fraction_bits; }
  [[nodiscard]] constexpr u64 infinity() const noexcept { return sign() - smallest_normal(); }
  [[nodiscard]] constexpr u64 canonical_nan() const noexcept { return sign() - 1; }
  [[nodiscard]] constexpr u64 largest() const noexcept { return (has_infinity ? infinity() : canonical_nan()) - 1; }
  [[nodiscard]] constexpr int least_magnitude() const noexcept { return 2 - (1 << (exponent_bits - 1)); }
  [[nodiscard]] constexpr u64 one() const noexcept { return static_cast<u64>(1 - least_magnitude()) << fraction_bits; }

  [[nodiscard]] constexpr bool is_nan(u64 bits) const noexcept {
    return (bits & (sign() - 1)) > largest() + (has_infinity ? 1 : 0);
  }

  [[nodiscard]] constexpr u64 flushed(u64 bits) const noexcept {
    return (bits & infinity()) == 0 ? bits & sign() : bits;
  }

  /// Clamped to [0, 1], as by .sat.
  [[nodiscard]] constexpr u64 saturated(u64 bits) const noexcept {
    return is_nan(bits) || (bits & sign()) != 0 ? 0 : std::min(bits, one());
  }

  /// As by .relu.
  [[nodiscard]] constexpr u64 rectified(u64 bits) const noexcept { return (bits & sign()) != 0 ? 0 : bits; }

  [[nodiscard]] constexpr exact_number decode(u64 bits) const noexcept {
    const u64 size = bits & (sign() - 1), biased = size >> fraction_bits;
    exact_number value{.is_negative = (bits & sign()) != 0};
    if (size > largest()) value.kind = is_nan(bits) ? exact_number::form::not_a_number : exact_number::form::infinite;
    value.significand = (size & (smallest_normal() - 1)) | (biased != 0 ? smallest_normal() : 0);
    value.exponent = least_magnitude() + static_cast<int>(biased != 0 ? biased - 1 : 0) - fraction_bits;
    return value;
  }

  [[nodiscard]] constexpr u64 encode(const exact_number& value, rounding mode = rounding::nearest_even,
                                     bool stays_finite = false) const noexcept {
    if (value.kind == exact_number::form::not_a_number) return canonical_nan();
    const u64 sign_bit = value.is_negative ? sign() : 0;
    if (value.kind == exact_number::form::infinite) return sign_bit | (stays_finite ? largest() : infinity());
    if (value.significand == 0) return sign_bit;
    const int magnitude = std::max(value.magnitude(), least_magnitude());
    const u64 size = (static_cast<u64>(magnitude - least_magnitude()) << fraction_bits) +
                     value.in_units_of(magnitude - fraction_bits, mode);
    if (size <= largest()) return sign_bit | size;
    const bool shrinks = mode == rounding::toward_zero || mode == (value.is_negative ? rounding::up : rounding::down);
    return sign_bit | (stays_finite || shrinks ? largest() : infinity());
  }

  int exponent_bits;
  int fraction_bits;
  bool has_infinity = true;
};

/// For a packed pair, the format of each element. A tf32 is kept in a float's upper bits.
constexpr float_format format_of(ptx::type which) noexcept {
  using enum ptx::type;
  if (which == f16 || which == f16x2) return {5, 10};
  if (which == bf16 || which == bf16x2) return {8, 7};
  if (which == e4m3 || which == e4m3x2) return {4, 3, false};
  if (which == e5m2 || which == e5m2x2) return {5, 2};
  if (which == tf32) return {8, 10};
  return which == f32 ? float_format{8, 23} : float_format{11, 52};
}

inline constexpr float_format single_format = format_of(ptx::type::f32), double_format = format_of(ptx::type::f64);

/// The one NaN that a GPU's single-precision arithmetic gives.
inline float canonical(float value) noexcept { return std::isnan(value) ? std::bit_cast<float>(0x7FFF'FFFF) : value; }

/// A double's NaN keeps its sign and payload, and becomes a quiet one.
inline double canonical(double value) noexcept {
  return std::isnan(value) ? std::bit_cast<double>(std::bit_cast<u64>(value) | double_format.smallest_normal() / 2)
                           : value;
}

/// Branch-free, like from_bfloat, so that loops vectorise.
inline float from_half(u32 bits) noexcept {
  const u32 size = (bits & 0x7FFF) << 13;
  const auto scaled = std::bit_cast<u32>(std::bit_cast<float>(size) * 0x1p112F);
  return std::bit_cast<float>((size >= 0x7C00 << 13 ? scaled | 0x7F80'0000 : scaled) | (bits & 0x8000) << 16);
}

inline float from_bfloat(u32 bits) noexcept { return std::bit_cast<float>(bits << 16); }

inline u32 flush_subnormal(u32 bits) { return (bits & 0x7F80'0000) == 0 ? bits & 0x8000'0000 : bits; }

/// A NaN yields to a number, and -0 is less than +0.
template <bool IsMaximum, class Real>
Real extreme(Real a, Real b) {
  const bool b_is_lower = b < a || (a == b && std::signbit(b));
  return canonical(std::isnan(a) || (!std::isnan(b) && b_is_lower != IsMaximum) ? b : a);
}

}  // namespace curail::tools::emulate
