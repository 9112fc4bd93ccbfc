// What a texture object or a surface object stands for. Its number is the device address of one of these.
#pragma once

#include <array>

#include "state/lanes.hpp"

namespace curail::emulator {

struct texture_object {
  // The numbers of these two are CUDA's.
  enum class channel : u8 { is_signed, is_unsigned, floating };
  enum class outside : u8 { wrap, clamp, mirror, border };

  [[nodiscard]] u32 element_bytes() const noexcept { return channel_bytes * channels; }

  [[nodiscard]] u64 address_of(u64 byte, u64 y, u64 z) const noexcept {
    return first + (((z * sides[1]) + y) * pitch) + byte;
  }

  u64 first = 0, pitch = 0;
  std::array<u32, 3> sides{1, 1, 1};  ///< Layers and a cube's faces lie along z.
  channel kind = channel::floating;
  u32 channel_bytes = 4, channels = 1;
  std::array<outside, 3> edges{outside::clamp, outside::clamp, outside::clamp};
  std::array<u32, 4> border{};
  bool is_filtered = false, is_normalized = false, scales_integers = false;
};

}  // namespace curail::emulator
