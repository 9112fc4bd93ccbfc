// CUDA's vector types.
#pragma once

#include <host_defines.h>

#include <cstddef>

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
