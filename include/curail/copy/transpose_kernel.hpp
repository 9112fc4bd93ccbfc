// The kernel for any permutation. A block loads a tile's source rows into shared memory, rearranges them there, and
// stores the destination's rows. So both sides move in aligned packs, whatever their extents are.
#pragma once

#include <cstddef>
#include <curail/copy/row_mover.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

struct tile_storage {
  /// The source's rows lie in the destination's buffer, which is free until they have been loaded.
  template <copy_side Side>
  __device__ tile_row* rows() noexcept {
    return Side == source_side ? reinterpret_cast<tile_row*>(buffers[destination_side]) : destination_rows;
  }

  alignas(pack_bytes) char buffers[2][transpose_plan::buffer_bytes];
  tile_row destination_rows[transpose_plan::most_rows];
  unsigned origins[2];              ///< Of the tile's first word in each buffer.
  unsigned lengths[most_axes + 1];  ///< Of this tile, which may be ragged.
};

/// A row of a tile's box. One that a ragged tile lacks has no bytes.
struct box_row {
  std::ptrdiff_t offset = 0;  ///< In its side's data.
  unsigned place = 0;         ///< In its side's buffer, from the tile's origin.
  unsigned bytes = 0;
  bool shares_start = false;  ///< With the previous tile, if tiles overlap.
  unsigned next_start = 0;    ///< Of the next tile's row, if that overlaps this one.
};

/// Row `threadIdx.x` of the block's tile. The first thread also notes the tile's lengths.
template <copy_side Side>
__device__ __forceinline__ box_row locate_row(const transpose_plan& plan, unsigned word_bytes,
                                              tile_storage& tile) noexcept {
  box_row row{.bytes = word_bytes};
  unsigned which_tile = blockIdx.x, which_row = threadIdx.x;
  CURAIL_DETAIL_UNROLLED
  for (int at = 0; at <= most_axes; ++at) {
    if (at == plan.rank) break;
    const transpose_plan::axis& axis = plan.axes[at];
    const unsigned number = axis.tiles.divmod(which_tile);
    unsigned index = number * axis.spacing;
    if (axis.length.value() > 1) {
      const unsigned length = min(axis.length.value(), axis.extent - index);
      if (Side == source_side && threadIdx.x == 0) tile.lengths[at] = length;
      if (axis.is_in_row[Side]) {
        row.bytes *= length;
      } else {
        const unsigned within = axis.length.divmod(which_row);
        if (within >= length) row.bytes = 0;
        index += within;
        row.place += within * axis.shared_steps[Side];
      }
      if (Side == destination_side && at < 2 && axis.spacing < axis.length.value()) {  // Only those two can overlap.
        row.shares_start = number > 0;
        if (number + 1 < axis.tiles.value()) row.next_start = axis.spacing * axis.shared_steps[Side];
      }
    }
    row.offset += index * axis.steps[Side];
  }
  return row;
}

/// Each thread lists one row. A source's is widened to whole packs, and a destination's is cut at sectors, if they may
/// be.
template <copy_side Side>
__device__ __forceinline__ void list_row(const transpose_plan& plan, unsigned word_bytes, tile_storage& tile) noexcept {
  if (threadIdx.x >= plan.sides[Side].rows) return;
  const box_row row = locate_row<Side>(plan, word_bytes, tile);
  const unsigned skew = past_multiple(plan.sides[Side].data + row.offset, sector_bytes);
  const unsigned place = row.place + ((skew - row.place) % pack_bytes);
  if (threadIdx.x == 0) tile.origins[Side] = place;

  unsigned first = place, last = place + row.bytes;
  if (Side == source_side && plan.dense_source_bytes != 0 && row.bytes != 0) {
    if (row.offset >= pack_bytes) first -= first % pack_bytes;
    if (row.offset + row.bytes + pack_bytes <= static_cast<std::ptrdiff_t>(plan.dense_source_bytes))
      last += -last % pack_bytes;
  }
  if (row.next_start != 0) last = min(last, place + row.next_start + (-(skew + row.next_start) % sector_bytes));
  if (row.shares_start) first = min(last, place + (-skew % sector_bytes));
  tile.rows<Side>()[threadIdx.x] = {row.offset - place, static_cast<int>(first), static_cast<int>(last)};
}

/// One thread's part of a pencil.
struct pencil_part {
  /// Moves `Count` words at a time, with the loads first, while that many are left.
  template <class Word, unsigned Count>
  __device__ __forceinline__ void move(const transpose_plan::pencil_plan& pencils) noexcept {
    const auto parts = static_cast<int>(pencils.parts.value());
    const unsigned from_stride = pencils.strides[source_side], to_stride = pencils.strides[destination_side];
    CURAIL_DETAIL_ROLLED
    for (; left > int{Count - 1} * parts; left -= int{Count} * parts) {
      Word words[Count];
      for (unsigned each = 0; each < Count; ++each)
        words[each] = *reinterpret_cast<const Word*>(from + (each * from_stride));
      for (unsigned each = 0; each < Count; ++each) *reinterpret_cast<Word*>(to + (each * to_stride)) = words[each];
      from += Count * from_stride;
      to += Count * to_stride;
    }
  }

  const char* from;
  char* to;
  int left;  ///< Words to the end of the pencil, those of other parts included.
};

template <class Word>
__device__ __forceinline__ void rearrange(const transpose_plan::pencil_plan& pencils, tile_storage& tile) noexcept {
  CURAIL_DETAIL_ROLLED
  for (unsigned item = threadIdx.x; item < pencils.items; item += transpose_block(sizeof(Word))) {
    unsigned pencil = item;
    const unsigned member = pencils.group.divmod(pencil), part = pencils.parts.divmod(pencil);
    pencil = (pencil * pencils.group.value()) + member;
    int left = pencil < pencils.count ? static_cast<int>(tile.lengths[pencils.along.axis] - part) : 0;
    unsigned places[2];
    for (int side = 0; side < 2; ++side) places[side] = tile.origins[side] + (part * pencils.along.shared_steps[side]);
    CURAIL_DETAIL_UNROLLED
    for (int at = 0; at < most_axes; ++at) {
      if (at == pencils.rank) break;
      const unsigned index = pencils.across[at].length.divmod(pencil);
      if (index >= tile.lengths[pencils.across[at].axis]) left = 0;
      for (int side = 0; side < 2; ++side) places[side] += index * pencils.across[at].shared_steps[side];
    }
    pencil_part own{tile.buffers[source_side] + places[source_side],
                    tile.buffers[destination_side] + places[destination_side], left};
    if constexpr (sizeof(Word) < 8) own.move<Word, 8>(pencils);
    own.move<Word, 3>(pencils);
    own.move<Word, 1>(pencils);
  }
}

template <class Word>
static __global__ void __launch_bounds__(transpose_block(sizeof(Word))) transpose_tiles(transpose_plan plan) {
  __shared__ tile_storage tile;
  const row_mover<Word> source{plan.sides[source_side], tile.rows<source_side>(), tile.buffers[source_side]};
  const row_mover<Word> destination{plan.sides[destination_side], tile.rows<destination_side>(),
                                    tile.buffers[destination_side]};

  list_row<source_side>(plan, sizeof(Word), tile);
  __syncthreads();
  source.start_loading();
  list_row<destination_side>(plan, sizeof(Word), tile);
  source.finish_loading();
  __syncthreads();
  rearrange<Word>(plan.pencils, tile);
  __syncthreads();
  destination.store();
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
