// One block's observer, which hands each event to the checks that were asked for.
#include "emulate/watch/launch_watch.hpp"

#include <cstring>
#include <deque>
#include <unordered_map>

#include "check/race_report.hpp"
#include "emulate/watch/algorithms.hpp"
#include "emulate/watch/block_races.hpp"
#include "emulate/watch/skipped_barriers.hpp"
#include "emulate/watch/synchronisation.hpp"
#include "emulate/watch/traffic.hpp"
#include "emulate/watch/unwritten.hpp"

namespace curail::tools::emulate {
namespace {

const char* action_of(const access_site& site) noexcept {
  if (site.traits.writes) return site.traits.reads ? "atomically updated it" : "wrote it";
  return "read it";
}

class block_watch final : public observer {
 public:
  block_watch(launch_watch& whole, block& home)
      : whole_(whole),
        plan_(whole.plan),
        home_(home),
        launch_(home.warps[0].host->running),
        skipped_(home.warps.size()) {
    if (plan_.past != nullptr) races_ = std::make_unique<block_races>(*plan_.past, home);
    if (plan_.finds_unwritten || plan_.trace != nullptr) shared_flags_.resize(home.shared.size(), 1);
    if (plan_.finds_unwritten) stacks_.resize(home.warps.size());
    for (const shared_variable& each : launch_.shared_variables()) {
      const u64 first = home.shared_region(each.address).first;
      check::watched_memory& made = shared_.emplace_back(check::memory_label{each.name, first, each.bytes, true},
                                                         home.shared.data() + each.offset);
      if (!shared_flags_.empty() && each.offset + each.bytes > reserved_shared_bytes)
        made.written = shared_flags_.data() + each.offset;
      for (region& slot : home.shared_slots) {
        if (slot.first == first) slot.watched = &made;
      }
    }
  }

  ~block_watch() override {
    const std::lock_guard lock(whole_.mutex);
    for (const check::race& each : races_ ? std::span(races_->detector.races) : std::span<check::race>()) {
      if (!is_algorithms_intent(each, launch_.code, races_->has_polled)) whole_.races.push_back(each);
    }
    for (const auto& [where, counts] : lines_) whole_.lines[where] += counts;
  }

  block_watch(const block_watch&) = delete;
  block_watch& operator=(const block_watch&) = delete;

  void begin_block() override {
    if (!shared_flags_.empty()) std::fill(shared_flags_.begin() + reserved_shared_bytes, shared_flags_.end(), 0);
    if (plan_.trace != nullptr) plan_.trace->begin_block(home_);
    if (!races_) return;
    for (check::watched_memory& each : shared_) ++each.lives;
    const u32 number = (((home_.index[2] * launch_.grid[1]) + home_.index[1]) * launch_.grid[0]) + home_.index[0];
    races_->forget_held();
    races_->detector.begin_block(*plan_.activity, number,
                                 home_.cluster.size() > 1 ? &of(home_.cluster[0]).races_->detector : nullptr);
    named_.clear();
    groups_.clear();
  }

  void end_block() override {
    if (plan_.trace != nullptr) plan_.trace->end_phase(home_, true);
    if (!std::exchange(is_used_by_others_, false) || home_.live_warps != 0) return;
    races_->catch_up().order.barrier();
    for (check::watched_memory& each : shared_) races_->detector.release_shared(each);
  }

  void access(warp& running, const observed_access& made) override {
    const bool is_local = made.where.first == window::local;
    if (is_local && plan_.finds_unwritten) {
      follow_writes(running, made, [&](unsigned lane) { return stacks_[running.index].of(lane, made.where.bytes); });
    }
    check::watched_memory* const memory = made.where.watched;
    if (memory == nullptr) {
      made.perform(running);
      return;
    }
    if (plan_.profiles && made.site.is_profiled) count(running, made);
    if (plan_.annotated != nullptr) check_annotations(running, made);
    if (plan_.trace != nullptr) plan_.trace->begin_access(running, made);
    if (memory->written != nullptr && !follow_plainly(made, memory->written))
      follow_writes(running, made, [=](unsigned /*lane*/) { return memory->written; });
    if (races_ && memory->label.is_shared) {
      const u32 owner = static_cast<u32>(made.where.first) >> rank_shift;
      if (owner != home_.rank) of(home_.cluster[owner]).is_used_by_others_ = true;
    }
    may_race(made.site, *memory) ? races_->judge(running, made) : made.perform(running);
    if (plan_.trace != nullptr) plan_.trace->end_access();
  }

  bool access_range(const instruction& step, const access_site& site, const range_access& made) override {
    const check::watched_memory* const memory = made.where.watched;
    if (memory == nullptr) return true;
    if (memory->written != nullptr && !memory->label.is_shared) made.prefetch_next(memory->written, site.bytes);
    if (memory->written != nullptr && !follow_plainly(site, made, launch_.block, memory->written)) return false;
    return !may_race(site, *memory) || races_->take_range(step, site, made);
  }

  void renew_stack(warp& running, lane_mask lanes, parameter bytes, bool is_written) override {
    if (plan_.finds_unwritten) stacks_[running.index].renew(lanes, bytes, is_written);
  }

  void branch(warp& running, const instruction& step, bool diverges) override {
    if (!plan_.profiles) return;
    line_counts& counts = lines_[&place_of(step, *running.current)];
    ++counts.branches;
    if (diverges) ++counts.divergent_branches;
  }

  void fence(warp& running, lane_mask lanes, check::scope reach) override {
    if (races_) races_->catch_up().fence(running.index, lanes, reach);
  }

  void proxy_fence(warp& running, lane_mask lanes) override {
    if (races_) races_->catch_up().proxy_fence(running.index, lanes);
  }

  void await_producer(warp& running, lane_mask lanes) override {
    if (races_ && plan_.activity->producer != 0) races_->catch_up().order.await_producer(running.index, lanes);
  }

  void warp_barrier(warp& running, lane_mask lanes) override {
    if (races_) races_->catch_up().order.warp_barrier(running.index, (running.alive & ~lanes) == 0 ? all_lanes : lanes);
  }

  void part_at_barrier(warp& running, const path& first) override {
    if (races_) skipped_.part_at_barrier(running, first);
  }

  void arrive(warp& running, u32 barrier, bool is_for_all) override {
    if (!races_) return;
    skipped_.arrive(running);
    if (!is_for_all) named_.arrive(races_->catch_up().order, running, barrier);
  }

  void complete(u32 barrier, bool has_all) override {
    if (races_ && has_all) races_->forget_held();
    if (races_) named_.complete(races_->catch_up().order, home_, barrier, has_all);
    if (plan_.trace != nullptr) plan_.trace->end_phase(home_, false);
  }

  void cluster_barrier() override {
    check::clock all;
    for (const block& member : home_.cluster) {
      if (races_) all.join(of(member).races_->catch_up().order.release_all());
      if (plan_.trace != nullptr) plan_.trace->end_phase(member, false);
    }
    for (const block& member : home_.cluster) {
      if (races_ && member.live_warps != 0) of(member).races_->catch_up().order.acquire_all(all);
    }
  }

  void mbarrier(warp& running, lane_mask lanes, const void* barrier, signal what) override {
    if (races_) of(home_.cluster[0]).mbarriers_.tell(races_->catch_up().order, running.index, lanes, barrier, what);
  }

  void commit_copies(warp& running, lane_mask lanes, group_kind kind) override {
    if (races_) groups_[{running.index, kind}].commit(races_->catch_up().order, running.index, lanes);
  }

  void await_copies(warp& running, lane_mask lanes, group_kind kind, u64 left) override {
    if (races_) groups_[{running.index, kind}].await(races_->catch_up().order, running.index, lanes, left);
  }

 private:
  static block_watch& of(const block& member) noexcept { return static_cast<block_watch&>(*member.watcher); }

  [[nodiscard]] bool may_race(const access_site& site, const check::watched_memory& memory) const noexcept {
    return races_ && site.may_race &&
           (site.traits.writes || site.traits.kind != check::strength::plain || !whole_.unraced.holds(memory));
  }

  void count(const warp& running, const observed_access& made) {
    line_counts& counts = lines_[&place_of(made.step, *running.current)];
    made.where.watched->label.is_shared ? counts.shared += wavefronts_of(made) : counts.global += sectors_of(made);
  }

  void check_annotations(warp& running, const observed_access& made) const {
    const std::shared_lock lock(plan_.annotated->mutex);
    for (const unsigned lane : lanes_in(made.lanes)) {
      const char* const objection = plan_.annotated->objection_to(made.where.first + made.offsets[lane], made.site);
      if (objection == nullptr) continue;
      note_finding(finding_kind::invalid_access, running, lane_bit[lane], place_of(made.step, *running.current),
                   action_of(made.site), [&](finding& found) {
                     found.message =
                         "an invalid access: " + check::part_of(made.where.watched->label, made.offsets[lane]) +
                         " is " + objection;
                     check::name_memory(found, made.where.watched->label);
                   });
    }
  }

  template <class FlagsOf>
  void follow_writes(warp& running, const observed_access& made, FlagsOf flags_of) {
    lane_mask blind = 0;
    for (const unsigned lane : lanes_in(made.lanes)) {
      u8* const flags = flags_of(lane);
      if (made.site.traits.reads && needs_unwritten(made.site, flags, made.offsets[lane])) blind |= lane_bit[lane];
      if (made.site.traits.writes) std::memset(flags + made.offsets[lane], 1, made.site.bytes);
    }
    const check::watched_memory* const memory = made.where.watched;
    if (blind == 0 || !plan_.finds_unwritten) return;
    if ((memory == nullptr || memory->label.is_shared) && is_in_algorithm(running, made.step)) return;
    note_finding(finding_kind::uninitialized, running, blind, place_of(made.step, *running.current),
                 action_of(made.site), [&](finding& found) {
                   const u64 offset = made.offsets[first_lane(blind)];
                   found.memory = "the thread's stack";
                   if (memory != nullptr) check::name_memory(found, memory->label);
                   found.message =
                       "a read of " +
                       (memory != nullptr ? check::part_of(memory->label, offset)
                                          : "local memory, byte " + std::to_string(offset) + " of " + found.memory) +
                       ", which nothing has written";
                 });
  }

  launch_watch& whole_;
  const watch_plan plan_;
  block& home_;
  const launch& launch_;

  std::deque<check::watched_memory> shared_;
  std::vector<u8> shared_flags_;
  std::vector<stack_flags> stacks_;  ///< By warp.
  std::unordered_map<const place*, line_counts> lines_;

  std::unique_ptr<block_races> races_;
  bool is_used_by_others_ = false;  ///< Another block of the cluster has accessed its shared memory.
  named_barriers named_;
  mbarriers mbarriers_;
  std::map<std::pair<u32, group_kind>, copy_groups> groups_;  ///< By warp.
  skipped_barriers skipped_;
};

}  // namespace

std::unique_ptr<observer> launch_watch::observe(block& watched) {
  return std::make_unique<block_watch>(*this, watched);
}

}  // namespace curail::tools::emulate
