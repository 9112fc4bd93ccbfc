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

/// Counts the operands for which the two differ by more than this part of the host's result. NaNs are all alike.
template <class T, class OnDevice, class OnHost>
int differences(OnDevice on_device, OnHost on_host, double tolerance = 0) {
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
    if (!is_same && !(std::fabs(got - wanted) < tolerance * std::fabs(wanted)) && ++count == 1) {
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
void check_math_library(){
    CHECK_WITHIN(0x1p-51, double, sin(a), std::sin(a)) CHECK_WITHIN(0x1p-51, double, log(a), std::log(a))
        CHECK_WITHIN(0x1p-51, double, cbrt(a), static_cast<double>(std::cbrt(static_cast<long double>(a))))
            CHECK_WITHIN(0x1p-21, float, tanf(a), std::tan(a)) CHECK_SAME(double, fmod(a, b))}

TEST_CASE("each rounding mode") {
  check_rounding();
}
TEST_CASE("half, bfloat16 and fp8") { check_small_floats(); }
TEST_CASE("the math library") { check_math_library(); }

}  // namespace numbers_test
