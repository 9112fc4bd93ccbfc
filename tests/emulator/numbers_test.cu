// The device's arithmetic against the host's: the toolkit's own host code for small floats, and the processor's for the
// rounding modes.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <cfenv>
#include <cmath>
#include <cstring>

#include "emulator/operands.hpp"
#include "emulator/support.cuh"

namespace numbers_test {

using operands::bits, operands::triple;

template <class T>
__host__ __device__ T from_bits(bits value) {
  T result;
  memcpy(static_cast<void*>(&result), &value, sizeof result);
  return result;
}

template <class T, class Function>
__global__ void apply(const triple* in, double* out, Function function) {
  const unsigned i = (blockIdx.x * blockDim.x) + threadIdx.x;
  out[i] = static_cast<double>(function(from_bits<T>(in[i].a), from_bits<T>(in[i].b), from_bits<T>(in[i].c)));
}

/// Counts the operands for which the two differ by more than `tolerance` of the host's result plus `slack`. NaNs are
/// all alike.
template <class T, class OnDevice, class OnHost>
int differences(OnDevice on_device, OnHost on_host, double tolerance = 0, double slack = 0) {
  constexpr int fraction = sizeof(T) == 8 ? 52 : 23;
  constexpr int small_fraction = std::is_same_v<T, __half> ? 10 : 7;
  const std::vector<triple> given = operands::triples(8 * sizeof(T), sizeof(T) == 2 ? small_fraction : fraction);
  const plain::cells<triple> in(given.size());
  const plain::cells<double> out(given.size());
  std::copy(given.begin(), given.end(), &in[0]);
  apply<T><<<operands::count / 256, 256>>>(in, out, on_device);
  int count = 0;
  for (std::size_t i = 0; const double got : out.results()) {
    const auto [a, b, c] = given[i++];
    const auto wanted = static_cast<double>(on_host(from_bits<T>(a), from_bits<T>(b), from_bits<T>(c)));
    const bool is_same =
        std::isnan(wanted) ? std::isnan(got) : got == wanted && std::signbit(got) == std::signbit(wanted);
    if (!is_same && !(std::fabs(got - wanted) < (tolerance * std::fabs(wanted)) + slack) && ++count == 1) {
      MESSAGE("operands ", a, ", ", b, " and ", c, " gave ", got, ", not ", wanted);
    }
  }
  return count;
}

template <class Function>
auto rounding(int mode, Function function) {
  return [=](auto a, auto b, auto c) {
    std::fesetround(mode);
    const volatile auto x = a, y = b, z = c;
    const volatile auto result = function(x, y, z);
    std::fesetround(FE_TONEAREST);
    return result;
  };
}

#define OF_THREE(T, expression) \
  (T a, T b, T c) { return static_cast<void>(a), static_cast<void>(b), static_cast<void>(c), (expression); }

#define CHECK_WITHIN(tolerance, T, on_device, on_host)                                                          \
  {                                                                                                             \
    const int wrong = differences<T>([] __device__ OF_THREE(T, on_device), [] OF_THREE(T, on_host), tolerance); \
    CHECK_MESSAGE(wrong == 0, #on_device);                                                                      \
  }

#define CHECK_SAME(T, expression) CHECK_WITHIN(0, T, expression, expression)

#define CHECK_MODE(T, mode, on_device, on_host)                                                                      \
  {                                                                                                                  \
    const int wrong = differences<T>([] __device__ OF_THREE(T, on_device), rounding(mode, [] OF_THREE(T, on_host))); \
    CHECK_MESSAGE(wrong == 0, #on_device);                                                                           \
  }

#define CHECK_MODES(T, name, arguments, on_host)             \
  CHECK_MODE(T, FE_TONEAREST, name##_rn arguments, on_host)  \
  CHECK_MODE(T, FE_TOWARDZERO, name##_rz arguments, on_host) \
  CHECK_MODE(T, FE_DOWNWARD, name##_rd arguments, on_host)   \
  CHECK_MODE(T, FE_UPWARD, name##_ru arguments, on_host)

#define CHECK_SAME_IN_MODES(T, name) \
  CHECK_SAME(T, name##_rn(a)) CHECK_SAME(T, name##_rz(a)) CHECK_SAME(T, name##_rd(a)) CHECK_SAME(T, name##_ru(a))

void check_rounding() {
  CHECK_MODES(float, __fadd, (a, b), a + b)
  CHECK_MODES(float, __fmaf, (a, b, c), std::fma(a, b, c))
  CHECK_MODES(double, __ddiv, (a, b), a / b)
  CHECK_MODES(double, __dsqrt, (a), std::sqrt(a))
  CHECK_MODES(double, __double2float, (a), static_cast<float>(a))
  CHECK_MODES(int, __int2float, (a), static_cast<float>(a))
  CHECK_MODES(unsigned long long, __ull2double, (a), static_cast<double>(a))
  CHECK_MODES(float, __float2int, (a),
              std::isnan(a) ? 0 : static_cast<int>(std::clamp<double>(std::nearbyint(a), INT_MIN, INT_MAX)))
}

void check_small_floats() {
  CHECK_SAME_IN_MODES(float, __float2half)
  CHECK_SAME_IN_MODES(float, __float2bfloat16)
  CHECK_SAME_IN_MODES(int, __int2half)
  CHECK_SAME(double, __double2half(a))
  CHECK_SAME(double, __double2bfloat16(a))
  CHECK_SAME(__half, __half2short_rz(a))
  CHECK_SAME(__half, a + b)
  CHECK_SAME(__half, a * b)
  CHECK_SAME(__half, __hmul_sat(a, b) + __half(1))
  CHECK_SAME(__half, __hmax(a, b))
  CHECK_SAME(__half, __hmin_nan(a, b))
  CHECK_SAME(__half, __hleu(a, b))
  CHECK_SAME(__half, __high2half(__hsub2(__half2(c, a), __half2(a, b))))
  CHECK_SAME(__nv_bfloat16, a + b)
  CHECK_SAME(__nv_bfloat16, a * b)
  CHECK_SAME(float, static_cast<float>(__nv_fp8_e4m3(a)))
  CHECK_SAME(float, static_cast<float>(__nv_fp8_e5m2(a)))
  CHECK_SAME(__half, static_cast<float>(__nv_fp8_e4m3(a)))
}

/// These take many instructions each, and the tolerances are the programming guide's.
void check_math_library() {
  CHECK_WITHIN(0x1p-51, double, sin(a), std::sin(a));
  CHECK_WITHIN(0x1p-51, double, log(a), std::log(a));
  CHECK_WITHIN(0x1p-51, double, cbrt(a), static_cast<double>(std::cbrt(static_cast<long double>(a))));
  CHECK_WITHIN(0x1p-21, float, tanf(a), std::tan(a));
  CHECK_SAME(double, fmod(a, b));
}

/// `operands` are %1, or %1 and %2. `wanted` is computed in double precision, and rounded to a T.
#define CHECK_BOUND(form, operands, T, Bits, constraint, tolerance, slack, wanted)                    \
  {                                                                                                   \
    const auto on_device = [] __device__(T a, T b, T /*c*/) {                                         \
      Bits x, y, result;                                                                              \
      memcpy(&x, &a, sizeof x);                                                                       \
      memcpy(&y, &b, sizeof y);                                                                       \
      asm(form " %0, " operands ";" : "=" constraint(result) : constraint(x), constraint(y));         \
      return from_bits<T>(result);                                                                    \
    };                                                                                                \
    const auto on_host = [](double a, [[maybe_unused]] double b, double /*c*/) { return T(wanted); }; \
    const int wrong = differences<T>(on_device, on_host, tolerance, slack);                           \
    CHECK_MESSAGE(wrong == 0, form);                                                                  \
  }
#define CHECK_SINGLE(form, ...) CHECK_BOUND(form, "%1", float, unsigned, "r", __VA_ARGS__)
#define CHECK_SMALL(form, T, ...) CHECK_BOUND(form, "%1", T, unsigned short, "h", __VA_ARGS__)

double flushed(double value) { return std::fabs(value) < 0x1p-126 ? std::copysign(0.0, value) : value; }

/// The bounds are those of PTX's manual, widened by the rounding of what they are compared with.
void check_approximations() {
  constexpr double ulp = 0x1p-23, least = 0x1p-148;
  CHECK_SINGLE("rcp.approx.f32", 1.5 * ulp, least, 1 / a);
  CHECK_SINGLE("rcp.approx.ftz.f32", 1.5 * ulp, 0, flushed(1 / flushed(a)));
  CHECK_SINGLE("sqrt.approx.f32", 1.5 * ulp, 0, std::sqrt(a));
  CHECK_SINGLE("sqrt.approx.ftz.f32", 1.5 * ulp, 0, std::sqrt(flushed(a)));
  CHECK_SINGLE("rsqrt.approx.f32", 1.6 * ulp, 0, 1 / std::sqrt(a));
  CHECK_SINGLE("ex2.approx.f32", 2.5 * ulp, least, std::exp2(a));
  CHECK_SINGLE("ex2.approx.ftz.f32", 2.5 * ulp, 0, flushed(std::exp2(a)));
  CHECK_SINGLE("lg2.approx.f32", 2.5 * ulp, 2 * ulp, std::log2(a));
  CHECK_SINGLE("tanh.approx.f32", 0x1p-11, 0, std::tanh(a));
  CHECK_BOUND("div.full.f32", "%1, %2", float, unsigned, "r", 2.5 * ulp, least, a / b);
  CHECK_BOUND("div.approx.f32", "%1, %2", float, unsigned, "r", 2.5 * ulp, least,
              std::fabs(b) > 0x1p126 ? a * std::copysign(0.0, b) : a / b);
  CHECK_BOUND("rsqrt.approx.f64", "%1", double, bits, "l", 0x1p-51, 0, 1 / std::sqrt(a));
  CHECK_SMALL("ex2.approx.f16", __half, 0x1.8p-10, 0x1p-23, std::exp2(a));
  CHECK_SMALL("tanh.approx.f16", __half, 0, 0x1p-10, std::tanh(a));
  CHECK_SMALL("ex2.approx.ftz.bf16", __nv_bfloat16, 0x1.8p-7, 0, flushed(std::exp2(a)));
  CHECK_SMALL("tanh.approx.bf16", __nv_bfloat16, 0, 0x1p-7, std::tanh(a));

  // The manual bounds these two only near zero.
  const auto sine = differences<float>([] __device__ OF_THREE(float, __sinf(fmodf(a, 6))),
                                       [] OF_THREE(float, std::sin(std::fmod(a, 6.0))), 0, 0x1.6p-21);
  const auto cosine = differences<float>([] __device__ OF_THREE(float, __cosf(fmodf(a, 6))),
                                         [] OF_THREE(float, std::cos(std::fmod(a, 6.0))), 0, 0x1.6p-21);
  CHECK(sine + cosine == 0);
}

TEST_CASE("each rounding mode") { check_rounding(); }
TEST_CASE("half, bfloat16 and fp8") { check_small_floats(); }
TEST_CASE("the math library") { check_math_library(); }
TEST_CASE("approximate instructions stay within their bounds") { check_approximations(); }

}  // namespace numbers_test
