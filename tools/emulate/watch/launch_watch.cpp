// One block's observer, which hands each event to the checks that were asked for.
#include "emulate/watch/launch_watch.hpp"

#include <cstring>
#include <deque>
#include <unordered_map>

#include "check/race_report.hpp"
#include "emulate/watch/algorithms.hpp"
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

void perform(warp& running, const observed_access& made) {
  if (made.site.plain.run != nullptr) made.site.plain.run(made.site.plain, running, made.lanes);
}

class block_watch final : public observer {
 public:
  block_watch(launch_watch& whole, block& home)
      : whole_(whole),
        plan_(whole.plan),
        home_(home),
        launch_(home.warps[0].host->running),
        skipped_(home.warps.size()) {
    if (plan_.past != nullptr) races_ = std::make_unique<check::race_detector>(*plan_.past);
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
    for (const check::race& each : races_ ? std::span(races_->races) : std::span<check::race>()) {
      if (!is_algorithms_intent(each, launch_.code, has_polled_)) whole_.races.push_back(each);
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
    races_->begin_block(*plan_.activity, number,
                        home_.cluster.size() > 1 ? of(home_.cluster[0]).races_.get() : nullptr);
    named_ = {};
    groups_.clear();
  }

  void end_block() override {
    if (plan_.trace != nullptr) plan_.trace->end_phase(home_, true);
    if (!std::exchange(is_used_by_others_, false) || home_.live_warps != 0) return;
    races_->order.barrier();
    for (check::watched_memory& each : shared_) races_->release_shared(each);
  }

  void access(warp& running, const observed_access& made) override {
    const bool is_local = made.where.first == window::local;
    if (is_local && plan_.finds_unwritten) {
      follow_writes(running, made, [&](unsigned lane) { return stacks_[running.index].of(lane, made.where.bytes); });
    }
    check::watched_memory* const memory = made.where.watched;
    if (memory == nullptr) {
      perform(running, made);
      return;
    }
    if (plan_.profiles && made.site.is_profiled) count(running, made);
    if (plan_.annotated != nullptr) check_annotations(running, made);
    if (plan_.trace != nullptr) plan_.trace->begin_access(running, made);
    if (memory->written != nullptr) follow_writes(running, made, [=](unsigned /*lane*/) { return memory->written; });
    races_&& made.site.may_race ? judge(running, made) : perform(running, made);
    if (plan_.trace != nullptr) plan_.trace->end_access();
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
    if (races_) races_->fence(running.index, lanes, reach);
  }

  void proxy_fence(warp& running, lane_mask lanes) override {
    if (races_) races_->proxy_fence(running.index, lanes);
  }

  void await_producer(warp& running, lane_mask lanes) override {
    if (races_ && plan_.activity->producer != 0) races_->order.await_producer(running.index, lanes);
  }

  void warp_barrier(warp& running, lane_mask lanes) override {
    if (races_) races_->order.warp_barrier(running.index, (running.alive & ~lanes) == 0 ? all_lanes : lanes);
  }

  void part_at_barrier(warp& running, const path& first) override {
    if (races_) skipped_.part_at_barrier(running, first);
  }

  void arrive(warp& running, u32 barrier, bool is_for_all) override {
    if (!races_) return;
    skipped_.arrive(running);
    if (!is_for_all) named_.arrive(races_->order, running, barrier);
  }

  void complete(u32 barrier, bool has_all) override {
    if (races_) named_.complete(races_->order, home_, barrier, has_all);
    if (plan_.trace != nullptr) plan_.trace->end_phase(home_, false);
  }

  void cluster_barrier() override {
    check::clock all;
    for (const block& member : home_.cluster) {
      if (races_) all.join(of(member).races_->order.release_all());
      if (plan_.trace != nullptr) plan_.trace->end_phase(member, false);
    }
    for (const block& member : home_.cluster) {
      if (races_ && member.live_warps != 0) of(member).races_->order.acquire_all(all);
    }
  }

  void mbarrier(warp& running, lane_mask lanes, const void* barrier, signal what) override {
    if (races_) of(home_.cluster[0]).mbarriers_.tell(races_->order, running.index, lanes, barrier, what);
  }

  void commit_copies(warp& running, lane_mask lanes, group_kind kind) override {
    if (races_) groups_[{running.index, kind}].commit(races_->order, running.index, lanes);
  }

  void await_copies(warp& running, lane_mask lanes, group_kind kind, u64 left) override {
    if (races_) groups_[{running.index, kind}].await(races_->order, running.index, lanes, left);
  }

 private:
  static block_watch& of(const block& member) noexcept { return static_cast<block_watch&>(*member.watcher); }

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

  check::place_id id_of(const place& where) {
    auto& [known, id] = places_[reinterpret_cast<std::uintptr_t>(&where) / sizeof where % places_.size()];
    if (std::exchange(known, &where) != &where) id = plan_.past->id_of({nullptr, source_of(where)});
    return id;
  }

  void judge(warp& running, const observed_access& made) {
    const access_site& site = made.site;
    check::warp_access told{.traits = site.traits,
                            .place = id_of(place_of(made.step, *running.current)),
                            .warp = running.index,
                            .lanes = made.lanes,
                            .memory = made.where.watched,
                            .bytes = site.bytes,
                            .offsets = made.offsets.data()};
    if (made.where.watched->label.is_shared) {
      const u32 owner = static_cast<u32>(made.where.first) >> rank_shift;
      if (owner != home_.rank) of(home_.cluster[owner]).is_used_by_others_ = true;
    }
    has_polled_ = has_polled_ || site.traits.polls;
    std::unique_lock lock(plan_.past->strong_accesses, std::defer_lock);
    if (races_->needs_lock(told)) lock.lock();
    if (site.traits.writes && !site.traits.reads && site.plain.run != nullptr) {
      told.values = stored_values(running, made);
    } else {
      perform(running, made);
    }
    if (site.traits.compares) note_swaps(running, made, told);
    races_->access(told);
  }

  /// A store's values, packed by lane.
  const unsigned char* stored_values(const warp& running, const observed_access& made) noexcept {
    const instruction& store = made.site.plain;
    const std::size_t element = made.site.bytes / store.count, held = std::max<std::size_t>(element, 4);
    if (store.count == 1 && element == held) return &running.at<unsigned char>(store.operands[1]);
    for (const unsigned lane : lanes_in(made.lanes)) {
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

  launch_watch& whole_;
  const watch_plan plan_;
  block& home_;
  const launch& launch_;

  std::deque<check::watched_memory> shared_;
  std::vector<u8> shared_flags_;
  std::vector<stack_flags> stacks_;  ///< By warp.
  std::unordered_map<const place*, line_counts> lines_;

  std::unique_ptr<check::race_detector> races_;
  bool has_polled_ = false;
  bool is_used_by_others_ = false;  ///< Another block of the cluster has accessed its shared memory.
  named_barriers named_;
  mbarriers mbarriers_;
  std::map<std::pair<u32, group_kind>, copy_groups> groups_;  ///< By warp.
  skipped_barriers skipped_;
  std::array<std::pair<const place*, check::place_id>, 256> places_{};
  std::array<unsigned char, std::size_t{warp_lanes} * 16> values_{};
  std::array<u64, warp_lanes> replaced_{};
};

}  // namespace

std::unique_ptr<observer> launch_watch::observe(block& watched) {
  return std::make_unique<block_watch>(*this, watched);
}

}  // namespace curail::tools::emulate
