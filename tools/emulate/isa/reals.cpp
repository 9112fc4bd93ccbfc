// Arithmetic on float and double. An .approx instruction gives the host's most accurate result.
#include <cfenv>
#include <cmath>

#include "emulate/isa/arithmetic.hpp"
#include "emulate/isa/floats.hpp"

namespace curail::tools::emulate {
namespace {

float settled(float result, float /*a*/, float /*b*/) { return canonical(result); }

/// Of two NaNs, `a` prevails. The host's choice would depend on how this file was compiled.
double settled(double result, double a, double b) {
  const double first = std::isnan(a) ? a : b;
  return std::isnan(first) ? canonical(first) : result;
}

// clang-format off
template <class Real> Real sum_of(Real a, Real b) { return settled(a + b, b, a); }
template <class Real> Real difference_of(Real a, Real b) { return settled(a - b, b, a); }
template <class Real> Real product_of(Real a, Real b) { return settled(a * b, b, a); }
template <class Real> Real fused(Real a, Real b, Real c) { return settled(std::fma(a, b, c), b, std::isnan(c) ? c : a); }
template <class Real> Real quotient_of(Real a, Real b) { return settled(a / b, a, b); }
template <class Real> Real reciprocal(Real a) { return canonical(1 / a); }
template <class Real> Real root(Real a) { return canonical(std::sqrt(a)); }
template <class Real> Real reciprocal_root(Real a) { return canonical(static_cast<Real>(1 / std::sqrt(double{a}))); }
template <class Real> Real size_of(Real a) { return std::isnan(a) ? canonical(a) : std::fabs(a); }
template <class Real> Real opposite_of(Real a) { return std::isnan(a) ? canonical(a) : -a; }
template <class Real> Real with_sign_of(Real sign, Real size) { return std::copysign(size, sign); }
// clang-format on

float sine(float a) { return canonical(std::sin(a)); }
float cosine(float a) { return canonical(std::cos(a)); }
float logarithm(float a) { return canonical(std::log2(a)); }
float power(float a) { return canonical(std::exp2(a)); }
float hyperbolic_tangent(float a) { return canonical(std::tanh(a)); }

/// div.approx multiplies by a reciprocal, which is flushed to zero for a huge divisor.
float divide_roughly(float a, float b) {
  return canonical(std::fabs(b) > 0x1p126F ? a * std::copysign(0.0F, b) : a / b);
}

/// rcp.approx.ftz.f64 and rsqrt.approx.ftz.f64 read and write only the upper word.
template <double (*Function)(double)>
u64 on_upper_word(u64 bits) {
  constexpr u64 upper = 0xFFFF'FFFF'0000'0000;
  const double result = Function(std::bit_cast<double>(double_format.flushed(bits) & upper));
  if (double_format.is_nan(bits) || std::isnan(result)) return double_format.canonical_nan() & upper;
  return double_format.flushed(std::bit_cast<u64>(result)) & upper;
}

template <bool IsMaximum>
float extreme_with(float a, float b, bool keeps_nan, bool by_magnitude) {
  if (keeps_nan && std::isunordered(a, b)) return canonical(a + b);
  if (!by_magnitude) return extreme<IsMaximum>(a, b);
  const float size = extreme<IsMaximum>(std::fabs(a), std::fabs(b));
  return canonical(std::signbit(a) != std::signbit(b) ? -size : size);
}

/// .ftz also flushes a tiny result that only subnormal rounding would raise to the least normal number. `doubled` is
/// the same operation scaled by 2, which keeps one more bit.
float flush_tiny(float result, float doubled) {
  return std::fabs(result) == 0x1p-126F && std::fabs(doubled) < 0x1p-125F ? std::copysign(0.0F, result) : result;
}

float flushed_product(float a, float b) { return flush_tiny(product_of(a, b), 2 * a * b); }
float flushed_fused(float a, float b, float c) { return flush_tiny(fused(a, b, c), std::fma(2 * a, b, 2 * c)); }
float flushed_quotient(float a, float b) { return flush_tiny(quotient_of(a, b), 2 * a / b); }
float flushed_reciprocal(float a) { return flushed_quotient(1, a); }

float saturate(float a) { return a > 0 ? std::min(a, 1.0F) : 0.0F; }

void set_rounding(const instruction& step, warp& /*running*/, lane_mask /*lanes*/) {
  constexpr int host_modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  set_host_rounding(host_modes[step.immediate]);
}

template <class Real>
lane_operation operation_for(arithmetic operation) {
  switch (operation) {
    case arithmetic::add: return vectorised<sum_of<Real>>();
    case arithmetic::sub: return vectorised<difference_of<Real>>();
    case arithmetic::mul: return vectorised<product_of<Real>>();
    case arithmetic::mad:
    case arithmetic::fma: return vectorised<fused<Real>>();
    case arithmetic::div: return vectorised<quotient_of<Real>>();
    case arithmetic::rcp: return vectorised<reciprocal<Real>>();
    case arithmetic::sqrt: return vectorised<root<Real>>();
    case arithmetic::rsqrt: return each_lane<reciprocal_root<Real>>();
    case arithmetic::abs: return vectorised<size_of<Real>>();
    case arithmetic::neg: return vectorised<opposite_of<Real>>();
    case arithmetic::min: return vectorised<extreme<false, Real>>();
    case arithmetic::max: return vectorised<extreme<true, Real>>();
    case arithmetic::copysign: return each_lane<with_sign_of<Real>>();
    default: decoder::throw_unsupported();
  }
}

lane_operation flushing_operation(arithmetic operation) {
  switch (operation) {
    case arithmetic::mul: return vectorised<flushed_product>();
    case arithmetic::mad:
    case arithmetic::fma: return vectorised<flushed_fused>();
    case arithmetic::div: return vectorised<flushed_quotient>();
    case arithmetic::rcp: return vectorised<flushed_reciprocal>();
    default: return operation_for<float>(operation);
  }
}

lane_operation approximation(arithmetic operation) {
  switch (operation) {
    case arithmetic::div: return vectorised<divide_roughly>();
    case arithmetic::sin: return each_lane<sine>();
    case arithmetic::cos: return each_lane<cosine>();
    case arithmetic::lg2: return each_lane<logarithm>();
    case arithmetic::ex2: return each_lane<power>();
    case arithmetic::tanh: return each_lane<hyperbolic_tangent>();
    default: return operation_for<float>(operation);
  }
}

lane_operation choose_double(decoder& in, arithmetic operation) {
  if (!in.take("approx") || !in.take("ftz")) return operation_for<double>(operation);
  return operation == arithmetic::rcp ? each_lane<on_upper_word<reciprocal<double>>>()
                                      : each_lane<on_upper_word<reciprocal_root<double>>>();
}

}  // namespace

slot read_flushed(decoder& in, std::size_t operand, type held, bool flushes) {
  const slot value = in.read(operand, held);
  return flushes && held == type::f32 ? in.apply(vectorised<flush_subnormal>(), {value}) : value;
}

void decode_real(decoder& in, arithmetic operation, type held) {
  const bool is_single = held == type::f32;
  lane_operation chosen;
  if (is_single && in.take("approx")) {
    chosen = approximation(operation);
  } else if (is_single) {
    chosen = in.has("ftz") ? flushing_operation(operation) : operation_for<float>(operation);
    if (operation == arithmetic::div) in.take("full");
  } else {
    chosen = choose_double(in, operation);
  }
  in.require_operands(chosen.arity + 1);
  const bool flushes = is_single && in.take("ftz");
  std::array<slot, 4> inputs{};
  for (std::size_t index = 0; index < chosen.arity; ++index) inputs[index] = read_flushed(in, index + 1, held, flushes);
  if (is_single && (operation == arithmetic::min || operation == arithmetic::max) &&
      (in.has("NaN") || in.has("xorsign"))) {
    chosen = operation == arithmetic::max ? each_lane<extreme_with<true>>() : each_lane<extreme_with<false>>();
    inputs[2] = in.constant(in.take("NaN") ? 1 : 0, type::pred);
    inputs[3] = in.constant(in.take("xorsign") && in.take("abs") ? 1 : 0, type::pred);
  }

  const slot result = in.write(0, held);
  const std::size_t mode = in.take_one_of({"rn", "rz", "rm", "rp"}).value_or(0);
  if (mode != 0) in.emit(set_rounding).immediate = mode;
  in.emit(chosen.run, {result, inputs[0], inputs[1], inputs[2], inputs[3]});
  if (mode != 0) in.emit(set_rounding);
  if (flushes) in.emit(vectorised<flush_subnormal>().run, {result, result});
  if (is_single && in.take("sat")) in.emit(each_lane<saturate>().run, {result, result});
}

}  // namespace curail::tools::emulate
