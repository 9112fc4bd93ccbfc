// Arithmetic on half and bfloat16, alone and in pairs.
#include <cmath>

#include "emulate/isa/arithmetic.hpp"
#include "emulate/isa/floats.hpp"

namespace curail::tools::emulate {
namespace {

/// a + b rounded to odd, which avoids double rounding when it is narrowed.
double sum_rounded_to_odd(double a, double b) {
  const double sum = a + b, from_b = sum - a;
  const double error = (a - (sum - from_b)) + (b - from_b);
  auto bits = std::bit_cast<u64>(sum);
  if (std::isfinite(sum) && error != 0 && bits % 2 == 0) (error > 0) == (sum > 0) ? ++bits : --bits;
  return std::bit_cast<double>(bits);
}

double extreme_of(double a, double b, const half_options& options) {
  if (options.keeps_nan && std::isunordered(a, b)) return a + b;
  const auto choose = options.operation == arithmetic::max ? extreme<true, double> : extreme<false, double>;
  if (!options.by_magnitude) return choose(a, b);
  return choose(std::fabs(a), std::fabs(b)) * (std::signbit(a) != std::signbit(b) ? -1 : 1);
}

double evaluate(double a, double b, double c, const half_options& options) {
  switch (options.operation) {
    case arithmetic::add: return sum_rounded_to_odd(a, b);
    case arithmetic::sub: return sum_rounded_to_odd(a, -b);
    case arithmetic::mul: return a * b;
    case arithmetic::fma: return sum_rounded_to_odd(a * b, c);
    case arithmetic::abs: return std::fabs(a);
    case arithmetic::neg: return -a;
    case arithmetic::ex2: return std::exp2(a);
    case arithmetic::tanh: return std::tanh(a);
    default: return extreme_of(a, b, options);
  }
}

template <type Held>
u32 on_one(u32 a, u32 b, u32 c, const half_options& options) {
  constexpr float_format format = format_of(Held);
  const auto value = [&](u32 bits) -> double {
    if (options.flushes) bits = static_cast<u32>(format.flushed(bits));
    return Held == type::f16 ? from_half(bits) : from_bfloat(bits);
  };
  const double exact = evaluate(value(a), value(b), value(c), options);
  u64 result = format.encode(double_format.decode(std::bit_cast<u64>(exact)));
  // Tininess is detected after rounding to full precision.
  if (options.flushes &&
      format.encode(double_format.decode(std::bit_cast<u64>(2 * std::fabs(exact)))) < 2 * format.smallest_normal())
    result &= format.sign();
  if (options.saturates) result = format.saturated(result);
  return static_cast<u32>(options.rectifies ? format.rectified(result) : result);
}

std::size_t arity_of(arithmetic operation) {
  using enum arithmetic;
  if (operation == abs || operation == neg || operation == ex2 || operation == tanh) return 1;
  if (operation == add || operation == sub || operation == mul || operation == min || operation == max) return 2;
  if (operation != fma) decoder::throw_unsupported();
  return 3;
}

}  // namespace

u32 half_arithmetic(u32 a, u32 b, u32 c, half_options options) {
  const auto one = options.held == type::f16 || options.held == type::f16x2 ? on_one<type::f16> : on_one<type::bf16>;
  const u32 low = one(a, b, c, options);
  return ptx::bits_of(options.held) == 32 ? low | one(a >> 16, b >> 16, c >> 16, options) << 16 : low;
}

void decode_half(decoder& in, arithmetic operation, type held) {
  in.take_one_of({"rn", "approx"});
  const half_options options{operation,
                             held,
                             in.take("ftz"),
                             in.take("sat"),
                             in.take("relu"),
                             in.take("NaN"),
                             in.take("xorsign") && in.take("abs")};
  const std::size_t arity = arity_of(operation);
  in.require_operands(arity + 1);
  const auto input = [&](std::size_t operand) { return operand <= arity ? in.read(operand, held) : in.constant(0); };
  const slot a = input(1), b = input(2), c = input(3);
  in.emit(each_lane<half_arithmetic>().run, {in.write(0, held), a, b, c, in.constant(options)});
}

}  // namespace curail::tools::emulate
