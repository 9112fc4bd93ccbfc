// How a matrix is spread over a warp's registers.
#pragma once

#include <algorithm>
#include <charconv>
#include <vector>

#include "emulate/isa/decoder.hpp"

namespace curail::tools::emulate {

/// A matrix is cut into tiles of 8 rows, which are counted downwards first. Each group of four lanes holds a tile's
/// row. B is held transposed. This is the layout that PTX gives for mma, and the emulator's choice for wmma.
struct fragment {
  /// How many consecutive elements of a row one lane holds.
  [[nodiscard]] unsigned run() const noexcept { return is_accumulator ? 2 : std::max(32 / ptx::bits_of(held), 1U); }
  [[nodiscard]] unsigned tile_width() const noexcept { return 4 * run(); }
  [[nodiscard]] unsigned tiles() const noexcept { return rows / 8 * (columns / tile_width()); }
  [[nodiscard]] unsigned registers_in_tile() const noexcept {
    return is_accumulator && ptx::bits_of(held) >= 32 ? 2 : 1;
  }

  type held;
  unsigned rows, columns;
  bool is_accumulator;
  std::vector<slot> registers{};  ///< wmma's f16 fragments have extra ones, which repeat the first.
};

struct product_shape {
  [[nodiscard]] fragment a(type held) const { return {held, m, k, false}; }
  [[nodiscard]] fragment b(type held) const { return {held, n, k, false}; }
  [[nodiscard]] fragment c(type held) const { return {held, m, n, true}; }

  unsigned m = 0, n = 0, k = 0;
};

inline constexpr unsigned most_fragment_elements = 16 * 256, most_accumulator_elements = 16 * 16;

inline product_shape take_shape(decoder& in) {
  std::string_view text = in.take_starting("m");
  product_shape shape;
  for (unsigned* const side : {&shape.m, &shape.n, &shape.k}) {
    if (text.empty()) decoder::throw_unsupported();
    text = {std::from_chars(text.begin() + 1, text.end(), *side).ptr, text.end()};
    if (!std::has_single_bit(*side) || *side > 256) decoder::throw_unsupported();
  }
  if (std::min(shape.m, shape.n) < 8 || shape.m * shape.n > most_accumulator_elements ||
      std::max(shape.m, shape.n) * shape.k > most_fragment_elements) {
    decoder::throw_unsupported();
  }
  return shape;
}

inline fragment in_operand(decoder& in, std::size_t operand, fragment part, bool is_written) {
  const type held = part.held == type::f64 ? type::f64 : type::b32;
  for (const ptx::term& each : in.terms(operand))
    part.registers.push_back(is_written ? in.write(each, held) : in.read(each, held));
  if (part.tiles() == 0 || part.registers.size() < part.tiles() * part.registers_in_tile())
    decoder::throw_unsupported();
  return part;
}

/// Emits an instruction that a whole warp runs together. The given slots become operands 3 and 4.
inline instruction& emit_for_warp(decoder& in, handler run, slot first = 0, slot second = 0) {
  in.take("aligned");
  in.require_one_of({"sync"});
  return in.emit(flow::collective, {0, fixed_slot::always, in.constant(all_lanes), first, second}, run);
}

inline void require_whole_warp(lane_mask lanes) {
  if (lanes == all_lanes) return;
  throw fault{failure::illegal_instruction, first_lane(lanes), "a matrix instruction that only part of a warp runs"};
}

void decode_product(decoder& in, bool is_wmma);
void decode_warpgroup(decoder& in);

}  // namespace curail::tools::emulate
