// Integer arithmetic.
#include <algorithm>
#include <climits>
#include <type_traits>

#include "emulate/isa/arithmetic.hpp"
#include "emulate/isa/table.hpp"

namespace curail::tools::emulate {
namespace {

__extension__ using s128 = __int128;
__extension__ using u128 = unsigned __int128;

template <class T>
using bits = std::make_unsigned_t<T>;

/// Holds the product of two Ts.
template <class T>
using twice =
    std::conditional_t<std::is_signed_v<T>,
                       std::conditional_t<sizeof(T) == 2, s32, std::conditional_t<sizeof(T) == 4, s64, s128>>,
                       std::conditional_t<sizeof(T) == 2, u32, std::conditional_t<sizeof(T) == 4, u64, u128>>>;

// clang-format off
template <class U> U add(U a, U b) { return a + b; }
template <class U> U subtract(U a, U b) { return a - b; }
template <class U> U negate(U a) { return -a; }
template <class U> U multiply(U a, U b) { return a * b; }
template <class U> U multiply_add(U a, U b, U c) { return (a * b) + c; }
template <class T> twice<T> multiply_wide(T a, T b) { return twice<T>{a} * b; }
template <class T> T multiply_high(T a, T b) { return static_cast<T>(multiply_wide(a, b) >> (8 * sizeof(T))); }
template <class T> T minimum(T a, T b) { return a < b ? a : b; }
template <class T> T maximum(T a, T b) { return a < b ? b : a; }
template <class T> T absolute(T a) { return a < 0 ? static_cast<T>(bits<T>{0} - static_cast<bits<T>>(a)) : a; }
// clang-format on

s32 clamped(s64 value) { return static_cast<s32>(std::clamp<s64>(value, INT32_MIN, INT32_MAX)); }
s32 add_saturating(s32 a, s32 b) { return clamped(s64{a} + b); }
s32 subtract_saturating(s32 a, s32 b) { return clamped(s64{a} - b); }

/// PTX leaves a division by zero open. Here it gives all ones.
template <bool IsRemainder, class T>
T divide(T a, T b) {
  if (b == 0) return static_cast<T>(-1);
  if (std::is_signed_v<T> && b == static_cast<T>(-1)) return IsRemainder ? T{0} : static_cast<T>(-static_cast<u64>(a));
  return static_cast<T>(IsRemainder ? a % b : a / b);
}

template <class T>
T add_distance(T a, T b, T c) {
  return static_cast<T>(static_cast<u64>(maximum(a, b)) - static_cast<u64>(minimum(a, b)) + static_cast<u64>(c));
}

template <class T>
u32 multiply_24(T a, T b, u32 shift) {
  const auto low_24 = [](T value) -> s64 { return static_cast<T>(static_cast<u32>(value) << 8) >> 8; };
  return static_cast<u32>(low_24(a) * low_24(b) >> shift);
}

// A subtraction adds the complement and the carry, so after one the flag means "no borrow".
template <bool Subtracts, class U>
U sum_with_carry(U a, U b, bool carry) {
  return a + (Subtracts ? ~b : b) + (carry ? 1 : 0);
}

template <bool Subtracts, class U>
bool carry_out(U a, U b, bool carry) {
  return sum_with_carry<false, twice<U>>(a, static_cast<U>(Subtracts ? ~b : b), carry) >> (8 * sizeof(U)) != 0;
}

template <class T, T (*Function)(T, T)>
u32 on_pairs(u32 a, u32 b) {
  const auto half = [=](int shift) {
    return u32{static_cast<u16>(Function(static_cast<T>(a >> shift), static_cast<T>(b >> shift)))} << shift;
  };
  return half(0) | half(16);
}

/// `Count` parts of a, each times a byte of b, plus c. Bit 0 of `signs` is for a, and bit 1 for b.
template <unsigned Count>
u32 dot_product(u32 a, u32 b, u32 c, u32 signs, u32 first_byte) {
  const auto part = [](u32 word, unsigned index, unsigned width, bool is_signed) {
    const u32 raised = word << (32 - (width * (index + 1)));
    return is_signed ? static_cast<u32>(static_cast<s32>(raised) >> (32 - width)) : raised >> (32 - width);
  };
  for (unsigned index = 0; index < Count; ++index) {
    c += part(a, index, 32 / Count, (signs & 1) != 0) * part(b, first_byte + index, 8, (signs & 2) != 0);
  }
  return c;
}

u32 byte_distances(u32 a, u32 b, u32 c, bool is_signed, bool adds) {
  u32 result = adds ? c : 0;
  for (unsigned shift = 0; shift < 32; shift += 8) {
    const auto part = [=](u32 word) { return static_cast<s32>((word >> shift & 255) ^ (is_signed ? 128 : 0)); };
    result += static_cast<u32>(absolute(part(a) - part(b))) << (adds ? 0 : shift);
  }
  return result;
}

/// Ends an instruction with left + right or left - right, and with .cc, .sat and the carry of addc and its kin.
template <bool Subtracts>
void finish_sum(decoder& in, type held, slot left, slot right, bool reads_carry) {
  const bool writes_carry = in.take("cc");
  if (!reads_carry && !writes_carry) {
    lane_operation sum = for_width(held, []<class U>(U) { return vectorised<Subtracts ? subtract<U> : add<U>>(); });
    if (held == type::s32 && in.take("sat")) sum = each_lane<Subtracts ? subtract_saturating : add_saturating>();
    in.emit(sum.run, {in.write(0, held), left, right});
    return;
  }
  if (ptx::bits_of(held) < 32) decoder::throw_unsupported();
  const slot carry = reads_carry ? fixed_slot::carry : in.constant(Subtracts ? 1 : 0, type::pred);
  const slot sum = in.apply(for_width(held, []<class U>(U) { return each_lane<sum_with_carry<Subtracts, U>>(); }),
                            {left, right, carry});
  if (writes_carry) {
    in.emit(for_width(held, []<class U>(U) { return each_lane<carry_out<Subtracts, U>>(); }).run,
            {fixed_slot::carry, left, right, carry});
  }
  in.copy(in.write(0, held), sum, held);
}

enum class product_part : u8 { low, high, wide };

lane_operation product(product_part part, type held) {
  if (part == product_part::low) return for_width(held, []<class U>(U) { return vectorised<multiply<U>>(); });
  if (part == product_part::high && held == type::u32) return vectorised<multiply_high<u32>>();
  if (part == product_part::high) return for_integer(held, []<class T>(T) { return each_lane<multiply_high<T>>(); });
  switch (held) {
    case type::u16: return each_lane<multiply_wide<u16>>();
    case type::s16: return each_lane<multiply_wide<s16>>();
    case type::u32: return vectorised<multiply_wide<u32>>();
    case type::s32: return vectorised<multiply_wide<s32>>();
    default: decoder::throw_unsupported();
  }
}

void decode_product(decoder& in, arithmetic operation, type held) {
  const auto part = static_cast<product_part>(in.require_one_of({"lo", "hi", "wide"}));
  const bool adds = operation != arithmetic::mul && operation != arithmetic::mul24;
  if (operation == arithmetic::mad && part == product_part::low && !in.has("cc")) {
    in.compute(for_width(held, []<class U>(U) { return vectorised<multiply_add<U>>(); }));
    return;
  }
  lane_operation multiplied = product(part, held);
  slot shift = 0;
  if (operation == arithmetic::mul24 || operation == arithmetic::mad24) {
    if (ptx::bits_of(held) != 32 || part == product_part::wide) decoder::throw_unsupported();
    multiplied = held == type::s32 ? vectorised<multiply_24<s32>>() : vectorised<multiply_24<u32>>();
    shift = in.constant(part == product_part::high ? 16 : 0);
  }
  in.require_operands(adds ? 4 : 3);
  const type result = part == product_part::wide ? multiplied.result : held;
  const slot a = in.read(1, held), b = in.read(2, held), to = adds ? in.scratch(result) : in.write(0, result);
  in.emit(multiplied.run, {to, a, b, shift});
  if (adds) finish_sum<false>(in, result, to, in.read(3, result), operation == arithmetic::madc);
}

template <bool IsMaximum>
void decode_extreme(decoder& in, type held) {
  const bool is_pair = ptx::is_pair(held);
  lane_operation chosen = held == type::s16x2 ? each_lane<on_pairs<s16, IsMaximum ? maximum<s16> : minimum<s16>>>()
                                              : each_lane<on_pairs<u16, IsMaximum ? maximum<u16> : minimum<u16>>>();
  if (!is_pair)
    chosen = for_integer(held, []<class T>(T) { return vectorised<IsMaximum ? maximum<T> : minimum<T>>(); });
  const slot result = in.compute(chosen).operands[0];
  if ((held == type::s32 || held == type::s16x2) && in.take("relu")) {
    in.emit((is_pair ? each_lane<on_pairs<s16, maximum<s16>>>() : vectorised<maximum<s32>>()).run,
            {result, result, in.constant(0)});
  }
}

u16 add_16(u16 a, u16 b) { return static_cast<u16>(a + b); }

template <unsigned Count>
void decode_dot_product(decoder& in) {
  const bool is_high = Count == 2 && in.require_one_of({"lo", "hi"}) == 1;
  const u32 a_sign = in.take_type_of({type::u32, type::s32}) == type::s32 ? 1 : 0;
  const u32 b_sign = in.take_type_of({type::u32, type::s32}) == type::s32 ? 2 : 0;
  in.compute(each_lane<dot_product<Count>>(), {in.constant(a_sign | b_sign), in.constant(is_high ? 2 : 0)});
}

void decode_byte_distances(decoder& in) {
  in.take_type_of({type::u32, type::s32});
  const type held = in.take_type_of({type::u32, type::s32});
  in.take_type_of({held});
  in.compute(each_lane<byte_distances>(),
             {in.constant(held == type::s32 ? 1 : 0, type::pred), in.constant(in.take("add") ? 1 : 0, type::pred)});
}

template <arithmetic Operation>
void by_type(decoder& in) {
  const type held = in.take_type();
  if (ptx::is_half(held)) {
    decode_half(in, Operation, held);
  } else if (held == type::f32 || held == type::f64) {
    decode_real(in, Operation, held);
  } else if (!ptx::is_floating(held)) {
    decode_integer(in, Operation, held);
  } else {
    decoder::throw_unsupported();
  }
}

}  // namespace

void decode_integer(decoder& in, arithmetic operation, type held) {
  switch (operation) {
    case arithmetic::add:
    case arithmetic::addc:
    case arithmetic::sub:
    case arithmetic::subc: {
      if (operation == arithmetic::add && ptx::is_pair(held)) {
        in.compute(each_lane<on_pairs<u16, add_16>>());
        break;
      }
      in.require_operands(3);
      const bool subtracts = operation == arithmetic::sub || operation == arithmetic::subc;
      const slot a = in.read(1, held), b = in.read(2, held);
      (subtracts ? finish_sum<true> : finish_sum<false>)(in, held, a, b, operation >= arithmetic::addc);
      break;
    }
    case arithmetic::mul:
    case arithmetic::mad:
    case arithmetic::madc:
    case arithmetic::mul24:
    case arithmetic::mad24: decode_product(in, operation, held); break;
    case arithmetic::min: decode_extreme<false>(in, held); break;
    case arithmetic::max: decode_extreme<true>(in, held); break;
    case arithmetic::div:
      in.compute(for_integer(held, []<class T>(T) { return each_lane<divide<false, T>>(); }));
      break;
    case arithmetic::rem: in.compute(for_integer(held, []<class T>(T) { return each_lane<divide<true, T>>(); })); break;
    case arithmetic::sad: in.compute(for_integer(held, []<class T>(T) { return each_lane<add_distance<T>>(); })); break;
    case arithmetic::neg: in.compute(for_width(held, []<class U>(U) { return vectorised<negate<U>>(); })); break;
    case arithmetic::abs:
      in.compute(for_integer(held, []<class T>(T) { return each_lane<absolute<std::make_signed_t<T>>>(); }));
      break;
    default: decoder::throw_unsupported();
  }
}

family arithmetic_instructions() {
  using enum arithmetic;
  static constexpr opcode_row opcodes[] = {
      {opcode::abs, by_type<abs>},
      {opcode::add, by_type<arithmetic::add>},
      {opcode::addc, by_type<addc>},
      {opcode::copysign, by_type<copysign>},
      {opcode::cos, by_type<cos>},
      {opcode::div, by_type<div>},
      {opcode::dp2a, decode_dot_product<2>},
      {opcode::dp4a, decode_dot_product<4>},
      {opcode::ex2, by_type<ex2>},
      {opcode::fma, by_type<fma>},
      {opcode::lg2, by_type<lg2>},
      {opcode::mad, by_type<mad>},
      {opcode::mad24, by_type<mad24>},
      {opcode::madc, by_type<madc>},
      {opcode::max, by_type<max>},
      {opcode::min, by_type<min>},
      {opcode::mul, by_type<mul>},
      {opcode::mul24, by_type<mul24>},
      {opcode::neg, by_type<neg>},
      {opcode::rcp, by_type<rcp>},
      {opcode::rem, by_type<rem>},
      {opcode::rsqrt, by_type<rsqrt>},
      {opcode::sad, by_type<sad>},
      {opcode::sin, by_type<sin>},
      {opcode::sqrt, by_type<sqrt>},
      {opcode::sub, by_type<sub>},
      {opcode::subc, by_type<subc>},
      {opcode::tanh, by_type<tanh>},
      {opcode::vabsdiff4, decode_byte_distances, "no byte selectors or `.sat`"},
  };
  return {"Arithmetic", opcodes};
}

}  // namespace curail::tools::emulate
