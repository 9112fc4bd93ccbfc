// cvt.
#include <algorithm>
#include <climits>
#include <cmath>

#include "emulate/isa/arithmetic.hpp"
#include "emulate/isa/floats.hpp"
#include "emulate/isa/table.hpp"

namespace curail::tools::emulate {
namespace {

struct alignas(8) conversion {
  type to, from;
  rounding mode;
  bool rounds_to_integer, flushes, saturates, rectifies, stays_finite;
};

exact_number value_of(u64 bits, const conversion& how) {
  if (ptx::is_floating(how.from)) {
    return format_of(how.from).decode(
        how.flushes && how.from == type::f32 && how.to != type::f16 ? single_format.flushed(bits) : bits);
  }
  const unsigned unused = 64 - ptx::bits_of(how.from);
  return ptx::is_signed(how.from) ? exact_number::of_integer(static_cast<s64>(bits << unused) >> unused)
                                  : exact_number{.significand = bits << unused >> unused};
}

u64 clamped_integer(const exact_number& value, const conversion& how) {
  const unsigned width = ptx::bits_of(how.to);
  const u64 top_bit = u64{1} << (width - 1);
  if (value.kind == exact_number::form::not_a_number) {
    if (how.from != type::f64 && width != 64) return 0;
    return ptx::is_signed(how.to) ? -top_bit : top_bit;
  }
  const bool is_huge =
      value.kind == exact_number::form::infinite || (value.significand != 0 && value.magnitude() >= 64);
  const u64 size = is_huge ? UINT64_MAX : value.in_units_of(0, how.mode);
  if (value.is_negative) return ptx::is_signed(how.to) ? -std::min(size, top_bit) : 0;
  return std::min(size, ptx::is_signed(how.to) ? top_bit - 1 : (2 * top_bit) - 1);
}

/// A NaN keeps its sign and payload on its way to or from a double, and where an H100 only moves bits.
u64 converted_nan(u64 bits, const conversion& how) {
  const float_format from = format_of(how.from), to = format_of(how.to);
  const bool only_moves =
      (how.from == type::bf16 && how.to == type::f32 && !how.flushes) || how.mode == rounding::nearest_away;
  if (!only_moves && how.to != type::f64 && how.from != type::f64) return to.canonical_nan();
  if (how.flushes && how.from == type::f32) bits = from.canonical_nan();
  const u64 payload = bits << (64 - from.fraction_bits) >> (64 - to.fraction_bits);
  const u64 moved = ((bits & from.sign()) != 0 ? to.sign() : 0) | to.infinity() | payload;
  return only_moves ? moved - (how.stays_finite ? 1 : 0) : moved | (to.smallest_normal() / 2);
}

u64 convert_one(u64 bits, const conversion& how) {
  const exact_number value = value_of(bits, how);
  if (!ptx::is_floating(how.to)) return clamped_integer(value, how);
  const float_format format = format_of(how.to);
  u64 result = format.encode(how.rounds_to_integer ? value.to_integer(how.mode) : value, how.mode, how.stays_finite);
  if (value.kind == exact_number::form::not_a_number) result = converted_nan(bits, how);
  if (how.flushes && how.to == type::f32) result = format.flushed(result);
  if (how.saturates) result = format.saturated(result);
  if (how.rectifies) result = format.rectified(result);
  return how.to == type::tf32 ? result << 13 : result;
}

template <class To, class From>
To convert(From bits, conversion how) {
  return static_cast<To>(convert_one(bits, how));
}

u32 convert_two(u32 upper, u32 lower, conversion how) {
  return static_cast<u32>(convert_one(upper, how) << (ptx::bits_of(how.to) / 2) | convert_one(lower, how));
}

u32 convert_pair(u32 pair, conversion how) { return convert_two(pair >> (ptx::bits_of(how.from) / 2), pair, how); }

/// cvt.pack: two clamped values of `width` bits, below what they leave of c.
u32 pack(s32 a, s32 b, u32 c, u32 width, bool is_signed) {
  const s32 least = is_signed ? -(1 << (width - 1)) : 0, mask = (1 << width) - 1;
  const auto field = [=](s32 value) { return static_cast<u64>(std::clamp(value, least, least + mask) & mask); };
  return static_cast<u32>((u64{c} << width | field(a)) << width | field(b));
}

// The common conversions again, in forms that vectorise. A test compares them with the general one.

s32 truncate(float a) {
  const auto inside = static_cast<s32>(std::fabs(a) < 0x1p31F ? a : 0.0F);
  const s32 beyond = a > 0 ? INT32_MAX : INT32_MIN;
  return std::fabs(a) >= 0x1p31F ? beyond : inside;
}

float round_to_even(float a) {
  return canonical(std::fabs(a) < 0x1p23F ? std::copysign((std::fabs(a) + 0x1p23F) - 0x1p23F, a) : a);
}

s32 round_to_integer(float a) { return truncate(round_to_even(a)); }
float widen_half(u32 bits) { return canonical(from_half(bits)); }

std::optional<lane_operation> shortcut(const conversion& how) {
  if (how.flushes || how.saturates || how.rectifies || how.stays_finite) return std::nullopt;
  const auto is = [&](type to, type from) { return how.to == to && how.from == from; };
  if (is(type::s32, type::f32) && how.mode == rounding::toward_zero) return vectorised<truncate>();
  if (how.mode != rounding::nearest_even) return std::nullopt;
  if (is(type::s32, type::f32)) return vectorised<round_to_integer>();
  if (is(type::f32, type::f32) && how.rounds_to_integer) return vectorised<round_to_even>();
  if (is(type::f32, type::s32)) return vectorised<cast<float, s32>>();
  if (is(type::f32, type::u32)) return vectorised<cast<float, u32>>();
  if (is(type::f64, type::s32)) return vectorised<cast<double, s32>>();
  if (is(type::f64, type::f32)) return vectorised<cast<double, float>>();
  if (is(type::f32, type::f64)) return vectorised<cast<float, double>>();
  if (is(type::f32, type::f16)) return vectorised<widen_half>();
  return std::nullopt;
}

/// Sign- or zero-extends an 8- or 16-bit integer to 32 bits.
slot extended(decoder& in, slot value, type held) {
  switch (held) {
    case type::u8: return in.apply(vectorised<cast<u32, u8>>(), {value});
    case type::s8: return in.apply(vectorised<cast<s32, s8>>(), {value});
    case type::u16: return in.apply(vectorised<cast<u32, u16>>(), {value});
    case type::s16: return in.apply(vectorised<cast<s32, s16>>(), {value});
    default: return value;
  }
}

void decode_resize(decoder& in, type to, type from) {
  in.require_operands(2);
  const bool grows = ptx::bits_of(from) < ptx::bits_of(to);
  const slot value = extended(in, grows ? extended(in, in.read(1, from), from) : in.read(1, to), to);
  if (grows && ptx::bits_of(to) == 64) {
    in.widen(in.write(0, to), value, ptx::is_signed(from));
  } else {
    in.copy(in.write(0, to), value, to);
  }
}

void decode_pack(decoder& in) {
  const std::optional<std::size_t> pairs = in.take_one_of({"u2", "s2"});  // No other instruction has these types.
  const type packed =
      pairs ? type::b1 : in.take_type_of({type::u4, type::s4, type::u8, type::s8, type::u16, type::s16});
  in.require_one_of({"sat"});
  in.take_type_of({type::s32});
  const slot width = in.constant(pairs ? 2 : ptx::bits_of(packed));
  const slot is_signed = in.constant(pairs.value_or(ptx::is_signed(packed) ? 1 : 0), type::pred);
  if (in.has_type() && in.take_type_of({type::b32}) == type::b32) {
    in.compute(each_lane<pack>(), {width, is_signed});
  } else {
    in.compute(each_lane<pack>(), {in.constant(0), width, is_signed});
  }
}

lane_operation general_operation(type to, type from) {
  if (ptx::is_pair(to)) return ptx::is_pair(from) ? each_lane<convert_pair>() : each_lane<convert_two>();
  if (ptx::bits_of(to) == 64)
    return ptx::bits_of(from) == 64 ? each_lane<convert<u64, u64>>() : each_lane<convert<u64, u32>>();
  return ptx::bits_of(from) == 64 ? each_lane<convert<u32, u64>>() : each_lane<convert<u32, u32>>();
}

void decode_convert(decoder& in) {
  if (in.take("pack")) {
    decode_pack(in);
    return;
  }
  const type to = in.take_type(), from = in.take_type();
  for (const type each : {to, from}) {
    if (ptx::bits_of(each) < 8 || each == type::b128 || (ptx::is_pair(each) && !ptx::is_floating(each)))
      decoder::throw_unsupported();
  }
  if (ptx::is_pair(to) ? from != type::f32 && !ptx::is_pair(from) : ptx::is_pair(from) || from == type::tf32) {
    decoder::throw_unsupported();
  }
  const auto to_integer = in.take_one_of({"rni", "rzi", "rmi", "rpi"});
  const std::size_t mode = to_integer ? *to_integer : in.take_one_of({"rn", "rz", "rm", "rp", "rna"}).value_or(0);
  const conversion how{to,
                       from,
                       static_cast<rounding>(mode),
                       to_integer.has_value(),
                       in.take("ftz"),
                       in.take("sat"),
                       in.take("relu"),
                       in.take("satfinite")};
  const bool is_move = to == from && ptx::bits_of(to) >= 32 && !to_integer && !how.flushes;
  if (((!ptx::is_floating(to) && !ptx::is_floating(from)) || is_move) && !how.saturates) {
    decode_resize(in, to, from);
  } else if (const std::optional<lane_operation> quick = shortcut(how)) {
    in.compute(*quick);
  } else {
    lane_operation general = general_operation(to, from);
    general.result = to;
    general.inputs[0] = general.inputs[1] = from;
    in.compute(general, {in.constant(how)});
  }
}

}  // namespace

family conversion_instructions() {
  static constexpr opcode_row opcodes[] = {{opcode::cvt, decode_convert}};
  return {"Conversion", opcodes};
}

}  // namespace curail::tools::emulate
