// Happens-before for one block's threads, by PTX's memory model. A barrier only advances a stamp. Vector clocks are
// made by releases, so a kernel with no fence has none.
#pragma once

#include <unordered_map>

#include "check/shadow.hpp"
#include "check/timeline.hpp"

namespace curail::tools::check {

/// The release clock of each word, for one scope.
struct release_table {
  struct word {
    clock released;
    std::uint64_t versions = 0;
  };

  std::unordered_map<const void*, word> words;
};

/// How an earlier access is ordered before a thread.
enum class relation : std::uint8_t {
  none,
  seen,      ///< The thread has read the flag that released the access, but has not acquired it.
  acquired,  ///< By a release and an acquire.
  certain,   ///< By program order, a barrier or the order of streams.
};

class block_order {
 public:
  block_order(timeline& time, release_table& of_device)
      : time_(time), tables_{own_tables_.data(), nullptr, &of_device} {}

  /// `leader` is the first block of its cluster, or null if there are no clusters.
  void begin(activity& launch, std::uint32_t block, block_order* leader);

  [[nodiscard]] const agent& self() const noexcept { return threads_; }
  [[nodiscard]] stamp now() const noexcept { return now_; }
  [[nodiscard]] stamp barrier_at() const noexcept { return barrier_at_; }
  [[nodiscard]] lane_mask fenced_lanes(unsigned warp) const noexcept { return warps_[warp].fenced; }

  /// False if the lanes have certainly released nothing.
  [[nodiscard]] bool may_publish(unsigned warp, lane_mask lanes) const noexcept {
    return (warps_[warp].has_own & lanes) != 0 || !common_.released[0].is_empty();
  }

  /// False if, since the block's last barrier, the warp's threads have only program order.
  [[nodiscard]] bool may_know_more(unsigned warp) const noexcept {
    const warp_order& own = warps_[warp];
    return own.all_met_at > barrier_at_ || own.met != nullptr || own.has_own != 0 || !common_.known.is_empty();
  }

  stamp now_for_copies() { return copies_now_ != 0 ? copies_now_ : copies_now_ = time_.after(0, copies_); }
  void tick() { now_ = time_.after(now_, threads_); }

  [[nodiscard]] relation relation_to(entry earlier, const agent& by, unsigned thread) const;

  /// Threads that have ended count as having arrived.
  void barrier();
  void warp_barrier(unsigned index, lane_mask lanes);
  void fence(unsigned index, lane_mask lanes, scope reach);

  /// The release side of a volatile or atomic write. A fence's release keeps the fence's scope: a word with too narrow
  /// a scope is a race of its own.
  void publish(unsigned index, lane_mask lanes, const void* word, const access_traits& how, bool is_shared);

  /// The acquire side of a volatile or atomic read. Returns whether any lane's clocks changed.
  bool observe(unsigned index, lane_mask lanes, const void* word, const access_traits& how, bool is_shared);

  // A partial barrier joins the clocks that its threads release, and each then acquires the result.

  clock release(unsigned index, lane_mask lanes);

  void acquire(unsigned index, lane_mask lanes, const clock& given) {
    change_clocks(warps_[index], lanes, false,
                  [&](thread_clocks& view, lane_mask /*alike*/) { view.known.join(given); });
  }

  /// griddepcontrol.wait. It is transitive: threads ordered after these lanes have waited too.
  void await_producer(unsigned index, lane_mask lanes) { acquire(index, lanes, {producer_key, row_of(1)}); }

  /// Releases all that the block's threads have done or observed. Implies a block barrier.
  clock release_all();

  /// Call it after release_all.
  void acquire_all(const clock& given) { common_.known.join(given); }

  /// A clock that covers the asynchronous copies that these lanes have issued so far.
  clock copies_so_far(unsigned index, lane_mask lanes);

 private:
  static constexpr std::size_t levels = 3;  ///< Block, cluster and device.
  static constexpr unsigned whole_block = warp_lanes;
  static constexpr std::uint64_t producer_key = 0;  ///< No agent has the id 0.

  /// A thread's vector clocks. Lanes with the same history share one copy.
  struct thread_clocks {
    bool operator==(const thread_clocks&) const = default;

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
    std::shared_ptr<const thread_clocks> view;  ///< Null means common_.
    std::array<stamp, levels> fenced_at{};
  };

  struct warp_order {
    stamp all_met_at = 0;
    std::unique_ptr<std::array<stamp_row, warp_lanes>> met;  ///< Each lane's clock, after a partial warp barrier.
    lane_mask has_own = 0;                                   ///< Lanes with a live thread_order.
    lane_mask fenced = 0;
    std::unique_ptr<std::array<thread_order, warp_lanes>> threads;
  };

  static std::uint64_t key_of(const agent& by, unsigned warp) noexcept { return (std::uint64_t{by.id} * 64) + warp; }

  static bool holds(const clock& known, const agent& by, unsigned thread, stamp moment) noexcept {
    return !known.is_empty() && (moment < known.at(key_of(by, thread / warp_lanes), thread % warp_lanes) ||
                                 moment < known.at(key_of(by, whole_block), 0));
  }

  static std::size_t level_of(scope reach) noexcept { return static_cast<std::size_t>(std::min(reach, scope::device)); }

  static thread_order& own(warp_order& warp, unsigned lane);

  [[nodiscard]] const thread_clocks& view_of(const warp_order& warp, unsigned lane) const noexcept {
    const thread_clocks* const view = (warp.has_own & only(lane)) != 0 ? (*warp.threads)[lane].view.get() : nullptr;
    return view != nullptr ? *view : common_;
  }

  [[nodiscard]] lane_mask lanes_like_first(const warp_order& warp, lane_mask lanes) const noexcept;

  template <class Visit>
  void for_each_clocks(const warp_order& warp, lane_mask lanes, Visit visit) const {
    for (; lanes != 0; lanes &= ~lanes_like_first(warp, lanes)) visit(view_of(warp, first_lane(lanes)));
  }

  /// Returns whether any has changed.
  template <class Change>
  bool change_clocks(warp_order& warp, lane_mask lanes, bool one_by_one, Change change) {
    bool has_changed = false;
    for (lane_mask alike = 0; (lanes &= ~alike) != 0;) {
      alike = one_by_one ? only(first_lane(lanes)) : lanes_like_first(warp, lanes);
      thread_clocks view = view_of(warp, first_lane(alike));
      change(view, alike);
      if (view == view_of(warp, first_lane(alike))) continue;
      const auto shared = std::make_shared<const thread_clocks>(std::move(view));
      for (const unsigned lane : lanes_in(alike)) own(warp, lane).view = shared;
      has_changed = true;
    }
    return has_changed;
  }

  /// The lanes' joined clock for their own warp, with their own entries at `moment`.
  static stamp_row row_with(const warp_order& warp, lane_mask lanes, stamp moment) noexcept;
  [[nodiscard]] clock past_of(const thread_clocks& view, unsigned index, lane_mask lanes, stamp moment) const;

  /// What the lanes' fences, and fences before their barriers, have released. `last` caches the previous level's.
  const clock& released_by(unsigned index, lane_mask lanes, std::size_t level, fenced_past& last) const;
  void join_clocks(thread_clocks& into, unsigned index, lane_mask lanes) const;

  timeline& time_;
  std::array<release_table, levels - 1> own_tables_;
  std::array<release_table*, levels> tables_;
  agent threads_, copies_;
  stamp now_ = 0, copies_now_ = 0, barrier_at_ = 0;
  thread_clocks common_;
  std::vector<warp_order> warps_;
};

}  // namespace curail::tools::check
