#include "check/ordering.hpp"

namespace curail::tools::check {

void block_order::begin(activity& launch, std::uint32_t block, block_order* leader) {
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

relation block_order::relation_to(entry earlier, const agent& by, unsigned thread) const {
  const warp_order& warp = warps_[thread / warp_lanes];
  const unsigned lane = thread % warp_lanes, other = earlier.thread();
  if (by.id == threads_.id) {
    const stamp met = warp.met != nullptr ? (*warp.met)[lane][other % warp_lanes] : 0;
    if (other == thread || earlier.moment() < barrier_at_ ||
        (other / warp_lanes == thread / warp_lanes && earlier.moment() < std::max(met, warp.all_met_at))) {
      return relation::certain;
    }
  } else if (threads_.part_of->overlaps(*by.part_of)) {
    return view_of(warp, lane).known.at(producer_key, 0) != 0 ? relation::acquired : relation::none;
  } else if (by.part_of != threads_.part_of && threads_.part_of->follows(*by.part_of)) {
    return relation::certain;
  }
  const thread_clocks& view = view_of(warp, lane);
  const auto covers = [&](const clock& known) { return holds(known, by, other, earlier.moment()); };
  if (covers(view.known)) return relation::acquired;
  return std::any_of(view.pending.begin(), view.pending.end(), covers) ? relation::seen : relation::none;
}

void block_order::barrier() {
  tick();
  barrier_at_ = now_;
  for (unsigned index = 0; index < warps_.size(); ++index) {
    warp_order& warp = warps_[index];
    if (warp.has_own != 0) join_clocks(common_, index, warp.has_own);
    warp.has_own = 0;
    warp.met.reset();
  }
}

void block_order::warp_barrier(unsigned index, lane_mask lanes) {
  tick();
  warp_order& warp = warps_[index];
  if (lanes == all_lanes) {
    warp.all_met_at = now_;
    warp.met.reset();
  } else {
    if (warp.met == nullptr) warp.met = std::make_unique<std::array<stamp_row, warp_lanes>>();
    const stamp_row row = row_with(warp, lanes, now_);
    for (const unsigned lane : lanes_in(lanes)) (*warp.met)[lane] = row;
  }
  if ((warp.has_own & lanes) == 0) return;
  thread_clocks pooled = common_;
  join_clocks(pooled, index, warp.has_own & lanes);
  const auto shared = std::make_shared<const thread_clocks>(std::move(pooled));
  for (const unsigned lane : lanes_in(lanes)) own(warp, lane).view = shared;
}

void block_order::fence(unsigned index, lane_mask lanes, scope reach) {
  tick();
  warp_order& warp = warps_[index];
  const std::size_t widest = level_of(reach);
  change_clocks(warp, lanes, warp.met != nullptr, [&](thread_clocks& view, lane_mask alike) {
    for (std::size_t level = 0; level <= widest; ++level) view.known.join(std::exchange(view.pending[level], {}));
    clock past = past_of(view, index, alike, 0);
    for (std::size_t level = widest + 1; level < levels; ++level) past.join(view.pending[level]);
    for (std::size_t level = 0; level <= widest; ++level) view.released[level] = past;
  });
  for (const unsigned lane : lanes_in(lanes)) std::fill_n(own(warp, lane).fenced_at.begin(), widest + 1, now_);
  warp.fenced |= lanes;
}

void block_order::publish(unsigned index, lane_mask lanes, const void* word, const access_traits& how, bool is_shared) {
  const clock everything = how.releases ? release(index, lanes) : clock();
  fenced_past last;
  for (std::size_t level = 0; level < (is_shared ? levels - 1 : levels); ++level) {
    if (tables_[level] == nullptr) continue;
    const clock& given =
        how.releases && level <= level_of(how.reach) ? everything : released_by(index, lanes, level, last);
    if (given.is_empty()) continue;
    release_table::word& kept = tables_[level]->words[word];
    kept.released.join(given, level == levels - 1 ? version{&kept, ++kept.versions} : version{});
  }
}

bool block_order::observe(unsigned index, lane_mask lanes, const void* word, const access_traits& how, bool is_shared) {
  std::array<clock, levels> found;
  for (std::size_t level = 0; level < (is_shared ? levels - 1 : levels); ++level) {
    if (tables_[level] == nullptr || tables_[level]->words.empty()) continue;
    const auto kept = tables_[level]->words.find(word);
    if (kept != tables_[level]->words.end()) found[level] = kept->second.released;
  }
  if (found == std::array<clock, levels>{}) return false;
  return change_clocks(warps_[index], lanes, false, [&](thread_clocks& view, lane_mask /*alike*/) {
    for (std::size_t level = 0; level < levels; ++level) {
      if (found[level].is_empty() || found[level] == view.known) continue;
      clock after = view.known;
      after.join(found[level]);
      if (how.acquires && level <= level_of(how.reach)) view.known = after;
      if (after != view.known) view.pending[level].join(found[level]);
    }
  });
}

clock block_order::release(unsigned index, lane_mask lanes) {
  tick();
  thread_clocks pooled = common_;
  for_each_clocks(warps_[index], lanes, [&](const thread_clocks& view) { pooled.known.join(view.known); });
  return past_of(pooled, index, lanes, now_);
}

clock block_order::release_all() {
  barrier();
  clock all = past_of(common_, 0, 0, 0);
  for (const clock& each : common_.pending) all.join(each);
  return all;
}

clock block_order::copies_so_far(unsigned index, lane_mask lanes) {
  copies_now_ = time_.after(now_for_copies(), copies_);
  return {key_of(copies_, index), row_of(copies_now_, lanes)};
}

block_order::thread_order& block_order::own(warp_order& warp, unsigned lane) {
  if (warp.threads == nullptr) warp.threads = std::make_unique<std::array<thread_order, warp_lanes>>();
  if ((warp.has_own & only(lane)) == 0) (*warp.threads)[lane] = {};
  warp.has_own |= only(lane);
  return (*warp.threads)[lane];
}

lane_mask block_order::lanes_like_first(const warp_order& warp, lane_mask lanes) const noexcept {
  if ((warp.has_own & lanes) == 0) return lanes;
  const thread_clocks* const first = &view_of(warp, first_lane(lanes));
  lane_mask alike = 0;
  for (const unsigned lane : lanes_in(lanes)) alike |= &view_of(warp, lane) == first ? only(lane) : 0;
  return alike;
}

stamp_row block_order::row_with(const warp_order& warp, lane_mask lanes, stamp moment) noexcept {
  stamp_row row = row_of(moment, lanes);
  raise(row, row_of(warp.all_met_at));
  for (const unsigned lane : lanes_in(warp.met != nullptr ? lanes : 0)) raise(row, (*warp.met)[lane]);
  return row;
}

clock block_order::past_of(const thread_clocks& view, unsigned index, lane_mask lanes, stamp moment) const {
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

const clock& block_order::released_by(unsigned index, lane_mask lanes, std::size_t level, fenced_past& last) const {
  const warp_order& warp = warps_[index];
  clock others;
  for_each_clocks(warp, lanes, [&](const thread_clocks& view) { others.join(view.released[level]); });
  stamp_row own{};
  for (const unsigned lane : lanes_in(lanes & warp.has_own)) own[lane] = (*warp.threads)[lane].fenced_at[level];
  if (others == last.others && own == last.own) return last.both;
  last = {others, own, others};
  if (own != stamp_row{}) last.both.join({key_of(threads_, index), own});
  return last.both;
}

void block_order::join_clocks(thread_clocks& into, unsigned index, lane_mask lanes) const {
  fenced_past last;
  for (std::size_t level = 0; lanes != 0 && level < levels; ++level) {
    if (tables_[level] != nullptr) into.released[level].join(released_by(index, lanes, level, last));
  }
  for_each_clocks(warps_[index], lanes, [&](const thread_clocks& view) {
    into.known.join(view.known);
    for (std::size_t level = 0; level < levels; ++level) into.pending[level].join(view.pending[level]);
  });
}

}  // namespace curail::tools::check
