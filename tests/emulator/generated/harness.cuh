// What generated functions are made of: operations that are defined for all operands, and the same on both sides.
#pragma once

#include <cuda_runtime.h>

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <random>
#include <type_traits>

#define BOTH __host__ __device__

using s8 = std::int8_t;
using u8 = std::uint8_t;
using s16 = std::int16_t;
using u16 = std::uint16_t;
using s32 = std::int32_t;
using u32 = std::uint32_t;
using s64 = std::int64_t;
using u64 = std::uint64_t;
using s128 = __int128;
using u128 = unsigned __int128;
using f32 = float;
using f64 = double;

/// The type in which T's arithmetic wraps.
template <class T>
using wrapping =
    std::conditional_t<std::is_floating_point_v<T>, T,
                       std::conditional_t<sizeof(T) <= 4, u32, std::conditional_t<sizeof(T) == 8, u64, u128>>>;

template <class T>
BOTH T add(T a, T b) {
  return static_cast<T>(static_cast<wrapping<T>>(a) + static_cast<wrapping<T>>(b));
}

template <class T>
BOTH T subtract(T a, T b) {
  return static_cast<T>(static_cast<wrapping<T>>(a) - static_cast<wrapping<T>>(b));
}

template <class T>
BOTH T multiply(T a, T b) {
  return static_cast<T>(static_cast<wrapping<T>>(a) * static_cast<wrapping<T>>(b));
}

template <class T>
BOTH T divide(T a, T b) {
  return b == 0 || b == static_cast<T>(-1) ? a : static_cast<T>(a / b);
}

template <class T>
BOTH T modulo(T a, T b) {
  return b == 0 || b == static_cast<T>(-1) ? a : static_cast<T>(a % b);
}

template <class T>
BOTH T shift_left(T a, T by) {
  return static_cast<T>(static_cast<wrapping<T>>(a) << (static_cast<u32>(by) % (8 * sizeof a)));
}

template <class T>
BOTH T shift_right(T a, T by) {
  return static_cast<T>(a >> (static_cast<u32>(by) % (8 * sizeof a)));
}

template <class T>
BOTH T rotate(T a, T by) {
  return static_cast<T>(shift_left(a, by) | shift_right(a, subtract<T>(0, by)));
}

template <class To, class From>
BOTH To to(From value) {
  if constexpr (std::is_floating_point_v<From> && !std::is_floating_point_v<To>) {
    const auto most = static_cast<From>(u128{1} << ((8 * sizeof(To)) - 1));
    if (!(value < most && value > (static_cast<To>(-1) < 1 ? -most : -1))) return 1;
  }
  return static_cast<To>(value);
}

/// All NaNs count as one.
template <class T>
BOTH u64 mix(u64 digest, T value) {
  u128 bits = 0;
  if (value == value) memcpy(&bits, &value, sizeof value);  // NOLINT(misc-redundant-expression)
  digest = (digest ^ static_cast<u64>(bits)) * 0x9E3779B97F4A7C15;
  return (digest ^ (digest >> 32)) + static_cast<u64>(bits >> 64);
}

template <class T>
BOTH T from_bits(u64 low, u64 high) {
  const u128 bits = u128{high} << 64 | low;
  T value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

struct row {
  u64 a, b, c, result;
};

template <u64 Function(u64, u64, u64)>
__global__ void evaluate(row* rows) {
  row& own = rows[threadIdx.x];
  own.result = Function(own.a, own.b, own.c);
}

/// Returns 1 if the device and the host differ on any of 64 operands, whose sizes and signs are random too.
inline int check(void (*kernel)(row*), u64 (*function)(u64, u64, u64), unsigned seed) {
  constexpr unsigned count = 64;
  row* rows = nullptr;
  if (cudaMallocManaged(&rows, count * sizeof(row)) != cudaSuccess) return 1;
  std::mt19937_64 engine(seed);
  const auto any = [&] {
    const u64 bits = engine(), shape = engine();
    return (bits >> (shape % 2 == 0 ? 0 : shape / 2 % 64)) ^ (shape / 128 % 4 == 0 ? ~u64{0} : 0);
  };
  for (unsigned i = 0; i < count; ++i) rows[i] = {any(), any(), any(), 0};
  kernel<<<1, count>>>(rows);
  unsigned wrong = cudaDeviceSynchronize() == cudaSuccess ? 0 : count;
  for (unsigned i = 0; i < count; ++i) wrong += rows[i].result != function(rows[i].a, rows[i].b, rows[i].c) ? 1 : 0;
  if (wrong != 0) std::printf("function %u differs on %u of %u operands\n", seed, wrong, count);
  return cudaFree(rows) != cudaSuccess || wrong != 0 ? 1 : 0;
}
