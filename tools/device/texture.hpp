// The layout of an array, a texture or a surface. A texture object is the device address of one of these.
#pragma once

#include <array>
#include <cstdint>

namespace curail::tools::device {

struct texture_object {
  // Numbered as cudaChannelFormatKind and cudaTextureAddressMode.
  enum class channel : std::uint8_t { is_signed, is_unsigned, floating };
  enum class outside : std::uint8_t { wrap, clamp, mirror, border };

  [[nodiscard]] std::uint32_t element_bytes() const noexcept { return channel_bytes * channels; }

  [[nodiscard]] std::uint64_t address_of(std::uint64_t byte, std::uint64_t y, std::uint64_t z) const noexcept {
    return first + (((z * sides[1]) + y) * pitch) + byte;
  }

  std::uint64_t first = 0, pitch = 0;
  std::array<std::uint32_t, 3> sides{1, 1, 1};  ///< Layers and a cube's faces lie along z.
  channel kind = channel::floating;
  std::uint32_t channel_bytes = 4, channels = 1;
  std::array<outside, 3> edges{outside::clamp, outside::clamp, outside::clamp};
  std::array<std::uint32_t, 4> border{};
  bool is_filtered = false, is_normalized = false, scales_integers = false;
};

}  // namespace curail::tools::device
