// The kernels for a copy whose sides are contiguous along different axes. They transpose through shared memory, so that
// both reads and writes coalesce.
#pragma once

#include <cstddef>
#include <curail/copy/strided_kernels.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

template <class Element, unsigned Count>
struct alignas(Count * sizeof(Element)) element_pack {
  Element elements[Count];
};

/// The plane of a copy in which the destination is contiguous along x and the source along y.
struct transposed_plane {
  unsigned width, height;
  divisor tiles_along_x, tiles_along_y;
  std::ptrdiff_t from_pitch, to_pitch;
};

/// How a block's threads divide a square tile, `Pack` elements each. A warp takes 128 bytes from each of four rows, or
/// else 32 elements of one, which avoids shared-memory bank conflicts.
template <class Element, unsigned Pack>
struct tile_shape {
  static constexpr unsigned small_elements_side = sizeof(Element) == 1 && Pack > 1 ? 128 : 64;
  static constexpr unsigned side = sizeof(Element) >= 8 ? 32 : small_elements_side;
  static constexpr unsigned padded_side = side + (sizeof(Element) < 4 ? 4 / sizeof(Element) : 1);
  static constexpr unsigned turns = side * side / Pack / strided_block;
  static constexpr unsigned lanes_in_row = Pack > 1 ? 8 : 32;
  static constexpr unsigned warps_in_row = side / Pack / lanes_in_row;

  __device__ static unsigned column() noexcept {
    return ((threadIdx.x % lanes_in_row) + (threadIdx.x / 32 % warps_in_row * lanes_in_row)) * Pack;
  }
  __device__ static unsigned row(unsigned turn) noexcept {
    return (threadIdx.x % 32 / lanes_in_row) + (threadIdx.x / 32 / warps_in_row * (32 / lanes_in_row)) +
           (turn * (side / turns));
  }
};

/// A block reads a tile along the source's rows and writes it along the destination's. `walk` has the other axes.
template <class Element, unsigned Pack>
static __global__ void __launch_bounds__(strided_block) transpose_tiles(strided_walk walk, transposed_plane plane) {
  using shape = tile_shape<Element, Pack>;
  using pack = element_pack<Element, Pack>;
  using whole = word<sizeof(pack)>;
  __shared__ Element tile[shape::side][shape::padded_side];

  unsigned places[] = {blockIdx.x};
  const unsigned x = plane.tiles_along_x.divmod(places[0]) * shape::side;
  const unsigned y = plane.tiles_along_y.divmod(places[0]) * shape::side;
  walk_offsets at[1];
  locate(walk, places, at);
  const unsigned width = plane.width - x, height = plane.height - y, column = shape::column();
  const char* const from = walk.from + at[0].from + (x * plane.from_pitch) + ((y + column) * sizeof(Element));
  char* const to = walk.to + at[0].to + (y * plane.to_pitch) + ((x + column) * sizeof(Element));

  whole loaded[shape::turns]{};
  for (unsigned turn = 0; turn < shape::turns; ++turn) {
    const unsigned row = shape::row(turn);
    if (row < width && column < height) loaded[turn] = *reinterpret_cast<const whole*>(from + (row * plane.from_pitch));
  }
  for (unsigned turn = 0; turn < shape::turns; ++turn) {
    const unsigned row = shape::row(turn);
    if (row >= width || column >= height) continue;
    const auto parts = __builtin_bit_cast(pack, loaded[turn]);
    for (unsigned each = 0; each < Pack; ++each) tile[row][column + each] = parts.elements[each];
  }
  __syncthreads();
  for (unsigned turn = 0; turn < shape::turns; ++turn) {
    const unsigned row = shape::row(turn);
    if (row >= height || column >= width) continue;
    pack parts;
    for (unsigned each = 0; each < Pack; ++each) parts.elements[each] = tile[column + each][row];
    *reinterpret_cast<whole*>(to + (row * plane.to_pitch)) = __builtin_bit_cast(whole, parts);
  }
}

/// A plane too thin for tiles, such as an image's channels: one side is planar, and the other interleaved.
struct channel_plane {
  static constexpr unsigned most_channels = 7;

  divisor channels;
  unsigned packs;  ///< Of 16 bytes, in each channel.
  divisor blocks;
  std::ptrdiff_t channel_step;
};

/// Each thread moves one pack of each channel on the planar side, and interleaves them in its row of shared memory.
/// Threads take the interleaved side's packs in address order. `Mixes` means planar to interleaved.
template <class Element, bool Mixes>
static __global__ void __launch_bounds__(strided_block) transpose_channels(strided_walk walk, channel_plane plane) {
  constexpr unsigned length = 16 / sizeof(Element), most = channel_plane::most_channels;
  using pack = element_pack<Element, length>;
  __shared__ Element rows[strided_block][(most * length) + (4 / sizeof(Element))];

  unsigned places[] = {blockIdx.x};
  const unsigned first = plane.blocks.divmod(places[0]) * strided_block;
  walk_offsets at[1];
  locate(walk, places, at);
  const unsigned channels = plane.channels.value();

  struct share {
    bool exists;
    std::ptrdiff_t offset;
    Element* cells;
    unsigned spacing;
  };
  const auto share_of = [&](bool is_mixed, unsigned turn) -> share {
    const unsigned place = (turn * strided_block) + threadIdx.x;
    unsigned row = is_mixed ? place : threadIdx.x;
    const unsigned column = is_mixed ? plane.channels.divmod(row) * length : turn;
    const bool exists = turn < channels && first + row < plane.packs;
    const std::ptrdiff_t offset =
        is_mixed ? ((first * channels) + place) * 16L : (turn * plane.channel_step) + ((first + row) * 16L);
    return {exists, offset, exists ? &rows[row][column] : nullptr, is_mixed ? 1 : channels};
  };

  uint4 loaded[most]{};
  for (unsigned turn = 0; turn < most; ++turn) {
    if (const share own = share_of(!Mixes, turn); own.exists)
      loaded[turn] = *reinterpret_cast<const uint4*>(walk.from + at[0].from + own.offset);
  }
  for (unsigned turn = 0; turn < most; ++turn) {
    const share own = share_of(!Mixes, turn);
    if (!own.exists) continue;
    const auto parts = __builtin_bit_cast(pack, loaded[turn]);
    for (unsigned each = 0; each < length; ++each) own.cells[each * own.spacing] = parts.elements[each];
  }
  __syncthreads();
  for (unsigned turn = 0; turn < channels; ++turn) {
    const share own = share_of(Mixes, turn);
    if (!own.exists) continue;
    pack parts;
    for (unsigned each = 0; each < length; ++each) parts.elements[each] = own.cells[each * own.spacing];
    *reinterpret_cast<uint4*>(walk.to + at[0].to + own.offset) = __builtin_bit_cast(uint4, parts);
  }
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
