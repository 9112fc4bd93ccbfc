// PTX's types and state spaces.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string_view>

namespace curail::tools::ptx {

// clang-format off
enum class type : std::uint8_t {
  pred, b1, u4, s4,
  b8, u8, s8, e4m3, e5m2,
  b16, u16, s16, f16, bf16, e4m3x2, e5m2x2,
  b32, u32, s32, f32, tf32, f16x2, bf16x2, u16x2, s16x2,
  b64, u64, s64, f64,
  b128,
};

inline constexpr std::string_view type_names[] = {
  "pred", "b1", "u4", "s4",
  "b8", "u8", "s8", "e4m3", "e5m2",
  "b16", "u16", "s16", "f16", "bf16", "e4m3x2", "e5m2x2",
  "b32", "u32", "s32", "f32", "tf32", "f16x2", "bf16x2", "u16x2", "s16x2",
  "b64", "u64", "s64", "f64",
  "b128",
};
// clang-format on

constexpr std::string_view name_of(type which) noexcept { return type_names[static_cast<std::size_t>(which)]; }

constexpr std::optional<type> type_named(std::string_view name) noexcept {
  for (std::size_t index = 0; index < std::size(type_names); ++index) {
    if (type_names[index] == name) return static_cast<type>(index);
  }
  return std::nullopt;
}

constexpr unsigned bits_of(type which) noexcept {
  if (which >= type::b64) return which == type::b128 ? 128 : 64;
  if (which >= type::b16) return which >= type::b32 ? 32 : 16;
  if (which >= type::u4) return which >= type::b8 ? 8 : 4;
  return 1;
}

constexpr unsigned bytes_of(type which) noexcept { return bits_of(which) / 8; }
constexpr bool is_signed(type which) noexcept { return name_of(which)[0] == 's'; }

constexpr bool is_half(type which) noexcept {
  return which == type::f16 || which == type::bf16 || which == type::f16x2 || which == type::bf16x2;
}

constexpr bool is_floating(type which) noexcept {
  const char first = name_of(which)[0];
  return is_half(which) || first == 'f' || first == 'e' || first == 't';
}

/// Whether a value holds two numbers.
constexpr bool is_pair(type which) noexcept { return name_of(which).ends_with("x2"); }

enum class space : std::uint8_t { generic, reg, global, constant, shared, local, param };

constexpr std::optional<space> space_named(std::string_view name) noexcept {
  constexpr std::string_view names[] = {"reg", "global", "const", "shared", "local", "param"};
  for (std::size_t index = 0; index < std::size(names); ++index) {
    if (names[index] == name) return static_cast<space>(index + 1);
  }
  return std::nullopt;
}

}  // namespace curail::tools::ptx
