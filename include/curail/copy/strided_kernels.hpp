// The kernels that copy and fill with any strides. They are static, so that each shared library has its own, and only a
// file that copies a tensor_view compiles them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <curail/copy/strided_walk.hpp>
#include <curail/core/allocation_tag.hpp>
#include <type_traits>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

inline constexpr unsigned strided_block = 256;

/// What one load or store moves.
template <std::size_t Bytes>
using word = std::conditional_t<
    Bytes <= 2, std::conditional_t<Bytes == 1, std::uint8_t, std::uint16_t>,
    std::conditional_t<Bytes <= 8, std::conditional_t<Bytes == 4, std::uint32_t, std::uint64_t>, uint4>>;

struct walk_offsets {
  std::ptrdiff_t to = 0;
  std::ptrdiff_t from = 0;
};

/// The offsets of several places at once, which then share the reading of each axis.
template <unsigned Count>
__device__ __forceinline__ void locate(const strided_walk& walk, unsigned (&places)[Count],
                                       walk_offsets (&found)[Count]) noexcept {
  CURAIL_DETAIL_ROLLED
  for (int at = 0; at < walk.rank; ++at) {
    const strided_walk::axis axis = walk.axes[at];
    for (unsigned each = 0; each < Count; ++each) {
      const unsigned index = axis.extent.take_from(places[each]);
      found[each].to += index * axis.to_step;
      found[each].from += index * axis.from_step;
    }
  }
}

/// The memory is kept busy only if each thread has several loads in flight.
inline constexpr unsigned words_per_thread = 4;

template <class Word>
static __global__ void __launch_bounds__(strided_block) move_words(strided_walk walk, unsigned count) {
  const unsigned first = (blockIdx.x * strided_block * words_per_thread) + threadIdx.x;
  unsigned places[words_per_thread];
  walk_offsets at[words_per_thread];
  for (unsigned each = 0; each < words_per_thread; ++each) places[each] = first + (each * strided_block);
  locate(walk, places, at);
  Word words[words_per_thread]{};
  for (unsigned each = 0; each < words_per_thread; ++each) {
    if (first + (each * strided_block) < count) words[each] = *reinterpret_cast<const Word*>(walk.from + at[each].from);
  }
  for (unsigned each = 0; each < words_per_thread; ++each) {
    if (first + (each * strided_block) < count) *reinterpret_cast<Word*>(walk.to + at[each].to) = words[each];
  }
}

template <std::size_t Bytes, std::size_t Alignment>
struct alignas(Alignment) element_bytes {
  unsigned char bytes[Bytes];
};

template <class Element>
static __global__ void __launch_bounds__(strided_block)
    fill_elements(strided_walk walk, unsigned count, Element value) {
  unsigned places[] = {(blockIdx.x * strided_block) + threadIdx.x};
  if (places[0] >= count) return;
  walk_offsets at[1];
  locate(walk, places, at);
  *reinterpret_cast<Element*>(walk.to + at[0].to) = value;
}

/// The plane of a copy in which the destination is contiguous along x and the source along y.
struct transposed_plane {
  unsigned width, height;
  divisor tiles_along_x, tiles_along_y;
  std::ptrdiff_t from_pitch, to_pitch;
};

/// How a block shares out a square tile, `Pack` elements at a time. A warp takes 128 bytes from each of four rows, or
/// else 32 elements of one, which keeps its lanes in different banks of shared memory.
template <class Element, unsigned Pack>
struct tile_shape {
  static constexpr unsigned side = sizeof(Element) >= 8 ? 32 : (sizeof(Element) <= 2 && Pack > 1 ? 128 : 64);
  static constexpr unsigned padded_side = side + (sizeof(Element) < 4 ? 4 / sizeof(Element) : 1);
  static constexpr unsigned turns = side * side / Pack / strided_block;
  static constexpr unsigned lanes_in_row = Pack > 1 ? 8 : 32;
  static constexpr unsigned warps_in_row = side / Pack / lanes_in_row;

  struct alignas(Pack * sizeof(Element)) pack {
    Element elements[Pack];
  };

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
  using pack = typename shape::pack;
  using whole = word<sizeof(pack)>;
  __shared__ Element tile[shape::side][shape::padded_side];

  unsigned places[] = {blockIdx.x};
  const unsigned x = plane.tiles_along_x.take_from(places[0]) * shape::side;
  const unsigned y = plane.tiles_along_y.take_from(places[0]) * shape::side;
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

template <std::size_t Bytes, std::size_t Alignment>
CURAIL_DETAIL_LOCAL cudaError_t launch_copy(const strided_walk& walk, cudaStream_t stream) {
  if constexpr (16 % Bytes == 0) {
    constexpr unsigned shortest_side = 8;  // Below that, most threads of a tile would idle.
    const auto is_side = [](const strided_walk::axis& axis, std::ptrdiff_t step) {
      return step == Bytes && axis.extent.value() >= shortest_side;
    };
    const bool may_tile =
        walk.run_bytes == Bytes && walk.alignment(Bytes) == Bytes && is_side(walk.axes[0], walk.axes[0].to_step);
    for (int at = 1; may_tile && at < walk.rank; ++at) {
      if (!is_side(walk.axes[at], walk.axes[at].from_step)) continue;
      strided_walk others = walk;
      const strided_walk::axis y = others.remove(at);
      const strided_walk::axis x = others.remove(0);
      return launch_tiles<word<Bytes>, 16 / Bytes>(others, x, y, stream);
    }
  }
  return launch_words<smaller(Alignment, 16)>(walk, stream);
}

// A file that compiles no kernels never reads this header, so these two are found through their first parameter.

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
