// Comparisons and selections.
#include <cmath>

#include "emulate/isa/arithmetic.hpp"
#include "emulate/isa/floats.hpp"
#include "emulate/isa/table.hpp"

namespace curail::tools::emulate {
namespace {

// clang-format off
template <class T> bool equal(T a, T b) { return a == b; }
template <class T> bool less(T a, T b) { return a < b; }
template <class T> bool at_most(T a, T b) { return a <= b; }
template <class T> bool apart(T a, T b) { return a < b || b < a; }
template <class T> bool unordered(T a, T b) { return std::isunordered(a, b); }
template <class U> U select(U if_true, U if_false, bool condition) { return condition ? if_true : if_false; }
// clang-format on

/// `classes` has a bit for each result of std::fpclassify.
template <class Real>
bool is_in_classes(Real a, u32 classes) {
  return (classes >> std::fpclassify(a) & 1) != 0;
}

template <type Held>
float half_as_float(u32 pair, u32 shift, bool flushes) {
  const u32 bits = pair >> shift;
  const auto kept = flushes ? static_cast<u32>(format_of(Held).flushed(bits)) : bits;
  return Held == type::f16 ? from_half(kept) : from_bfloat(kept);
}

u32 select_pair(u32 value, bool low, bool high) { return (low ? value : 0) | (high ? value << 16 : 0); }

enum class relation : u8 { equal, less, at_most, apart, unordered };

/// Every comparison is one of five, perhaps with its operands swapped and its result inverted.
struct comparison {
  relation test;
  bool swaps = false;
  bool inverts = false;
};

comparison take_comparison(decoder& in, bool is_floating) {
  using enum relation;
  const std::size_t index = in.require_one_of({"eq", "ne", "lt", "le", "gt", "ge", "lo", "ls", "hi", "hs", "equ", "neu",
                                               "ltu", "leu", "gtu", "geu", "num", "nan"});
  constexpr comparison comparisons[] = {{equal},
                                        {apart},
                                        {less},
                                        {at_most},
                                        {less, true},
                                        {at_most, true},
                                        {less},
                                        {at_most},
                                        {less, true},
                                        {at_most, true},
                                        {apart, false, true},
                                        {equal, false, true},
                                        {at_most, true, true},
                                        {less, true, true},
                                        {at_most, false, true},
                                        {less, false, true},
                                        {unordered, false, true},
                                        {unordered}};
  const comparison found = comparisons[index];
  if (is_floating) return found;
  if (index >= 10) decoder::throw_unsupported();
  if (found.test == at_most) return {less, !found.swaps, true};
  return found.test == apart ? comparison{equal, false, true} : found;
}

template <class Real>
lane_operation real_test(relation test) {
  switch (test) {
    case relation::equal: return vectorised<equal<Real>>();
    case relation::less: return vectorised<less<Real>>();
    case relation::at_most: return vectorised<at_most<Real>>();
    case relation::apart: return each_lane<apart<Real>>();
    default: return each_lane<unordered<Real>>();
  }
}

lane_operation test_for(relation test, type held) {
  if (ptx::is_floating(held)) return held == type::f64 ? real_test<double>(test) : real_test<float>(test);
  return for_integer(held, [=]<class T>(T) {
    return test == relation::less ? vectorised<less<T>>() : vectorised<equal<std::make_unsigned_t<T>>>();
  });
}

/// What set and setp share: operands 1 and 2 are compared, and the result is combined with operand 3.
class comparer {
 public:
  comparer(decoder& in, type held)
      : in_(in),
        held_(held),
        how_(take_comparison(in, ptx::is_floating(held))),
        flushes_(in.take("ftz")),
        logic_(in.take_one_of({"and", "or", "xor"})) {
    in.require_operands(logic_ ? 4 : 3);
    for (std::size_t side = 0; side < 2; ++side) sides_[side] = read_flushed(in, side + 1, held, flushes_);
    if (logic_) {  // Copied, since a result may overwrite it.
      other_ = in.scratch(type::pred);
      in.copy(other_, in.read(3, type::pred), type::pred);
    }
  }

  /// Emits p or q of `setp p|q`: q is the negated comparison, or for a pair the comparison of the upper halves.
  void emit(slot to, bool is_second) const {
    const bool is_pair = ptx::is_pair(held_);
    std::array<slot, 2> sides = sides_;
    for (slot& side : sides) {
      if (!ptx::is_half(held_)) break;
      const bool is_f16 = held_ == type::f16 || held_ == type::f16x2;
      side = in_.apply(is_f16 ? each_lane<half_as_float<type::f16>>() : each_lane<half_as_float<type::bf16>>(),
                       {side, in_.constant(is_pair && is_second ? 16 : 0), in_.constant(flushes_ ? 1 : 0, type::pred)});
    }
    if (how_.swaps) std::swap(sides[0], sides[1]);
    const bool inverts = how_.inverts != (is_second && !is_pair);
    in_.emit(test_for(how_.test, held_).run, {to, sides[0], sides[1]}).immediate = inverts ? all_lanes : 0;
    constexpr u64 tables[] = {truth_table::both, truth_table::either, truth_table::differ};
    if (logic_) in_.emit(combine_predicates, {to, to, other_}).immediate = tables[*logic_];
  }

 private:
  decoder& in_;
  type held_;
  comparison how_;
  bool flushes_;
  std::optional<std::size_t> logic_;
  std::array<slot, 2> sides_{};
  slot other_ = 0;
};

void decode_set_predicate(decoder& in) {
  const comparer compared(in, in.take_type());
  const std::span<const ptx::term> results = in.terms(0);
  if (results.size() > 2) decoder::throw_unsupported();
  for (const ptx::term& each : results) compared.emit(in.write(each, type::pred), &each != results.data());
}

void decode_set(decoder& in) {
  const type result = in.take_type(), held = in.take_type();
  if (ptx::bits_of(result) != 16 && ptx::bits_of(result) != 32) decoder::throw_unsupported();
  const comparer compared(in, held);
  const bool is_pair = ptx::is_pair(held);
  const slot first = in.scratch(type::pred), second = in.scratch(type::pred);
  compared.emit(first, false);
  if (is_pair) compared.emit(second, true);
  const u64 all_ones = is_pair ? 0xFFFF : 0xFFFF'FFFF;
  const slot truth = in.constant(ptx::is_floating(result) ? format_of(result).one() : all_ones);
  if (is_pair) {
    in.emit(each_lane<select_pair>().run, {in.write(0, result), truth, first, second});
  } else {
    in.emit(vectorised<select<u32>>().run, {in.write(0, result), truth, in.constant(0), first});
  }
}

void emit_selection(decoder& in, type held, slot condition) {
  in.require_operands(4);
  const slot a = in.read(1, held), b = in.read(2, held);
  in.emit(for_width(held, []<class U>(U) { return vectorised<select<U>>(); }).run,
          {in.write(0, held), a, b, condition});
}

void decode_select(decoder& in) { emit_selection(in, in.take_type(), in.read(3, type::pred)); }

void decode_select_by_sign(decoder& in) {
  const type held = in.take_type(), tested = in.take_type_of({type::s32, type::f32});
  const slot value = read_flushed(in, 3, tested, in.take("ftz"));
  const bool is_real = tested == type::f32;
  emit_selection(in, held,
                 in.apply(test_for(is_real ? relation::at_most : relation::less, tested),
                          {in.constant(is_real ? 0 : ~u32{0}), value}));
}

void decode_classify(decoder& in) {
  constexpr u32 infinite = 1 << FP_INFINITE, nan = 1 << FP_NAN, subnormal = 1 << FP_SUBNORMAL;
  constexpr u32 classes[] = {~(infinite | nan), infinite, ~nan, nan, 1 << FP_NORMAL | 1 << FP_ZERO, subnormal};
  const u32 chosen = classes[in.require_one_of({"finite", "infinite", "number", "notanumber", "normal", "subnormal"})];
  const bool is_single = in.take_type_of({type::f32, type::f64}) == type::f32;
  in.compute(is_single ? each_lane<is_in_classes<float>>() : each_lane<is_in_classes<double>>(), {in.constant(chosen)});
}

}  // namespace

family comparison_instructions() {
  static constexpr opcode_row opcodes[] = {{opcode::selp, decode_select},
                                           {opcode::set, decode_set},
                                           {opcode::setp, decode_set_predicate},
                                           {opcode::slct, decode_select_by_sign},
                                           {opcode::testp, decode_classify}};
  return {"Comparison and selection", opcodes};
}

}  // namespace curail::tools::emulate
