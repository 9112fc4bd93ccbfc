// Picks the kernel for a strided copy or fill, and launches it.
#pragma once

#include <cstddef>
#include <curail/copy/transpose_kernels.hpp>
#include <curail/core/view_tag.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

template <class... Parameters>
CURAIL_DETAIL_LOCAL cudaError_t launch_blocks(std::size_t blocks, cudaStream_t stream, void (*kernel)(Parameters...),
                                              Parameters... arguments) {
  const cudaLaunchConfig_t config{static_cast<unsigned>(blocks), strided_block, 0, stream, nullptr, 0};
  return cudaLaunchKernelEx(&config, kernel, arguments...);
}

/// Moves runs in the widest words that they allow, down to `Least` bytes.
template <std::size_t Least, std::size_t Bytes = 16>
CURAIL_DETAIL_LOCAL cudaError_t launch_words(strided_walk walk, cudaStream_t stream) {
  if constexpr (Bytes > Least) {
    if (walk.alignment(walk.run_bytes) < Bytes) return launch_words<Least, Bytes / 2>(walk, stream);
  }
  if (walk.run_bytes > Bytes) walk.insert(0, {divisor(walk.run_bytes / Bytes), Bytes, Bytes});
  return launch_blocks(divide_rounding_up(walk.count(), strided_block * words_per_thread), stream,
                       move_words<word<Bytes>>, walk, walk.count());
}

template <class Element, unsigned Pack>
CURAIL_DETAIL_LOCAL cudaError_t launch_tiles(const strided_walk& others, strided_walk::axis x, strided_walk::axis y,
                                             cudaStream_t stream) {
  const unsigned width = x.extent.value(), height = y.extent.value();
  if constexpr (Pack > 1) {
    const auto pitches = static_cast<std::size_t>(x.from_step | y.to_step);
    if ((width | height) % Pack != 0 || others.alignment(pitches) < 16)
      return launch_tiles<Element, 1>(others, x, y, stream);
  }
  const divisor along_x(divide_rounding_up(width, tile_shape<Element, Pack>::side));
  const divisor along_y(divide_rounding_up(height, tile_shape<Element, Pack>::side));
  return launch_blocks(std::size_t{others.count()} * along_x.value() * along_y.value(), stream,
                       transpose_tiles<Element, Pack>, others,
                       transposed_plane{width, height, along_x, along_y, x.from_step, y.to_step});
}

/// Whether one side interleaves `channels`, and the other is planar, in enough whole, aligned packs to fill a warp.
inline bool has_channels(const strided_walk& others, unsigned channels, std::size_t channel_bytes,
                         std::ptrdiff_t channel_step, std::ptrdiff_t mixed_step) noexcept {
  return channels <= channel_plane::most_channels && mixed_step == to_signed(channels * others.run_bytes) &&
         channel_bytes >= 512 && others.alignment(channel_bytes | static_cast<std::size_t>(channel_step)) == 16;
}

template <class Element, bool Mixes>
CURAIL_DETAIL_LOCAL cudaError_t launch_channels(const strided_walk& others, divisor channels, std::size_t channel_bytes,
                                                std::ptrdiff_t channel_step, cudaStream_t stream) {
  const divisor blocks(divide_rounding_up(channel_bytes / 16, strided_block));
  return launch_blocks(std::size_t{others.count()} * blocks.value(), stream, transpose_channels<Element, Mixes>, others,
                       channel_plane{channels, static_cast<unsigned>(channel_bytes / 16), blocks, channel_step});
}

template <std::size_t Bytes, std::size_t Alignment>
CURAIL_DETAIL_LOCAL cudaError_t launch_copy(const strided_walk& walk, cudaStream_t stream) {
  if constexpr (16 % Bytes == 0) {
    const bool may_transpose =
        walk.run_bytes == Bytes && walk.alignment(Bytes) == Bytes && walk.axes[0].to_step == Bytes;
    for (int at = 1; may_transpose && at < walk.rank; ++at) {
      if (walk.axes[at].from_step != Bytes) continue;
      strided_walk others = walk;
      const strided_walk::axis y = others.remove(at);
      const strided_walk::axis x = others.remove(0);
      const unsigned width = x.extent.value(), height = y.extent.value();
      if (smaller(width, height) > channel_plane::most_channels)
        return launch_tiles<word<Bytes>, 16 / Bytes>(others, x, y, stream);
      if constexpr (Bytes <= 4) {
        if (has_channels(others, width, height * Bytes, x.from_step, y.to_step)) {
          return launch_channels<word<Bytes>, true>(others, x.extent, height * Bytes, x.from_step, stream);
        }
        if (has_channels(others, height, width * Bytes, y.to_step, x.from_step)) {
          return launch_channels<word<Bytes>, false>(others, y.extent, width * Bytes, y.to_step, stream);
        }
      }
    }
  }
  return launch_words<smaller(Alignment, 16)>(walk, stream);
}

// A file that compiles no kernels never includes this header, so these two are found by ADL on type_tag.

/// Elements of one size and alignment share their kernels.
template <class T>
CURAIL_DETAIL_LOCAL auto copy_kernels_for(type_tag<T> /*type*/) noexcept {
  return launch_copy<sizeof(T), alignof(T)>;
}

template <class T>
CURAIL_DETAIL_LOCAL cudaError_t launch_fill(type_tag<T> /*type*/, strided_walk walk, const T& value,
                                            cudaStream_t stream) {
  using element = element_bytes<sizeof(T), alignof(T)>;
  if (walk.run_bytes > sizeof(T)) walk.insert(0, {divisor(walk.run_bytes / sizeof(T)), sizeof(T), sizeof(T)});
  return launch_blocks(divide_rounding_up(walk.count(), strided_block), stream, fill_elements<element>, walk,
                       walk.count(), reinterpret_cast<const element&>(value));
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
