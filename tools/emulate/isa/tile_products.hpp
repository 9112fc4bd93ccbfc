// Products of a fragment's tiles. PTX leaves the order and the rounding of a sum open; here it is fused, from the first
// term on.
#pragma once

#include <cmath>
#include <limits>

#include "emulate/isa/floats.hpp"
#include "emulate/isa/fragments.hpp"

namespace curail::tools::emulate {

template <unsigned Bits, class Number, class Convert>
void unpack(const row<u32>& words, Number* to, Convert convert) {
  for (unsigned lane = 0; lane < warp_lanes; ++lane) {
    for (unsigned part = 0; part < 32 / Bits; ++part)
      to[(lane * (32 / Bits)) + part] = convert(words[lane] >> (part * Bits));
  }
}

template <type Held>
float from_eight_bits(u32 bits) {
  return std::bit_cast<float>(static_cast<u32>(single_format.encode(format_of(Held).decode(bits & 0xFF))));
}

/// Each overload unpacks one register's elements, lane by lane.
inline void unpack(const row<double>& values, type /*held*/, double* to) { std::ranges::copy(values, to); }

inline void unpack(const row<u32>& words, type held, float* to) {
  switch (held) {
    case type::f16: unpack<16>(words, to, [](u32 bits) { return from_half(bits); }); break;
    case type::bf16: unpack<16>(words, to, [](u32 bits) { return from_bfloat(bits); }); break;
    case type::e4m3: unpack<8>(words, to, from_eight_bits<type::e4m3>); break;
    case type::e5m2: unpack<8>(words, to, from_eight_bits<type::e5m2>); break;
    default: unpack<32>(words, to, [](u32 bits) { return std::bit_cast<float>(bits & 0xFFFF'E000); });
  }
}

inline void unpack(const row<u32>& words, type held, s32* to) {
  switch (held) {
    case type::s8: unpack<8>(words, to, [](u32 bits) { return static_cast<s32>(bits << 24) >> 24; }); break;
    case type::u8: unpack<8>(words, to, [](u32 bits) { return static_cast<s32>(bits & 255); }); break;
    case type::s4: unpack<4>(words, to, [](u32 bits) { return static_cast<s32>(bits << 28) >> 28; }); break;
    case type::u4: unpack<4>(words, to, [](u32 bits) { return static_cast<s32>(bits & 15); }); break;
    default: unpack<1>(words, to, [](u32 bits) { return static_cast<s32>(bits & 1); });
  }
}

template <class Number>
void unpack(const warp& running, slot from, type held, Number* to) {
  unpack(running.values<std::conditional_t<sizeof(Number) == 8, double, u32>>(from), held, to);
}

template <class Number>
using tile = std::array<Number, 64>;

template <class Number>
void read_tile(const warp& running, const fragment& from, unsigned index, tile<Number>& to) {
  if (from.held == type::f16) {
    unpack(running, from.registers[index], from.held, to.data());
    return;
  }
  const row<Number>&even = running.values<Number>(from.registers[2 * index]),
        &odd = running.values<Number>(from.registers[(2 * index) + 1]);
  for (unsigned lane = 0; lane < warp_lanes; ++lane) {
    to[2 * lane] = even[lane];
    to[(2 * lane) + 1] = odd[lane];
  }
}

template <class Number>
void write_tile(const warp& running, const fragment& to, unsigned index, const tile<Number>& from) {
  if (to.held == type::f16) {
    const auto half = [](Number value) {
      return static_cast<u32>(
          format_of(type::f16).encode(single_format.decode(std::bit_cast<u32>(static_cast<float>(value)))));
    };
    row<u32>& pairs = running.values<u32>(to.registers[index]);
    for (unsigned lane = 0; lane < warp_lanes; ++lane)
      pairs[lane] = half(from[2 * lane]) | half(from[(2 * lane) + 1]) << 16;
    return;
  }
  for (unsigned part = 0; part < 2; ++part) {
    row<stored<Number>> values;
    for (unsigned lane = 0; lane < warp_lanes; ++lane) values[lane] = to_register(from[(2 * lane) + part]);
    running.set(to.registers[(2 * index) + part], values, all_lanes);
  }
}

/// `a` has 8 rows of `width`, and `b` has `width` rows of 8.
template <class Number>
void accumulate(const Number* a, const Number* b, unsigned width, bool counts_differences, tile<Number>& sums) {
  for (unsigned row = 0; row < 8; ++row) {
    std::array<Number, 8> line;
    std::copy_n(&sums[8 * row], 8, line.begin());
    for (unsigned term = 0; term < width; ++term) {
      const Number factor = a[(row * width) + term];
#pragma omp simd
      for (unsigned column = 0; column < 8; ++column) {
        const Number other = b[(8 * term) + column];
        if constexpr (std::is_integral_v<Number>) {
          line[column] += counts_differences ? factor ^ other : factor * other;
        } else {
          line[column] = std::fma(factor, other, line[column]);
        }
      }
    }
    std::ranges::copy(line, &sums[8 * row]);
  }
}

/// `b` holds 8 rows of `width`, as a fragment of B does.
template <class Number>
void transpose_tile(const Number* b, unsigned width, Number* to) {
  for (unsigned term = 0; term < width; ++term) {
    for (unsigned column = 0; column < 8; ++column) *to++ = b[(column * width) + term];
  }
}

/// Integers are summed from zero, so that only this last addition can overflow.
template <class Number>
void add_integers(tile<Number>& sums, const tile<Number>& c, bool saturates) {
  for (unsigned element = 0; std::is_integral_v<Number> && element < sums.size(); ++element) {
    using limits = std::numeric_limits<s32>;
    const s64 exact = static_cast<s64>(sums[element]) + static_cast<s64>(c[element]);
    sums[element] = static_cast<Number>(saturates ? std::clamp<s64>(exact, limits::min(), limits::max()) : exact);
  }
}

}  // namespace curail::tools::emulate
