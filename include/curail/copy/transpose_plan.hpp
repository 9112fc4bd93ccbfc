// How a permuting copy is cut into tiles: boxes that are long along the fastest axes of both sides. On each side, a
// tile is then a set of contiguous rows, each of which may span several axes.
#pragma once

#include <cstddef>
#include <curail/copy/strided_walk.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// Indexes the pairs in a plan.
enum copy_side { source_side, destination_side };

/// The widest access of a thread, the unit in which the L2 cache is written, and its line.
inline constexpr unsigned pack_bytes = 16, sector_bytes = 32, line_bytes = 128;

/// Small words keep a block's threads busy, where large ones need more of them to hide latency.
__host__ __device__ constexpr unsigned transpose_block(std::size_t word_bytes) noexcept {
  return word_bytes < 4 ? 256 : 384;
}

struct transpose_plan {
  static constexpr unsigned buffer_bytes = 20'608;  ///< Of shared memory for each side: five blocks fill Hopper's.
  static constexpr unsigned most_rows = 256;        ///< On each side.

  struct axis {
    unsigned extent;
    divisor length;    ///< Of a whole tile.
    unsigned spacing;  ///< From one tile to the next. Less than `length` if tiles overlap.
    divisor tiles;
    std::ptrdiff_t steps[2];
    /// Congruent to `steps` modulo a pack, so that a row is aligned in shared memory as it is in global memory.
    unsigned shared_steps[2];
    bool is_in_row[2];
  };

  struct side {
    char* data;
    unsigned rows;
    unsigned lane_bits;  ///< The logarithm of the number of threads that share a row.
  };

  /// In shared memory, a tile is rearranged in pencils along its longest axis. A warp takes a `group` of pencils and
  /// cuts each into interleaved `parts`, since such a patch has few bank conflicts on either side.
  struct pencil_plan {
    struct tile_axis {
      int axis;
      divisor length;
      unsigned shared_steps[2];
    };

    tile_axis along;
    int rank;
    tile_axis across[most_axes];  ///< Fastest first.
    unsigned count;
    divisor group, parts;
    unsigned strides[2];  ///< Between the words of a part.
    unsigned items;       ///< The parts of all groups.
  };

  side sides[2];
  /// If not 0, the source has this size and no gaps, and rows are loaded with the rest of their first and last packs.
  std::size_t dense_source_bytes;
  unsigned tiles;
  int rank;
  axis axes[most_axes + 1];  ///< In the order of the tiles, fastest first.
  pencil_plan pencils;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
