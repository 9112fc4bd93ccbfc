// mma and wmma.mma.
#include "emulate/isa/tile_products.hpp"

namespace curail::tools::emulate {
namespace {

struct matrix_product {
  fragment a, b, c, d;
  bool saturates = false;
  bool counts_differences = false;  ///< .xor.popc
};

template <class Number>
void multiply_tiles(const instruction& step, warp& running, lane_mask lanes) {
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
    transpose_tile(untransposed, width, b + (index * size));
  }
  for (unsigned index = 0; index < down * across; ++index) read_tile(running, what.c, index, c[index]);

  for (unsigned index = 0; index < down * across; ++index) {
    tile<Number> sums = std::is_integral_v<Number> ? tile<Number>{} : c[index];
    for (unsigned part = 0; part < depth; ++part) {
      accumulate(a + (((part * down) + (index % down)) * size), b + (((part * across) + (index / down)) * size), width,
                 what.counts_differences, sums);
    }
    add_integers(sums, c[index], what.saturates);
    write_tile(running, what.d, index, sums);
  }
}

handler choose(type d, type a, type b, type c) {
  const auto is_small = [](type held) { return ptx::bits_of(held) <= 16 && !ptx::is_pair(held) && held != type::pred; };
  const auto is_sum = [](type held) { return held == type::f16 || held == type::f32; };
  if (d == type::f64 && a == d && b == d && c == d) return fastest<multiply_tiles<double>>();
  if (ptx::bits_of(a) != ptx::bits_of(b) || ptx::is_floating(a) != ptx::is_floating(b) ||
      (!is_small(a) && a != type::tf32))
    decoder::throw_unsupported();
  if (ptx::is_floating(a) && is_sum(d) && is_sum(c)) return fastest<multiply_tiles<float>>();
  if (ptx::is_floating(a) || ptx::bits_of(a) > 8 || d != type::s32 || c != d) decoder::throw_unsupported();
  return fastest<multiply_tiles<s32>>();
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
