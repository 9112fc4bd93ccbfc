// The everyday math and bit functions that CUDA has beyond <math.h>. The fast ones are computed at full precision.
#pragma once

#include <math.h>    // NOLINT(modernize-deprecated-headers): kernels use these names, overloads too, without std::.
#include <stdlib.h>  // NOLINT(modernize-deprecated-headers)

#include <bit>
#include <cstdint>
#include <cstdio>
#include <curail/sim/kernel_calls.hpp>
#include <limits>
#include <type_traits>

namespace curail::sim::detail {

template <class T>
concept number = std::is_arithmetic_v<T>;

template <bool Largest, class Left, class Right>
auto extreme(Left left, Right right) noexcept {
  using common = decltype(left + right);
  const auto a = static_cast<common>(left);
  const auto b = static_cast<common>(right);
  if constexpr (std::is_floating_point_v<common>) {
    return Largest ? fmax(a, b) : fmin(a, b);
  } else {
    return (a < b) == Largest ? b : a;
  }
}

/// A GPU's conversions to 32 bits saturate, and turn a float's NaN into 0.
template <class Integer>
Integer saturated(float whole) noexcept {
  using limits = std::numeric_limits<Integer>;
  if (isnan(whole)) return 0;
  if (whole <= static_cast<float>((limits::min)())) return (limits::min)();
  return whole >= static_cast<float>((limits::max)()) ? (limits::max)() : static_cast<Integer>(whole);
}

template <class Unsigned>
Unsigned reversed_bits(Unsigned bits) noexcept {
  Unsigned result = 0;
  for (unsigned i = 0; i < 8 * sizeof bits; ++i, bits >>= 1) result = (result << 1) | (bits & 1);
  return result;
}

/// Keeps a product from being fused into a later sum.
template <class Real>
Real rounded(Real value) noexcept {
  const volatile Real stored = value;
  return stored;
}

}  // namespace curail::sim::detail

// Two type parameters, so that std::min and std::max win under `using namespace std`, where they apply.
template <class Left, class Right>
  requires(curail::sim::detail::number<Left> && curail::sim::detail::number<Right>)
auto(min)(Left left, Right right) noexcept {
  return curail::sim::detail::extreme<false>(left, right);
}
template <class Left, class Right>
  requires(curail::sim::detail::number<Left> && curail::sim::detail::number<Right>)
auto(max)(Left left, Right right) noexcept {
  return curail::sim::detail::extreme<true>(left, right);
}

// The C library declares these names for itself and exports none of them.
#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __powf powf
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __sincosf sincosf

#if !defined(__GLIBC__) || __GLIBC__ * 100 + __GLIBC_MINOR__ < 242
inline float rsqrtf(float x) noexcept { return 1 / sqrtf(x); }
inline double rsqrt(double x) noexcept { return 1 / sqrt(x); }
#endif
inline float __frsqrt_rn(float x) noexcept { return static_cast<float>(1 / sqrt(static_cast<double>(x))); }
inline float __fsqrt_rn(float x) noexcept { return sqrtf(x); }
inline float __frcp_rn(float x) noexcept { return 1 / x; }
inline float __fdividef(float x, float y) noexcept { return x / y; }
inline float __saturatef(float x) noexcept { return fminf(fmaxf(x, 0), 1); }
inline float __fadd_rn(float x, float y) noexcept { return curail::sim::detail::rounded(x) + y; }
inline float __fsub_rn(float x, float y) noexcept { return curail::sim::detail::rounded(x) - y; }
inline float __fmul_rn(float x, float y) noexcept { return curail::sim::detail::rounded(x * y); }
inline float __fdiv_rn(float x, float y) noexcept { return x / y; }
inline float __fmaf_rn(float x, float y, float z) noexcept { return fmaf(x, y, z); }
inline double __dadd_rn(double x, double y) noexcept { return curail::sim::detail::rounded(x) + y; }
inline double __dmul_rn(double x, double y) noexcept { return curail::sim::detail::rounded(x * y); }
inline double __fma_rn(double x, double y, double z) noexcept { return fma(x, y, z); }

inline int __float2int_rn(float x) noexcept { return curail::sim::detail::saturated<int>(nearbyintf(x)); }
inline int __float2int_rz(float x) noexcept { return curail::sim::detail::saturated<int>(truncf(x)); }
inline int __float2int_rd(float x) noexcept { return curail::sim::detail::saturated<int>(floorf(x)); }
inline int __float2int_ru(float x) noexcept { return curail::sim::detail::saturated<int>(ceilf(x)); }
inline unsigned __float2uint_rn(float x) noexcept { return curail::sim::detail::saturated<unsigned>(nearbyintf(x)); }
inline unsigned __float2uint_rz(float x) noexcept { return curail::sim::detail::saturated<unsigned>(truncf(x)); }
inline float __int2float_rn(int x) noexcept { return static_cast<float>(x); }
inline float __uint2float_rn(unsigned x) noexcept { return static_cast<float>(x); }

inline int __float_as_int(float x) noexcept { return std::bit_cast<int>(x); }
inline unsigned __float_as_uint(float x) noexcept { return std::bit_cast<unsigned>(x); }
inline float __int_as_float(int x) noexcept { return std::bit_cast<float>(x); }
inline float __uint_as_float(unsigned x) noexcept { return std::bit_cast<float>(x); }
inline long long __double_as_longlong(double x) noexcept { return std::bit_cast<long long>(x); }
inline double __longlong_as_double(long long x) noexcept { return std::bit_cast<double>(x); }

inline int __popc(unsigned x) noexcept { return std::popcount(x); }
inline int __popcll(unsigned long long x) noexcept { return std::popcount(x); }
inline int __clz(int x) noexcept { return std::countl_zero(static_cast<unsigned>(x)); }
inline int __clzll(long long x) noexcept { return std::countl_zero(static_cast<unsigned long long>(x)); }
inline int __ffs(int x) noexcept { return __builtin_ffs(x); }
inline int __ffsll(long long x) noexcept { return __builtin_ffsll(x); }
inline unsigned __brev(unsigned x) noexcept { return curail::sim::detail::reversed_bits(x); }
inline unsigned long long __brevll(unsigned long long x) noexcept { return curail::sim::detail::reversed_bits(x); }
inline int __mulhi(int x, int y) noexcept { return static_cast<int>((std::int64_t{x} * y) >> 32); }
inline unsigned __umulhi(unsigned x, unsigned y) noexcept {
  return static_cast<unsigned>((std::uint64_t{x} * y) >> 32);
}
inline unsigned long long __umul64hi(unsigned long long x, unsigned long long y) noexcept {
  return static_cast<unsigned long long>((static_cast<__uint128_t>(x) * y) >> 64);
}
inline unsigned __umul24(unsigned x, unsigned y) noexcept { return (x & 0xFFFFFF) * (y & 0xFFFFFF); }
inline int __mul24(int x, int y) noexcept { return static_cast<int>(std::int64_t{x << 8 >> 8} * (y << 8 >> 8)); }
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) noexcept {
  return static_cast<unsigned>((((std::uint64_t{high} << 32) | low) << shift % 32) >> 32);
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) noexcept {
  return static_cast<unsigned>(((std::uint64_t{high} << 32) | low) >> shift % 32);
}
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) noexcept {
  const std::uint64_t bytes = (std::uint64_t{high} << 32) | low;
  unsigned result = 0;
  for (unsigned i = 0; i < 4; ++i)
    result |= static_cast<unsigned>(bytes >> (8 * (selector >> (4 * i) & 7)) & 0xFF) << (8 * i);
  return result;
}

template <class T>
[[gnu::noinline]] T __ldg(const T* address) noexcept {  // Its return address gives the caller's line.
  const curail::sim::detail::kernel_scope block;
  curail::sim::detail::begin_read_only_load(address, sizeof(T), alignof(T), __builtin_return_address(0));
  return *address;
}
