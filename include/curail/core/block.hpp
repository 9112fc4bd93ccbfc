#pragma once

#include <curail/config.hpp>

namespace curail::inline CURAIL_DETAIL_ABI {

/// As a kernel's first parameter, states the block shape that the kernel was written for. `launch` supplies the
/// argument, and refuses any other shape.
///
///     __global__ void on_tiles(curail::block<32, 8> /*shape*/, curail::device_view<float, 2> image);
template <unsigned Width, unsigned Height = 1, unsigned Depth = 1>
struct block {
  static constexpr unsigned x = Width;                      ///< The width, in threads.
  static constexpr unsigned y = Height;                     ///< The height, in threads.
  static constexpr unsigned z = Depth;                      ///< The depth, in threads.
  static constexpr unsigned size = Width * Height * Depth;  ///< The number of threads.
};

}  // namespace curail::inline CURAIL_DETAIL_ABI
