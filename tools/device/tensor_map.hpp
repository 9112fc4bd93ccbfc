// What the emulator keeps in a CUtensorMap's opaque bytes.
#pragma once

#include <array>
#include <cstdint>

namespace curail::tools::device {

/// Axes are counted from the fastest.
struct tensor_map {
  static constexpr std::uint64_t encoded = 0x7E45'0A11'C0DE'D0FF;

  std::uint64_t mark = encoded;
  std::uint64_t address = 0;
  std::array<std::uint64_t, 5> strides{};           ///< In bytes.
  std::array<std::uint32_t, 5> last{};              ///< Each extent, less one.
  std::array<std::uint16_t, 5> box{1, 1, 1, 1, 1};  ///< How many elements are copied.
  std::array<std::uint8_t, 5> steps{};
  std::uint8_t rank = 0, element_bytes = 0;
  std::uint8_t swizzle_bytes = 0;
  bool fills_with_nan = false;
};

}  // namespace curail::tools::device
