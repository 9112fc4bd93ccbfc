#pragma once

#include <curail/config.hpp>

namespace curail::inline CURAIL_DETAIL_ABI {

/// As a kernel's first parameter, states the block that the kernel was written for. launch supplies the argument and
/// refuses any other block.
template <unsigned Width, unsigned Height = 1, unsigned Depth = 1>
struct block {
  static constexpr unsigned x = Width;
  static constexpr unsigned y = Height;
  static constexpr unsigned z = Depth;
  static constexpr unsigned size = Width * Height * Depth;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI
