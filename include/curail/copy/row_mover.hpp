// Moves the rows of a tile between global and shared memory: in aligned packs, and at their ends in smaller words.
#pragma once

#include <cstddef>
#include <cstdint>
#include <curail/copy/strided_kernels.hpp>
#include <curail/copy/transpose_plan.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// The bytes [first, last) of a side's buffer, which lie `shift` bytes further into its data.
struct alignas(16) tile_row {
  std::ptrdiff_t shift;
  int first, last;
};

__device__ __forceinline__ unsigned past_multiple(const char* address, unsigned alignment) noexcept {
  return static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(address) % alignment);
}

/// One thread's packs in one row. It starts from the row's first cache line, so that eight threads take one line.
struct pack_cursor {
  [[nodiscard]] __device__ bool has_more() const noexcept { return at + int{pack_bytes} <= bytes; }
  [[nodiscard]] __device__ bool is_inside() const noexcept { return at >= 0 && has_more(); }
  [[nodiscard]] __device__ uint4& global() const noexcept { return *reinterpret_cast<uint4*>(global_row + at); }

  char* global_row;
  int first, bytes;  ///< Of the row, in the buffer.
  int at;            ///< Within the row.
};

/// Every thread of the block calls these. Rows are aligned to a Word.
template <class Word>
struct row_mover {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  __device__ __forceinline__ void start_loading() const noexcept {
    for_each_pack([this](const pack_cursor& pack) {
      const auto place = static_cast<unsigned>(__cvta_generic_to_shared(&shared_pack(pack.first + pack.at)));
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(place), "l"(&pack.global()));
    });
    move_own_ends<source_side>();
  }

  __device__ __forceinline__ void finish_loading() const noexcept { asm volatile("cp.async.wait_all;" ::: "memory"); }
#else
  /// With no asynchronous copies, each thread keeps several loads in flight in its registers.
  __device__ __forceinline__ void start_loading() const noexcept {
    constexpr int batch = 4;
    unsigned which = first_row();
    for (pack_cursor pack = packs_of(which); which < side.rows;) {
      uint4 loaded[batch];
      int places[batch];
      for (int each = 0; each < batch; ++each) {
        places[each] = pack.is_inside() ? pack.first + pack.at : -1;
        if (places[each] >= 0) loaded[each] = pack.global();
        pack.at += pack_stride();
        if (!pack.has_more()) pack = packs_of(which += row_stride());
      }
      for (int each = 0; each < batch; ++each) {
        if (places[each] >= 0) shared_pack(places[each]) = loaded[each];
      }
    }
    move_own_ends<source_side>();
  }

  __device__ __forceinline__ void finish_loading() const noexcept {}
#endif

  __device__ __forceinline__ void store() const noexcept {
    for_each_pack([this](const pack_cursor& pack) { pack.global() = shared_pack(pack.first + pack.at); });
    move_own_ends<destination_side>();
  }

  const transpose_plan::side& side;
  const tile_row* rows;
  char* buffer;

 private:
  [[nodiscard]] __device__ uint4& shared_pack(int at) const noexcept { return *reinterpret_cast<uint4*>(buffer + at); }
  [[nodiscard]] __device__ unsigned first_row() const noexcept { return threadIdx.x >> side.lane_bits; }
  [[nodiscard]] __device__ unsigned row_stride() const noexcept {
    return transpose_block(sizeof(Word)) >> side.lane_bits;
  }
  [[nodiscard]] __device__ int pack_stride() const noexcept { return static_cast<int>(pack_bytes << side.lane_bits); }

  [[nodiscard]] __device__ __forceinline__ pack_cursor packs_of(unsigned which) const noexcept {
    const tile_row row = which < side.rows ? rows[which] : tile_row{};
    char* const start = side.data + (row.shift + row.first);
    const int own = static_cast<int>(threadIdx.x * pack_bytes) & (pack_stride() - 1);
    return {start, row.first, row.last - row.first, own - static_cast<int>(past_multiple(start, line_bytes))};
  }

  template <class Visit>
  __device__ __forceinline__ void for_each_pack(Visit visit) const noexcept {
    CURAIL_DETAIL_ROLLED
    for (unsigned which = first_row(); which < side.rows; which += row_stride()) {
      CURAIL_DETAIL_ROLLED
      for (pack_cursor pack = packs_of(which); pack.has_more(); pack.at += pack_stride()) {
        if (pack.is_inside()) visit(pack);
      }
    }
  }

  template <copy_side Side>
  __device__ __forceinline__ void move_own_ends() const noexcept {
    if (threadIdx.x >= side.rows) return;
    const tile_row row = rows[threadIdx.x];
    if ((row.first | row.last) % int{pack_bytes} != 0) move_ends<Side, sizeof(Word)>(row);
  }

  /// Moves the bytes of a row that lie outside whole packs: at most one word of each size at each end.
  template <copy_side Side, int Bytes>
  __device__ __forceinline__ void move_ends([[maybe_unused]] const tile_row& row) const noexcept {
    if constexpr (Bytes < pack_bytes) {
      const auto on = [&](copy_side wanted, int at) -> word<Bytes>& {
        return *reinterpret_cast<word<Bytes>*>(wanted == Side ? side.data + (row.shift + at) : buffer + at);
      };
      const int head = row.first < row.last ? row.first & Bytes : 0;
      const int tail = row.first + head < row.last ? row.last & Bytes : 0;
      word<Bytes> front{}, back{};
      if (head != 0) front = on(source_side, row.first);
      if (tail != 0) back = on(source_side, row.last - Bytes);
      move_ends<Side, 2 * Bytes>({row.shift, row.first + head, row.last - tail});  // All loads come first.
      if (head != 0) on(destination_side, row.first) = front;
      if (tail != 0) on(destination_side, row.last - Bytes) = back;
    }
  }
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
