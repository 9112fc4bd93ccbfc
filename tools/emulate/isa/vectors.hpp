// Chooses, when an instruction is decoded, the widest vector instructions that this host has.
#pragma once

#include <cfenv>
#include <cstdlib>
#include <string_view>

#include "emulate/state/code.hpp"

#if defined(__x86_64__)
#include <emmintrin.h>
#endif

namespace curail::tools::emulate {

#if defined(__x86_64__)

enum class vector_extension : u8 { none, avx2, avx512 };

/// CURAIL_DETAIL_VECTORS lets the tests run the narrower ones.
inline vector_extension widest_extension() noexcept {
  static const vector_extension widest = [] {
    __builtin_cpu_init();
    const char* const text = std::getenv("CURAIL_DETAIL_VECTORS");
    const std::string_view limit = text != nullptr ? text : "";
    const bool has_avx2 =
        __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
    const bool has_avx512 =
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
    if (!has_avx2 || limit == "none") return vector_extension::none;
    return has_avx512 && limit != "avx2" ? vector_extension::avx512 : vector_extension::avx2;
  }();
  return widest;
}

template <auto Body, class... Parameters>
[[gnu::target("avx2,fma,bmi,bmi2,popcnt"), gnu::flatten]] void with_avx2(Parameters... arguments) {
  Body(arguments...);
}

template <auto Body, class... Parameters>
[[gnu::target("avx512vl,avx512bw,avx512dq,fma,bmi,bmi2,popcnt"), gnu::flatten]] void with_avx512(
    Parameters... arguments) {
  Body(arguments...);
}

template <auto Body>
decltype(Body) fastest() noexcept {
  switch (widest_extension()) {
    case vector_extension::avx512: return with_avx512<Body>;
    case vector_extension::avx2: return with_avx2<Body>;
    default: return Body;
  }
}

inline lane_mask negative_lanes(const row<s8>& values) noexcept {
  const auto* const halves = reinterpret_cast<const __m128i*>(values.data());
  return static_cast<lane_mask>(_mm_movemask_epi8(halves[0])) | static_cast<lane_mask>(_mm_movemask_epi8(halves[1]))
                                                                    << 16;
}

/// Sets MXCSR only: fesetround also sets the x87's mode, which is slow and unused.
inline void set_host_rounding(int mode) noexcept {
  constexpr unsigned all_exceptions_masked = 0x1F80;
  _mm_setcsr(all_exceptions_masked | static_cast<unsigned>(mode) << 3);
}

#else

inline lane_mask negative_lanes(const row<s8>& values) noexcept {
  lane_mask found = 0;
  for (unsigned lane = 0; lane < warp_lanes; ++lane) found |= values[lane] < 0 ? lane_bit[lane] : 0;
  return found;
}

inline void set_host_rounding(int mode) noexcept { std::fesetround(mode); }

template <auto Body>
decltype(Body) fastest() noexcept {
  return Body;
}

#endif

}  // namespace curail::tools::emulate
