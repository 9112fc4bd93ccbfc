// mma and wmma.mma. PTX leaves the order and the rounding of a sum open; here it is fused, from the first term on.
#include <cmath>
#include <limits>

#include "emulate/isa/floats.hpp"
#include "emulate/isa/fragments.hpp"

namespace curail::tools::emulate {
namespace {

struct matrix_product {
  fragment a, b, c, d;
  bool saturates = false;
  bool counts_differences = false;  ///< .xor.popc
};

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
void unpack(const warp& running, slot from, type /*held*/, double* to) {
  std::ranges::copy(running.values<double>(from), to);
}

void unpack(const warp& running, slot from, type held, float* to) {
  const row<u32>& words = running.values<u32>(from);
  switch (held) {
    case type::f16: unpack<16>(words, to, [](u32 bits) { return from_half(bits); }); break;
    case type::bf16: unpack<16>(words, to, [](u32 bits) { return from_bfloat(bits); }); break;
    case type::e4m3: unpack<8>(words, to, from_eight_bits<type::e4m3>); break;
    case type::e5m2: unpack<8>(words, to, from_eight_bits<type::e5m2>); break;
    default: unpack<32>(words, to, [](u32 bits) { return std::bit_cast<float>(bits & 0xFFFF'E000); });
  }
}

void unpack(const warp& running, slot from, type held, s32* to) {
  const row<u32>& words = running.values<u32>(from);
  switch (held) {
    case type::s8: unpack<8>(words, to, [](u32 bits) { return static_cast<s32>(bits << 24) >> 24; }); break;
    case type::u8: unpack<8>(words, to, [](u32 bits) { return static_cast<s32>(bits & 255); }); break;
    case type::s4: unpack<4>(words, to, [](u32 bits) { return static_cast<s32>(bits << 28) >> 28; }); break;
    case type::u4: unpack<4>(words, to, [](u32 bits) { return static_cast<s32>(bits & 15); }); break;
    default: unpack<1>(words, to, [](u32 bits) { return static_cast<s32>(bits & 1); });
  }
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

template <class Number>
void multiply(const instruction& step, warp& running, lane_mask lanes) {
  require_whole_warp(lanes);
  const auto& what = step.details_as<matrix_product>();
  const unsigned width = what.a.tile_width(), size = 8 * width, down = what.a.rows / 8, across = what.b.rows / 8;
  const unsigned depth = what.a.columns / width;
  alignas(64) Number a[most_fragment_elements], b[most_fragment_elements], untransposed[most_fragment_elements / 4];
  alignas(64) tile<Number> c[most_accumulator_elements / 64];
  for (unsigned index = 0; index < down * depth; ++index)
    unpack(running, what.a.registers[index], what.a.held, a + (index * size));
  for (unsigned index = 0; index < across * depth; ++index) {
    unpack(running, what.b.registers[index], what.b.held, untransposed);
    Number* to = b + (index * size);
    for (unsigned term = 0; term < width; ++term) {
      for (unsigned column = 0; column < 8; ++column) *to++ = untransposed[(column * width) + term];
    }
  }
  for (unsigned index = 0; index < down * across; ++index) read_tile(running, what.c, index, c[index]);

  for (unsigned index = 0; index < down * across; ++index) {
    tile<Number> sums = std::is_integral_v<Number> ? tile<Number>{} : c[index];
    for (unsigned part = 0; part < depth; ++part) {
      accumulate(a + (((part * down) + (index % down)) * size), b + (((part * across) + (index / down)) * size), width,
                 what.counts_differences, sums);
    }
    for (unsigned element = 0; std::is_integral_v<Number> && element < sums.size(); ++element) {
      using limits = std::numeric_limits<s32>;
      const s64 exact = static_cast<s64>(sums[element]) + static_cast<s64>(c[index][element]);
      sums[element] =
          static_cast<Number>(what.saturates ? std::clamp<s64>(exact, limits::min(), limits::max()) : exact);
    }
    write_tile(running, what.d, index, sums);
  }
}

handler choose(type d, type a, type b, type c) {
  const auto is_small = [](type held) { return ptx::bits_of(held) <= 16 && !ptx::is_pair(held) && held != type::pred; };
  const auto is_sum = [](type held) { return held == type::f16 || held == type::f32; };
  if (d == type::f64 && a == d && b == d && c == d) return fastest<multiply<double>>();
  if (ptx::bits_of(a) != ptx::bits_of(b) || ptx::is_floating(a) != ptx::is_floating(b) ||
      (!is_small(a) && a != type::tf32))
    decoder::throw_unsupported();
  if (ptx::is_floating(a) && is_sum(d) && is_sum(c)) return fastest<multiply<float>>();
  if (ptx::is_floating(a) || ptx::bits_of(a) > 8 || d != type::s32 || c != d) decoder::throw_unsupported();
  return fastest<multiply<s32>>();
}

}  // namespace

void decode_product(decoder& in, bool is_wmma) {
  in.require_operands(4);
  const product_shape shape = take_shape(in);
  // wmma's loads have already dealt with the layouts.
  is_wmma ? in.ignore({"row", "col"}) : static_cast<void>(in.require_one_of({"row"}) + in.require_one_of({"col"}));
  in.take("rn");
  const type d = in.take_type(), second = in.take_type();
  const bool names_all = in.has_type();
  const type a = names_all ? second : type::f16, b = names_all ? in.take_type() : a,
             c = names_all ? in.take_type() : second;
  const handler run = choose(d, a, b, c);
  matrix_product what{in_operand(in, 1, shape.a(a), false), in_operand(in, 2, shape.b(b), false),
                      in_operand(in, 3, shape.c(c), false), in_operand(in, 0, shape.c(d), true)};
  what.saturates = d == type::s32 && in.take("satfinite");
  if (a == type::b1 && in.take("popc")) what.counts_differences = in.require_one_of({"and", "xor"}) == 1;
  emit_for_warp(in, run).details = in.keep(what);
}

}  // namespace curail::tools::emulate
