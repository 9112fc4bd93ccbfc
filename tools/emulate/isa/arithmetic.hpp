// Arithmetic whose opcodes integers, floats and halves share.
#pragma once

#include "emulate/isa/decoder.hpp"

namespace curail::tools::emulate {

// clang-format off
enum class arithmetic : u8 {
  add, sub, mul, mad, div, abs, neg, min, max,
  addc, subc, madc, mul24, mad24, rem, sad,
  fma, copysign, rcp, sqrt, rsqrt, sin, cos, lg2, ex2, tanh,
};
// clang-format on

void decode_integer(decoder& in, arithmetic operation, type held);
void decode_real(decoder& in, arithmetic operation, type held);
void decode_half(decoder& in, arithmetic operation, type held);

/// Reads an operand, and flushes a subnormal float to zero if asked.
slot read_flushed(decoder& in, std::size_t operand, type held, bool flushes);

struct alignas(8) half_options {
  arithmetic operation;
  type held;
  bool flushes = false;
  bool saturates = false;
  bool rectifies = false;
  bool keeps_nan = false;
  bool by_magnitude = false;
  bool unused = false;
};

/// Computes on f16 or bf16 values, or on packed pairs of either.
u32 half_arithmetic(u32 a, u32 b, u32 c, half_options options);

// NOLINTBEGIN(bugprone-branch-clone): the branches differ in their types.

/// Calls choose(T()) with the C++ type of an integer of 16 to 64 bits.
template <class Choose>
lane_operation for_integer(type held, Choose choose) {
  switch (held) {
    case type::b16:
    case type::u16: return choose(u16());
    case type::s16: return choose(s16());
    case type::b32:
    case type::u32: return choose(u32());
    case type::s32: return choose(s32());
    case type::b64:
    case type::u64: return choose(u64());
    case type::s64: return choose(s64());
    default: decoder::throw_unsupported();
  }
}

/// Likewise, for an operation whose low bits depend neither on the sign nor on higher bits.
template <class Choose>
lane_operation for_width(type held, Choose choose) {
  if (ptx::bits_of(held) < 16 || ptx::bits_of(held) > 64 || ptx::is_pair(held)) decoder::throw_unsupported();
  return ptx::bits_of(held) == 64 ? choose(u64()) : choose(u32());
}

// NOLINTEND(bugprone-branch-clone)

}  // namespace curail::tools::emulate
