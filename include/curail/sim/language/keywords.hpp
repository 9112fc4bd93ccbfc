// CUDA's qualifiers, vector types and built-in variables.
#pragma once

#include <cstddef>

#define __host__
#define __device__
#define __global__
#define __constant__
#define __grid_constant__
#define __launch_bounds__(...)
#define __noinline__  // The standard library writes __attribute__((__noinline__)), so it must vanish.
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))

// Blocks that run at the same time each get a thread of the operating system, and so their own copy. The tag
// changes only the symbol's name, so that the linker's complaint about an `extern __shared__` array says what to do.
#define __shared__ thread_local __attribute__((abi_tag("curail_cannot_simulate_extern_shared_use_dynamic_shared")))

// A section of their own tells these variables from host ones, which a kernel cannot reach.
#define __managed__ __attribute__((section("curail_managed")))

#define CURAIL_DETAIL_PROCESS_WIDE __attribute__((visibility("default")))

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names.
#define CURAIL_DETAIL_VECTOR_TYPES(name, type)                                            \
  struct name##1 { type x; };                                                             \
  struct alignas(2 * sizeof(type)) name##2 { type x, y; };                                \
  struct name##3 { type x, y, z; };                                                       \
  struct alignas(sizeof(type) < 4 ? 4 * sizeof(type) : 16) name##4 { type x, y, z, w; };  \
  constexpr name##1 make_##name##1(type x) noexcept { return {x}; }                       \
  constexpr name##2 make_##name##2(type x, type y) noexcept { return {x, y}; }            \
  constexpr name##3 make_##name##3(type x, type y, type z) noexcept { return {x, y, z}; } \
  constexpr name##4 make_##name##4(type x, type y, type z, type w) noexcept { return {x, y, z, w}; }
// NOLINTEND(bugprone-macro-parentheses)

CURAIL_DETAIL_VECTOR_TYPES(char, signed char)
CURAIL_DETAIL_VECTOR_TYPES(uchar, unsigned char)
CURAIL_DETAIL_VECTOR_TYPES(short, short)
CURAIL_DETAIL_VECTOR_TYPES(ushort, unsigned short)
CURAIL_DETAIL_VECTOR_TYPES(int, int)
CURAIL_DETAIL_VECTOR_TYPES(uint, unsigned)
CURAIL_DETAIL_VECTOR_TYPES(long, long)
CURAIL_DETAIL_VECTOR_TYPES(ulong, unsigned long)
CURAIL_DETAIL_VECTOR_TYPES(longlong, long long)
CURAIL_DETAIL_VECTOR_TYPES(ulonglong, unsigned long long)
CURAIL_DETAIL_VECTOR_TYPES(float, float)
CURAIL_DETAIL_VECTOR_TYPES(double, double)
#undef CURAIL_DETAIL_VECTOR_TYPES

struct dim3 {
  constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1) noexcept
      : x(width), y(height), z(depth) {}
  constexpr dim3(uint3 sides) noexcept : x(sides.x), y(sides.y), z(sides.z) {}
  constexpr operator uint3() const noexcept { return {x, y, z}; }

  unsigned x, y, z;
};

// One simulated thread runs at a time, so these are plain globals, which a debugger can print.
CURAIL_DETAIL_PROCESS_WIDE inline uint3 threadIdx;
CURAIL_DETAIL_PROCESS_WIDE inline uint3 blockIdx;
CURAIL_DETAIL_PROCESS_WIDE inline dim3 blockDim;
CURAIL_DETAIL_PROCESS_WIDE inline dim3 gridDim;
inline constexpr int warpSize = 32;
