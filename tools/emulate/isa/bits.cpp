// Logic, shifts and bit fields.
#include <algorithm>
#include <bit>
#include <type_traits>

#include "emulate/isa/arithmetic.hpp"
#include "emulate/isa/table.hpp"

namespace curail::tools::emulate {
namespace {

template <class T>
constexpr u32 width = 8 * sizeof(T);

constexpr u32 none_found = ~u32{0};

// clang-format off
template <class U> U both(U a, U b) { return a & b; }
template <class U> U either(U a, U b) { return a | b; }
template <class U> U differing(U a, U b) { return a ^ b; }
template <class U> U complement(U a) { return ~a; }
template <class T> T is_zero(T a) { return a == 0 ? 1 : 0; }
template <class U> u32 count_ones(U a) { return static_cast<u32>(std::popcount(a)); }
template <class U> u32 leading_zeros(U a) { return static_cast<u32>(std::countl_zero(a)); }
template <class U> U low_ones(u32 count) { return count < width<U> ? (U{1} << count) - 1 : ~U{0}; }
// clang-format on

template <class U>
U shift_left(U a, u32 count) {
  const U places = count;  // Operands of one width vectorise.
  return places < width<U> ? a << (places % width<U>) : 0;
}

template <class T>
T shift_right(T a, u32 count) {
  const stored<T> places = count;
  const auto shifted = static_cast<T>(a >> std::min<stored<T>>(places, width<T> - 1));
  return std::is_signed_v<T> || places < width<T> ? shifted : T{0};
}

template <bool IsLeft>
u32 funnel_shift(u32 low, u32 high, u32 count, u32 count_mask) {
  const u64 joined = u64{high} << 32 | low, places = std::min(count & count_mask, 32U);
  return static_cast<u32>(IsLeft ? joined << places >> 32 : joined >> places);
}

u32 look_up_bits(u32 a, u32 b, u32 c, u32 table) {
  const auto select = [](u32 by, u32 if_set, u32 if_clear) { return (by & if_set) | (~by & if_clear); };
  const auto by_c = [=](unsigned entry) { return select(c, -(table >> (entry + 1) & 1), -(table >> entry & 1)); };
  return select(a, select(b, by_c(6), by_c(4)), select(b, by_c(2), by_c(0)));
}

template <class U>
U reverse(U a) {
  U result = 0;
  for (u32 bit = 0; bit < width<U>; ++bit) result = result << 1 | (a >> bit & 1);
  return result;
}

template <class T>
u32 highest_bit(T a, bool as_shift) {
  const u32 zeros = leading_zeros(static_cast<stored<T>>(std::cmp_less(a, 0) ? ~a : a));
  if (zeros == width<stored<T>>) return none_found;
  return as_shift ? zeros : width<T> - 1 - zeros;
}

u32 nth_bit(u32 mask, u32 base, s32 offset) {
  if (offset == 0) return base < 32 && (mask >> base & 1) != 0 ? base : none_found;
  const s32 step = offset > 0 ? 1 : -1;
  for (u32 position = base; position < 32; position += static_cast<u32>(step)) {
    if ((mask >> position & 1) != 0) offset -= step;
    if (offset == 0) return position;
  }
  return none_found;
}

/// PTX allows positions and lengths up to 255. An H100 ignores their higher bits, but only for 32-bit values.
template <class T>
constexpr u32 field_mask = sizeof(T) == 4 ? 255 : ~u32{0};

template <class T>
T extract_field(T a, u32 position, u32 length) {
  using U = stored<T>;
  const U field = low_ones<U>(length & field_mask<T>);
  const U value = static_cast<U>(shift_right(a, position & field_mask<T>)) & field;
  const bool is_negative = std::is_signed_v<T> && (value & ~(field >> 1)) != 0;
  return static_cast<T>(is_negative ? value | ~field : value);
}

template <class U>
U insert_field(U value, U into, u32 position, u32 length) {
  const U field = shift_left(low_ones<U>(length & field_mask<U>), position & field_mask<U>);
  return (into & ~field) | (shift_left(value, position & field_mask<U>) & field);
}

template <class T>
T extend(T a, u32 count, u32 count_mask) {
  return extract_field(a, 0, std::min(count & count_mask, 32U));
}

u32 make_mask(u32 position, u32 length, u32 count_mask) {
  return shift_left(low_ones<u32>(length & count_mask), position & count_mask);
}

u32 permute_bytes(u32 a, u32 b, u32 selectors) {
  const auto byte_for = [=](unsigned index) {
    const u32 selector = selectors >> (4 * index);
    const u32 byte = ((selector & 4) != 0 ? b : a) >> (8 * (selector & 3)) & 255;
    return ((selector & 8) != 0 ? (byte >> 7) * 255 : byte) << (8 * index);
  };
  return byte_for(0) | byte_for(1) | byte_for(2) | byte_for(3);
}

/// `choices` holds the four lists of selectors that a mode offers.
u32 permute_by_mode(u32 a, u32 b, u32 choice, u64 choices) {
  return permute_bytes(a, b, static_cast<u32>(choices >> (16 * (choice & 3))));
}

type take_word_type(decoder& in) {
  return in.take_type_of({type::b32, type::u32, type::s32, type::b64, type::u64, type::s64});
}

/// .wrap keeps a count's low five bits, and .clamp all of them.
slot take_count_mask(decoder& in) { return in.constant(in.require_one_of({"wrap", "clamp"}) == 0 ? 31 : ~u32{0}); }

template <u64 TruthTable, auto Narrow, auto Wide>
void decode_logic(decoder& in) {
  const type held = in.take_type();
  if (held != type::pred) {
    in.compute(for_width(held, []<class U>(U) { return sizeof(U) == 4 ? vectorised<Narrow>() : vectorised<Wide>(); }));
    return;
  }
  const std::size_t arity = TruthTable == truth_table::not_first ? 1 : 2;
  in.compute({combine_predicates, type::pred, {type::pred, type::pred}, arity}).immediate = TruthTable;
}

void decode_permute(decoder& in) {
  in.take_type_of({type::b32});
  constexpr u64 choices[] = {0x6543'5432'4321'3210, 0x0123'7012'6701'5670, 0x3333'2222'1111'0000,
                             0x3333'3222'3211'3210, 0x3210'2210'1110'0000, 0x3232'1010'3232'1010};
  if (const auto mode = in.take_one_of({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"})) {
    in.compute(each_lane<permute_by_mode>(), {in.constant(choices[*mode], type::b64)});
  } else {
    in.compute(vectorised<permute_bytes>());
  }
}

void decode_funnel_shift(decoder& in) {
  in.take_type_of({type::b32});
  const bool is_left = in.require_one_of({"l", "r"}) == 0;
  in.compute(is_left ? vectorised<funnel_shift<true>>() : vectorised<funnel_shift<false>>(), {take_count_mask(in)});
}

void decode_extract(decoder& in) {
  const type held = take_word_type(in);
  if (ptx::bits_of(held) == 32) {
    in.compute(held == type::s32 ? vectorised<extract_field<s32>>() : vectorised<extract_field<u32>>());
  } else {
    in.compute(held == type::s64 ? each_lane<extract_field<s64>>() : each_lane<extract_field<u64>>());
  }
}

void decode_highest_bit(decoder& in) {
  in.compute(for_integer(take_word_type(in), []<class T>(T) { return each_lane<highest_bit<T>>(); }),
             {in.constant(in.take("shiftamt") ? 1 : 0, type::pred)});
}

void decode_extend(decoder& in) {
  const bool is_signed = in.take_type_of({type::u32, type::s32}) == type::s32;
  in.compute(is_signed ? each_lane<extend<s32>>() : each_lane<extend<u32>>(), {take_count_mask(in)});
}

void decode_mask(decoder& in) {
  in.take_type_of({type::b32});
  in.compute(each_lane<make_mask>(), {take_count_mask(in)});
}

void decode_lookup(decoder& in) {
  in.take_type_of({type::b32});
  in.compute(vectorised<look_up_bits>());
}

void decode_nth_bit(decoder& in) {
  in.take_type_of({type::b32});
  in.compute(each_lane<nth_bit>());
}

template <auto Narrow, auto Wide>
void decode_by_width(decoder& in) {
  in.compute(ptx::bits_of(take_word_type(in)) == 32 ? each_lane<Narrow>() : each_lane<Wide>());
}

void decode_shift_left(decoder& in) {
  in.compute(for_width(in.take_type(), []<class U>(U) { return vectorised<shift_left<U>>(); }));
}

void decode_shift_right(decoder& in) {
  in.compute(for_integer(in.take_type(), []<class T>(T) { return vectorised<shift_right<T>>(); }));
}

void decode_is_zero(decoder& in) {
  in.compute(for_integer(in.take_type(), []<class T>(T) { return each_lane<is_zero<std::make_unsigned_t<T>>>(); }));
}

}  // namespace

family bit_instructions() {
  static constexpr opcode_row opcodes[] = {
      {opcode::bit_and, decode_logic<truth_table::both, both<u32>, both<u64>>},
      {opcode::bfe, decode_extract},
      {opcode::bfi, decode_by_width<insert_field<u32>, insert_field<u64>>},
      {opcode::bfind, decode_highest_bit},
      {opcode::bmsk, decode_mask},
      {opcode::brev, decode_by_width<reverse<u32>, reverse<u64>>},
      {opcode::clz, decode_by_width<leading_zeros<u32>, leading_zeros<u64>>},
      {opcode::cnot, decode_is_zero},
      {opcode::fns, decode_nth_bit},
      {opcode::lop3, decode_lookup, "no predicate result"},
      {opcode::bit_not, decode_logic<truth_table::not_first, complement<u32>, complement<u64>>},
      {opcode::bit_or, decode_logic<truth_table::either, either<u32>, either<u64>>},
      {opcode::popc, decode_by_width<count_ones<u32>, count_ones<u64>>},
      {opcode::prmt, decode_permute},
      {opcode::shf, decode_funnel_shift},
      {opcode::shl, decode_shift_left},
      {opcode::shr, decode_shift_right},
      {opcode::szext, decode_extend},
      {opcode::bit_xor, decode_logic<truth_table::differ, differing<u32>, differing<u64>>},
  };
  return {"Logic and bits", opcodes};
}

}  // namespace curail::tools::emulate
