// Chooses the tiles of a permuting copy.
#pragma once

#include <cstddef>
#include <cstdint>
#include <curail/copy/transpose_plan.hpp>
#include <utility>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

class transpose_planner {
 public:
  /// `walk` visits words of `word_bytes`. Starts from a tile of one word, and lengthens the side with the shorter runs.
  [[gnu::noinline]] transpose_planner(const strided_walk& walk, unsigned word_bytes) noexcept
      : word_bytes_(word_bytes) {
    plan_.sides[source_side].data = const_cast<char*>(walk.from);
    plan_.sides[destination_side].data = walk.to;
    plan_.rank = walk.rank;
    for (int at = 0; at < walk.rank; ++at) {
      const strided_walk::axis& axis = walk.axes[at];
      plan_.axes[at] = {axis.extent.value(), {}, 1, {}, {axis.from_step, axis.to_step}, {}, {}};
      set_length(plan_.axes[at], axis.extent.value());
    }
    const run whole_source = find_run(source_side);
    if (whole_source.bytes == std::size_t{walk.count()} * word_bytes) plan_.dense_source_bytes = whole_source.bytes;
    if (word_bytes == pack_bytes && is_local()) return;
    for (int at = 0; at < walk.rank; ++at) set_length(plan_.axes[at], 1);
    lay_out();
    for (const unsigned fraction : {1U, 2U, 4U}) {
      while (grow(needier_side(), fraction) || (fraction > 1 && grow(1 - needier_side(), fraction))) {
      }
    }
  }

  /// Whether runs and tiles are long enough to beat a copy word by word.
  [[nodiscard]] bool pays() const noexcept {
    return smaller(runs_[source_side].bytes, runs_[destination_side].bytes) >= sector_bytes &&
           runs_[source_side].row_bytes * plan_.sides[source_side].rows >= 2048;
  }

  [[nodiscard, gnu::noinline]] const transpose_plan& finish() noexcept {
    overlap_tiles();
    order_tiles();
    if (overread(source_side) == 0) plan_.dense_source_bytes = 0;
    plan_.tiles = 1;
    for (int at = 0; at < plan_.rank; ++at) plan_.tiles *= plan_.axes[at].tiles.value();
    for (transpose_plan::side& side : plan_.sides) {
      // Eight threads or more share a row, in a number that divides the block's.
      const unsigned block = transpose_block(word_bytes_);
      side.lane_bits = 3;
      while (side.rows << (side.lane_bits + 1) <= block && block % (2U << side.lane_bits) == 0) ++side.lane_bits;
    }
    plan_pencils();
    return plan_;
  }

 private:
  /// What is contiguous on one side of a tile.
  struct run {
    std::size_t bytes, row_bytes;
    int open_axis;          ///< The axis along which it can grow, or -1.
    std::size_t alignment;  ///< Of the ends of the rows, up to a sector.
  };

  static void set_length(transpose_plan::axis& axis, std::size_t length, std::size_t overlap = 0) noexcept {
    axis.length = divisor(length);
    axis.spacing = static_cast<unsigned>(length - overlap);
    axis.tiles = divisor(divide_rounding_up(axis.extent - overlap, axis.spacing));
  }

  /// Whether a tile's worth of the destination, in order, lies in long runs of the source anyway.
  bool is_local() noexcept {
    std::size_t words = 1024;
    for (int at = 0; at < plan_.rank; ++at) {
      set_length(plan_.axes[at], smaller(words, plan_.axes[at].extent));
      words /= plan_.axes[at].length.value();
    }
    return find_run(source_side).bytes >= 2 * line_bytes;
  }

  /// Writing part of a sector costs more than reading part of one. So an unaligned destination gets the longer rows,
  /// unless a short overlap will align nearly all of them.
  [[nodiscard]] int needier_side() const noexcept {
    const run &source = runs_[source_side], &destination = runs_[destination_side];
    if (source.open_axis < 0 || destination.open_axis < 0) return source.open_axis < 0 ? destination_side : source_side;
    const transpose_plan::axis& axis = plan_.axes[destination.open_axis];
    const bool will_overlap = word_bytes_ >= 4 && axis.steps[destination_side] == word_bytes_ && axis.extent >= 1024;
    const std::size_t weight = destination.alignment < sector_bytes && !will_overlap ? 2 : 1;
    return source.bytes * weight < destination.bytes ? source_side : destination_side;
  }

  /// Lengthens one side's runs by about 1 / `fraction`, if the tile then still fits.
  bool grow(int side, unsigned fraction) noexcept {
    if (runs_[side].open_axis < 0) return false;
    transpose_plan::axis& axis = plan_.axes[runs_[side].open_axis];
    const std::size_t before = axis.length.value(), wanted = before + divide_rounding_up(before, fraction);
    // The tiles get equal lengths, which keep the alignment of the whole axis.
    const std::size_t even = divide_rounding_up(axis.extent, divide_rounding_up(axis.extent, wanted));
    std::size_t unit = smaller(axis.extent & -axis.extent, sector_bytes / word_bytes_);
    while (unit > wanted / 2) unit /= 2;
    set_length(axis, divide_rounding_up(even, unit) * unit);
    if (axis.length.value() > before && lay_out()) return true;
    set_length(axis, before);
    lay_out();
    return false;
  }

  /// Follows the contiguous axes, up to the first that a tile does not span.
  run find_run(int side) noexcept {
    for (transpose_plan::axis& axis : plan_.axes) axis.is_in_row[side] = false;
    run found{word_bytes_, word_bytes_, -1, 0};
    for (int at = 0; at < plan_.rank && found.open_axis < 0; ++at) {
      transpose_plan::axis& axis = plan_.axes[at];
      if (axis.steps[side] != to_signed(found.bytes)) continue;
      // Small words at such a step would all lie in the same few banks, so the row ends there, and can be padded.
      axis.is_in_row[side] = found.row_bytes == found.bytes && (word_bytes_ > 2 || found.bytes % 64 != 0);
      axis.shared_steps[side] = static_cast<unsigned>(found.bytes);
      found.bytes *= axis.length.value();
      if (axis.is_in_row[side]) found.row_bytes = found.bytes;
      if (axis.tiles.value() > 1) found.open_axis = at;
      at = -1;
    }
    std::size_t bits = sector_bytes | reinterpret_cast<std::uintptr_t>(plan_.sides[side].data);
    for (int at = 0; at < plan_.rank; ++at) {
      const transpose_plan::axis& axis = plan_.axes[at];
      if (!axis.is_in_row[side]) bits |= static_cast<std::size_t>(axis.steps[side]);
    }
    found.alignment = bits & -bits;
    return found;
  }

  /// How far before and after a row its first and last packs may reach.
  [[nodiscard]] std::size_t overread(int side) const noexcept {
    const bool is_aligned = (runs_[side].alignment | runs_[side].row_bytes) % pack_bytes == 0;
    return side == source_side && plan_.dense_source_bytes != 0 && !is_aligned ? pack_bytes - word_bytes_ : 0;
  }

  /// Finds each side's rows, and their places in shared memory. Returns whether they fit.
  [[gnu::noinline]] bool lay_out() noexcept {
    bool fits = true;
    for (const int side : {source_side, destination_side}) {
      runs_[side] = find_run(side);
      std::size_t bytes = runs_[side].row_bytes + overread(side), rows = 1;
      for (int at = 0; at < plan_.rank; ++at) {
        transpose_plan::axis& axis = plan_.axes[at];
        if (axis.is_in_row[side] || axis.length.value() == 1) continue;
        bytes += (static_cast<std::size_t>(axis.steps[side]) - bytes) % pack_bytes;
        // About an odd number of packs spreads the rows over the banks.
        if ((bytes + (pack_bytes / 2)) / pack_bytes % 2 == 0) bytes += pack_bytes;
        axis.shared_steps[side] = static_cast<unsigned>(bytes);
        bytes *= axis.length.value();
        rows *= axis.length.value();
      }
      plan_.sides[side].rows = static_cast<unsigned>(rows);
      fits &= bytes + pack_bytes <= transpose_plan::buffer_bytes && rows <= transpose_plan::most_rows;
    }
    return fits;
  }

  /// Lets tiles overlap by a sector along the destination's rows, so that each row can begin and end at a sector.
  void overlap_tiles() noexcept {
    const run& written = runs_[destination_side];
    if (written.open_axis < 0 || written.alignment == sector_bytes) return;
    transpose_plan::axis& axis = plan_.axes[written.open_axis];
    const std::size_t length = axis.length.value();
    const auto step = static_cast<std::size_t>(axis.steps[destination_side]);
    const std::size_t overlap = divide_rounding_up(sector_bytes - word_bytes_, step);
    if (!axis.is_in_row[destination_side] || axis.tiles.value() < 3 || overlap * 4 > length) return;
    const std::size_t tiles = divide_rounding_up(axis.extent - overlap, length - overlap);
    const std::size_t even = divide_rounding_up(axis.extent - overlap, tiles) + overlap;
    set_length(axis, even, overlap);
    if (lay_out()) return;
    set_length(axis, length, overlap);
    lay_out();
  }

  /// Tiles that share sectors must run at about the same time, or those leave the L2 cache in between.
  void order_tiles() noexcept {
    constexpr unsigned resident_tiles = 1024;
    int first = runs_[destination_side].open_axis, second = runs_[source_side].open_axis;
    if (first < 0 || (second >= 0 && plan_.axes[first].tiles.value() > resident_tiles)) std::swap(first, second);
    if (second >= 0 && second != first) {
      move_to_front(second);
      if (first < second) ++first;
    }
    move_to_front(first);
  }

  void move_to_front(int at) noexcept {
    for (; at > 0; --at) std::swap(plan_.axes[at], plan_.axes[at - 1]);
  }

  void plan_pencils() noexcept {
    using tile_axis = transpose_plan::pencil_plan::tile_axis;
    const auto tile_axis_of = [this](int at) {
      const transpose_plan::axis& axis = plan_.axes[at];
      return tile_axis{at, axis.length, {axis.shared_steps[source_side], axis.shared_steps[destination_side]}};
    };
    transpose_plan::pencil_plan& pencils = plan_.pencils;
    for (int at = 0; at < plan_.rank; ++at) {
      if (plan_.axes[at].length.value() > pencils.along.length.value()) pencils.along = tile_axis_of(at);
    }
    const int side = pencils.along.shared_steps[source_side] == word_bytes_ ? destination_side : source_side;
    pencils.count = 1;
    for (int at = 0; at < plan_.rank; ++at) {
      const tile_axis added = tile_axis_of(at);
      if (at == pencils.along.axis || added.length.value() == 1) continue;
      tile_axis* place = pencils.across + pencils.rank++;
      for (; place != pencils.across && place[-1].shared_steps[side] > added.shared_steps[side]; --place)
        *place = place[-1];
      *place = added;
      pencils.count *= added.length.value();
    }
    const std::size_t groups = divide_rounding_up(pencils.count, 8);
    pencils.group = divisor(divide_rounding_up(pencils.count, groups));
    const std::size_t threads = groups * pencils.group.value();
    const std::size_t block = transpose_block(word_bytes_);
    const std::size_t parts = smaller(4, divide_rounding_up(pencils.along.length.value() * word_bytes_, pack_bytes));
    pencils.parts = divisor(threads * parts < block ? block / threads : parts);
    for (const int each : {source_side, destination_side})
      pencils.strides[each] = pencils.parts.value() * pencils.along.shared_steps[each];
    pencils.items = static_cast<unsigned>(threads) * pencils.parts.value();
  }

  unsigned word_bytes_;
  run runs_[2]{};
  transpose_plan plan_{};
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
