// What each thread of a block is ordered after, by PTX's memory model. Barriers only move a stamp. A clock is made
// when something is released, so a kernel with no fence has none.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <curail/sim/detect/shadow.hpp>
#include <curail/sim/detect/timeline.hpp>
#include <memory>
#include <unordered_map>
#include <vector>

namespace curail::sim::detail::detect {

/// What has been released through each word, to the threads of one scope.
struct release_table {
  struct word {
    clock released;
    std::uint64_t editions = 0;
  };

  std::unordered_map<const void*, word> words;
};

/// How a thread stands to an earlier access.
enum class relation : std::uint8_t {
  none,
  seen,      ///< It has read a word through which that was released, but has not acquired it.
  acquired,  ///< From a release.
  certain,   ///< By program order, a barrier or the order of streams.
};

class block_order {
 public:
  block_order(timeline& time, release_table& of_device)
      : time_(time), tables_{own_tables_.data(), nullptr, &of_device} {}

  /// `leader` is the first block of its cluster, or null if there are no clusters.
  void begin(activity& launch, std::uint32_t block, block_order* leader) {
    threads_ = copies_ = {&launch, 0, block & 0x7FFF'FFFF};
    copies_.is_asynchronous = 1;
    now_ = time_.after(0, threads_);
    copies_now_ = barrier_at_ = 0;
    common_ = {};
    for (release_table& each : own_tables_) {
      if (!each.words.empty()) each = {};
    }
    tables_[1] = leader != nullptr ? &leader->own_tables_[1] : nullptr;
    warps_.clear();
    warps_.resize(((launch.block[0] * launch.block[1] * launch.block[2]) + warp_lanes - 1) / warp_lanes);
  }

  [[nodiscard]] const agent& self() const noexcept { return threads_; }
  [[nodiscard]] stamp now() const noexcept { return now_; }
  [[nodiscard]] stamp barrier_at() const noexcept { return barrier_at_; }
  [[nodiscard]] lane_set fenced_lanes(unsigned warp) const noexcept { return warps_[warp].fenced; }

  /// False if the lanes have certainly released nothing.
  [[nodiscard]] bool may_publish(unsigned warp, lane_set lanes) const noexcept {
    return (warps_[warp].has_own & lanes) != 0 || !common_.released[0].is_empty();
  }

  /// False if the warp's threads follow nothing since the block's last barrier but themselves.
  [[nodiscard]] bool may_know_more(unsigned warp) const noexcept {
    const warp_order& own = warps_[warp];
    return own.all_met_at > barrier_at_ || own.met != nullptr || own.has_own != 0 || !common_.known.is_empty();
  }

  stamp now_for_copies() { return copies_now_ != 0 ? copies_now_ : copies_now_ = time_.after(0, copies_); }
  void tick() { now_ = time_.after(now_, threads_); }

  [[nodiscard]] relation relation_to(entry earlier, const agent& by, unsigned thread) const {
    const warp_order& warp = warps_[thread / warp_lanes];
    const unsigned lane = thread % warp_lanes, other = earlier.thread();
    if (by.id == threads_.id) {
      const stamp met = warp.met != nullptr ? (*warp.met)[lane][other % warp_lanes] : 0;
      if (other == thread || earlier.moment() < barrier_at_ ||
          (other / warp_lanes == thread / warp_lanes && earlier.moment() < (std::max)(met, warp.all_met_at))) {
        return relation::certain;
      }
    } else if (threads_.part_of->overlaps(*by.part_of)) {
      return view_of(warp, lane).known.at(producer_key, 0) != 0 ? relation::acquired : relation::none;
    } else if (by.part_of != threads_.part_of && threads_.part_of->follows(*by.part_of)) {
      return relation::certain;
    }
    const outlook& view = view_of(warp, lane);
    const auto covers = [&](const clock& known) { return holds(known, by, other, earlier.moment()); };
    if (covers(view.known)) return relation::acquired;
    return std::any_of(view.pending.begin(), view.pending.end(), covers) ? relation::seen : relation::none;
  }

  /// Threads that have ended count as having arrived.
  void barrier() {
    tick();
    barrier_at_ = now_;
    for (unsigned index = 0; index < warps_.size(); ++index) {
      warp_order& warp = warps_[index];
      pool_outlooks(common_, index, warp.has_own);
      warp.has_own = 0;
      warp.met.reset();
    }
  }

  void warp_barrier(unsigned index, lane_set lanes) {
    tick();
    warp_order& warp = warps_[index];
    if (lanes == ~lane_set{0}) {
      warp.all_met_at = now_;
      warp.met.reset();
    } else {
      if (warp.met == nullptr) warp.met = std::make_unique<std::array<stamp_row, warp_lanes>>();
      const stamp_row row = row_with(warp, lanes, now_);
      for_each_lane(lanes, [&](unsigned lane) { (*warp.met)[lane] = row; });
    }
    if ((warp.has_own & lanes) == 0) return;
    outlook pooled = common_;
    pool_outlooks(pooled, index, warp.has_own & lanes);
    const auto shared = std::make_shared<const outlook>(std::move(pooled));
    for_each_lane(lanes, [&](unsigned lane) { own(warp, lane).view = shared; });
  }

  void fence(unsigned index, lane_set lanes, scope reach) {
    tick();
    warp_order& warp = warps_[index];
    const std::size_t widest = level_of(reach);
    change_outlooks(warp, lanes, warp.met != nullptr, [&](outlook& view, lane_set alike) {
      for (std::size_t level = 0; level <= widest; ++level) view.known.join(std::exchange(view.pending[level], {}));
      clock past = past_of(view, index, alike, 0);
      for (std::size_t level = widest + 1; level < levels; ++level) past.join(view.pending[level]);
      for (std::size_t level = 0; level <= widest; ++level) view.released[level] = past;
    });
    for_each_lane(lanes, [&](unsigned lane) { std::fill_n(own(warp, lane).fenced_at.begin(), widest + 1, now_); });
    warp.fenced |= lanes;
  }

  /// For a volatile or atomic write. What a fence has released goes as far as the fence reached: a word with too narrow
  /// a scope is a race of its own.
  void publish(unsigned index, lane_set lanes, const void* word, const access_traits& how, bool is_shared) {
    const clock everything = how.releases ? release(index, lanes) : clock();
    fenced_past last;
    for (std::size_t level = 0; level < (is_shared ? levels - 1 : levels); ++level) {
      if (tables_[level] == nullptr) continue;
      const clock& given =
          how.releases && level <= level_of(how.reach) ? everything : released_by(index, lanes, level, last);
      if (given.is_empty()) continue;
      release_table::word& kept = tables_[level]->words[word];
      kept.released.join(given, level == levels - 1 ? edition{&kept, ++kept.editions} : edition{});
    }
  }

  /// For a volatile or atomic read. Returns whether it told the lanes anything new.
  bool observe(unsigned index, lane_set lanes, const void* word, const access_traits& how, bool is_shared) {
    std::array<clock, levels> found;
    for (std::size_t level = 0; level < (is_shared ? levels - 1 : levels); ++level) {
      if (tables_[level] == nullptr || tables_[level]->words.empty()) continue;
      const auto kept = tables_[level]->words.find(word);
      if (kept != tables_[level]->words.end()) found[level] = kept->second.released;
    }
    if (found == std::array<clock, levels>{}) return false;
    return change_outlooks(warps_[index], lanes, false, [&](outlook& view, lane_set /*alike*/) {
      for (std::size_t level = 0; level < levels; ++level) {
        if (found[level].is_empty() || found[level] == view.known) continue;
        clock after = view.known;
        after.join(found[level]);
        if (how.acquires && level <= level_of(how.reach)) view.known = after;
        if (after != view.known) view.pending[level].join(found[level]);
      }
    });
  }

  // A barrier that is not the whole block's joins what its threads release, and has them acquire that.

  clock release(unsigned index, lane_set lanes) {
    tick();
    outlook pooled = common_;
    for_each_outlook(warps_[index], lanes, [&](const outlook& view) { pooled.known.join(view.known); });
    return past_of(pooled, index, lanes, now_);
  }

  void acquire(unsigned index, lane_set lanes, const clock& given) {
    change_outlooks(warps_[index], lanes, false, [&](outlook& view, lane_set /*alike*/) { view.known.join(given); });
  }

  /// griddepcontrol.wait. It holds too for whoever follows these lanes.
  void await_producer(unsigned index, lane_set lanes) { acquire(index, lanes, {producer_key, row_of(1)}); }

  /// All that any thread of the block has done or seen, which makes this a barrier too.
  clock release_all() {
    barrier();
    clock all = past_of(common_, 0, 0, 0);
    for (const clock& each : common_.pending) all.join(each);
    return all;
  }

  /// Call it after release_all.
  void acquire_all(const clock& given) { common_.known.join(given); }

  /// The asynchronous copies that these lanes have begun so far.
  clock copies_so_far(unsigned index, lane_set lanes) {
    copies_now_ = time_.after(now_for_copies(), copies_);
    return {key_of(copies_, index), row_of(copies_now_, lanes)};
  }

 private:
  static constexpr std::size_t levels = 3;  ///< Block, cluster and device.
  static constexpr unsigned whole_block = warp_lanes;
  static constexpr std::uint64_t producer_key = 0;  ///< No agent has the id 0.

  /// Lanes that have had the same history share one.
  struct outlook {
    bool operator==(const outlook&) const = default;

    clock known;
    std::array<clock, levels> pending;   ///< What a fence of each scope would acquire.
    std::array<clock, levels> released;  ///< What a write would publish, besides the thread's own accesses.
  };

  struct fenced_past {
    clock others;
    stamp_row own{};
    clock both;
  };

  struct thread_order {
    std::shared_ptr<const outlook> view;  ///< Null for the block's.
    std::array<stamp, levels> fenced_at{};
  };

  struct warp_order {
    stamp all_met_at = 0;
    std::unique_ptr<std::array<stamp_row, warp_lanes>> met;  ///< Since a barrier of only some lanes.
    lane_set has_own = 0;                                    ///< A thread_order, since the block's last barrier.
    lane_set fenced = 0;
    std::unique_ptr<std::array<thread_order, warp_lanes>> threads;
  };

  static std::uint64_t key_of(const agent& by, unsigned warp) noexcept { return (std::uint64_t{by.id} * 64) + warp; }

  static bool holds(const clock& known, const agent& by, unsigned thread, stamp moment) noexcept {
    return !known.is_empty() && (moment < known.at(key_of(by, thread / warp_lanes), thread % warp_lanes) ||
                                 moment < known.at(key_of(by, whole_block), 0));
  }

  static std::size_t level_of(scope reach) noexcept {
    return static_cast<std::size_t>((std::min)(reach, scope::device));
  }

  static thread_order& own(warp_order& warp, unsigned lane) {
    if (warp.threads == nullptr) warp.threads = std::make_unique<std::array<thread_order, warp_lanes>>();
    if ((warp.has_own & only(lane)) == 0) (*warp.threads)[lane] = {};
    warp.has_own |= only(lane);
    return (*warp.threads)[lane];
  }

  [[nodiscard]] const outlook& view_of(const warp_order& warp, unsigned lane) const noexcept {
    const outlook* const view = (warp.has_own & only(lane)) != 0 ? (*warp.threads)[lane].view.get() : nullptr;
    return view != nullptr ? *view : common_;
  }

  [[nodiscard]] lane_set lanes_like_first(const warp_order& warp, lane_set lanes) const noexcept {
    if ((warp.has_own & lanes) == 0) return lanes;
    const outlook* const first = &view_of(warp, first_of(lanes));
    lane_set alike = 0;
    for_each_lane(lanes, [&](unsigned lane) { alike |= &view_of(warp, lane) == first ? only(lane) : 0; });
    return alike;
  }

  template <class Visit>
  void for_each_outlook(const warp_order& warp, lane_set lanes, Visit visit) const {
    for (; lanes != 0; lanes &= ~lanes_like_first(warp, lanes)) visit(view_of(warp, first_of(lanes)));
  }

  /// Returns whether any has changed.
  template <class Change>
  bool change_outlooks(warp_order& warp, lane_set lanes, bool one_by_one, Change change) {
    bool has_changed = false;
    for (lane_set alike = 0; (lanes &= ~alike) != 0;) {
      alike = one_by_one ? only(first_of(lanes)) : lanes_like_first(warp, lanes);
      outlook view = view_of(warp, first_of(alike));
      change(view, alike);
      if (view == view_of(warp, first_of(alike))) continue;
      const auto shared = std::make_shared<const outlook>(std::move(view));
      for_each_lane(alike, [&](unsigned lane) { own(warp, lane).view = shared; });
      has_changed = true;
    }
    return has_changed;
  }

  /// What the lanes know of their warp, and their own accesses before `moment`.
  static stamp_row row_with(const warp_order& warp, lane_set lanes, stamp moment) noexcept {
    stamp_row row = row_of(moment, lanes);
    raise(row, row_of(warp.all_met_at));
    for_each_lane(warp.met != nullptr ? lanes : 0, [&](unsigned lane) { raise(row, (*warp.met)[lane]); });
    return row;
  }

  [[nodiscard]] clock past_of(const outlook& view, unsigned index, lane_set lanes, stamp moment) const {
    if (barrier_at_ == 0 && moment == 0 && warps_[index].all_met_at == 0 && warps_[index].met == nullptr)
      return view.known;
    clock own_block;
    if (barrier_at_ != 0) own_block = {key_of(threads_, whole_block), row_of(barrier_at_)};
    const stamp_row row = row_with(warps_[index], lanes, moment);
    if (*std::max_element(row.begin(), row.end()) > barrier_at_) own_block.join({key_of(threads_, index), row});
    clock past = view.known;
    past.join(own_block);
    return past;
  }

  /// By the lanes' own fences, and by those before a barrier with them. Most levels have the same as the `last`.
  const clock& released_by(unsigned index, lane_set lanes, std::size_t level, fenced_past& last) const {
    const warp_order& warp = warps_[index];
    clock others;
    for_each_outlook(warp, lanes, [&](const outlook& view) { others.join(view.released[level]); });
    stamp_row own{};
    for_each_lane(lanes & warp.has_own, [&](unsigned lane) { own[lane] = (*warp.threads)[lane].fenced_at[level]; });
    if (others == last.others && own == last.own) return last.both;
    last = {others, own, others};
    if (own != stamp_row{}) last.both.join({key_of(threads_, index), own});
    return last.both;
  }

  void pool_outlooks(outlook& into, unsigned index, lane_set lanes) const {
    fenced_past last;
    for (std::size_t level = 0; lanes != 0 && level < levels; ++level) {
      if (tables_[level] != nullptr) into.released[level].join(released_by(index, lanes, level, last));
    }
    for_each_outlook(warps_[index], lanes, [&](const outlook& view) {
      into.known.join(view.known);
      for (std::size_t level = 0; level < levels; ++level) into.pending[level].join(view.pending[level]);
    });
  }

  timeline& time_;
  std::array<release_table, levels - 1> own_tables_;
  std::array<release_table*, levels> tables_;
  agent threads_, copies_;
  stamp now_ = 0, copies_now_ = 0, barrier_at_ = 0;
  outlook common_;
  std::vector<warp_order> warps_;
};

}  // namespace curail::sim::detail::detect
