// Tells one block's race detector of its accesses.
#pragma once

#include <cstring>

#include "check/races.hpp"
#include "emulate/state/places.hpp"
#include "emulate/watch/shared_ranges.hpp"

namespace curail::tools::emulate {

class block_races {
 public:
  block_races(check::history& past, const block& home)
      : detector(past), past_(past), home_(home), launch_(home.warps[0].host->running) {}

  /// Makes the access too.
  void judge(warp& running, const observed_access& made) {
    const access_site& site = made.site;
    check::warp_access told{.traits = site.traits,
                            .place = id_of(place_of(made.step, *running.current)),
                            .warp = running.index,
                            .lanes = made.lanes,
                            .memory = made.where.watched,
                            .bytes = site.bytes,
                            .offsets = made.offsets.data(),
                            .consecutive = made.consecutive};
    if (site.traits.kind != check::strength::plain) catch_up();
    if (told.memory->label.is_shared) ranges_.release(told.memory, [this](const auto& each) { judge_late(each); });
    has_polled = has_polled || site.traits.polls;
    std::unique_lock lock(past_.strong_accesses, std::defer_lock);
    if (detector.needs_lock(told)) lock.lock();
    if (site.traits.writes && !site.traits.reads && site.plain.run != nullptr) {
      told.values = stored_values(running, site, made.lanes);
    } else {
      made.perform(running);
    }
    if (site.traits.compares) note_swaps(running, made, told);
    detector.access(told);
  }

  /// Returns whether the range needs no more checking for races. One of global memory is judged at once.
  bool take_range(const instruction& step, const access_site& site, const range_access& made) {
    if (made.where.watched->label.is_shared) return !launch_.code.is_asynchronous && ranges_.hold({&step, &site, made});
    if (site.traits.kind != check::strength::plain) return false;
    if (const shared_ranges::held range{&step, &site, made}; !try_dense(range))
      judge_by_warps(range, site.traits.writes);
    return true;
  }

  /// Judges what has been held back, before an event that orders only some of the block's threads.
  check::race_detector& catch_up() {
    ranges_.release_all([this](const auto& each) { judge_late(each); });
    return detector;
  }

  /// For the start of a block, and for a barrier of all its threads.
  void forget_held() noexcept { ranges_.forget(); }

  check::race_detector detector;
  bool has_polled = false;

 private:
  check::warp_access describe(const shared_ranges::held& range) {
    return {.traits = range.site->traits,
            .place = id_of(launch_.code.functions.front().places[range.step->place]),
            .memory = range.made.where.watched,
            .bytes = range.site->bytes,
            .offsets = offsets_.data()};
  }

  /// Has the detector take each row of whole warps at once, if their elements are consecutive.
  bool try_dense(const shared_ranges::held& range) {
    const range_access& made = range.made;
    const u32 threads = made.threads.count[0], bytes = range.site->bytes;
    if (made.offsets.strides[0] != bytes || (made.threads.first[0] | threads | launch_.block[0]) % warp_lanes != 0)
      return false;
    check::warp_access told = describe(range);
    row_values_.resize(std::max<std::size_t>(row_values_.size(), std::size_t{threads} * bytes));
    if (told.traits.writes) told.values = row_values_.data();
    bool is_taken = true;
    made.for_each_row(launch_.block, [&](u32 first, u64 offset) {
      for (std::size_t thread = 0; told.traits.writes && thread < threads; thread += warp_lanes) {
        std::memcpy(&row_values_[thread * bytes],
                    stored_values(home_.warps[(first + thread) / warp_lanes], *range.site, all_lanes),
                    std::size_t{warp_lanes} * bytes);
      }
      is_taken = is_taken && detector.try_dense(told, first, offset, threads);
    });
    return is_taken;
  }

  void judge_late(const shared_ranges::held& earlier) { judge_by_warps(earlier, false); }

  void judge_by_warps(const shared_ranges::held& range, bool stores) {
    const range_access& made = range.made;
    const auto stride = static_cast<u64>(made.offsets.strides[0]);
    check::warp_access told = describe(range);
    const auto tell = [&] {
      if (stores) told.values = stored_values(home_.warps[told.warp], *range.site, told.lanes);
      detector.access(told);
      told.lanes = told.consecutive = 0;
    };
    made.for_each_row(launch_.block, [&](u32 thread, u64 offset) {
      for (u32 left = made.threads.count[0], count = 0; left != 0; left -= count, thread += count) {
        if (told.lanes != 0 && told.warp != thread / warp_lanes) tell();
        const u32 first = thread % warp_lanes;
        count = std::min(left, warp_lanes - first);
        for (u64& each : std::span(offsets_).subspan(first, count)) each = std::exchange(offset, offset + stride);
        const lane_mask piece = all_lanes >> (warp_lanes - count) << first;
        told.warp = thread / warp_lanes;
        told.lanes |= piece;
        if (stride == told.bytes) told.consecutive |= piece & (piece << 1);
      }
    });
    tell();
  }

  check::place_id id_of(const place& where) {
    auto& [known, id] = places_[reinterpret_cast<std::uintptr_t>(&where) / sizeof where % places_.size()];
    if (std::exchange(known, &where) != &where) id = past_.id_of({nullptr, source_of(where)});
    return id;
  }

  /// A store's values, packed by lane.
  const unsigned char* stored_values(const warp& running, const access_site& site, lane_mask lanes) noexcept {
    const instruction& store = site.plain;
    const std::size_t element = site.bytes / store.count, held = std::max<std::size_t>(element, 4);
    if (store.count == 1 && element == held) return &running.at<unsigned char>(store.operands[1]);
    for (const unsigned lane : lanes_in(lanes)) {
      for (std::size_t part = 0; part < store.count; ++part) {
        std::memcpy(&values_[((lane * store.count) + part) * element],
                    &running.at<std::byte>(store.operands[part + 1]) + (lane * held), element);
      }
    }
    return values_.data();
  }

  /// Operand 1 is what a compare-and-swap found, and 2 what it expected.
  void note_swaps(const warp& running, const observed_access& made, check::warp_access& told) noexcept {
    const std::size_t bytes = std::min<std::size_t>(made.site.bytes, 8), held = std::max<std::size_t>(bytes, 4);
    for (const unsigned lane : lanes_in(made.lanes)) {
      const auto value = [&](std::size_t operand) {
        u64 bits = 0;
        std::memcpy(&bits, &running.at<std::byte>(made.site.plain.operands[operand]) + (lane * held), bytes);
        return bits;
      };
      replaced_[lane] = value(1);
      if (value(1) != value(2)) told.unchanged |= lane_bit[lane];
    }
    told.replaced = replaced_.data();
  }

  check::history& past_;
  const block& home_;
  const launch& launch_;
  shared_ranges ranges_;
  std::array<std::pair<const place*, check::place_id>, 256> places_{};
  std::array<unsigned char, std::size_t{warp_lanes} * 16> values_{};
  std::vector<unsigned char> row_values_;
  std::array<u64, warp_lanes> offsets_{}, replaced_{};
};

}  // namespace curail::tools::emulate
