#include "emulate/execute/lockstep.hpp"

#include "emulate/execute/calls.hpp"
#include "emulate/execute/cluster.hpp"
#include "emulate/execute/reports.hpp"

namespace curail::tools::emulate {

lockstep::lockstep(block& home)
    : sample_indices_(sample_threads(home.warps[0].host->running.block)),
      home_(home),
      entry_(home.warps[0].host->running.code.functions.front()),
      plan_(*entry_.in_lockstep),
      frames_(make_frames(*home.warps[0].host, entry_, home.warps.size() + 1)),
      samples_(home.warps[0]),
      forms_(plan_.values.size()) {
  samples_.banks[bank::thread_index] = reinterpret_cast<std::byte*>(&sample_indices_);
  samples_.enter(*frames_.back());
  for (frame* const each : frames_) each->is_reserved = true;
  const launch& running = samples_.host->running;
  for (unsigned axis = 0; axis < 3; ++axis)
    forms_[fixed_value::thread_index + axis] = running.block[axis] > 1 ? is_affine : 0;
  for (const warp& each : home.warps) {
    whole_.warps |= lane_bit[each.index];
    whole_.lanes[each.index] = running.lanes_of(each.index);
  }
}

[[gnu::flatten]] bool lockstep::run() {
  // Only the scheduler of warps notices a time limit, or a spin on a plain load.
  constexpr u32 most_steps = 1 << 20;
  begin();
  const block_step* const steps = plan_.steps.data();
  for (u32 taken = 0; now_.warps != 0; ++taken) {
    if (taken != most_steps && take(steps[now_.at])) continue;
    hand_over();
    return false;
  }
  home_.live_warps = 0;
  for (warp& each : home_.warps) each.alive = 0;
  return true;
}

void lockstep::begin() {
  for (warp& each : home_.warps) {
    if (!has_frames_) open_frame(each, *frames_[each.index], {nullptr, nullptr, each.alive});
    each.polled = 0;
  }
  has_frames_ = entry_.stack_bytes == 0;  // A stack is renewed for each block.
  knows_box_ = is_box_ = true;
  has_polled_ = false;
  box_ = thread_box{{}, samples_.host->running.block};
  now_ = whole_;
  go_to(0);
  std::fill(forms_.begin() + fixed_value::end, forms_.end(), is_varying | is_unwritten);
}

bool lockstep::take(const block_step& step) {
  const bool is_guarded = step.guard != fixed_value::uniform, is_for_all = !is_guarded || is_uniform(step.guard);
  bool is_done = is_guarded && is_for_all && samples_.predicate(step.guard_slot) == step.guard_flip;
  switch (is_done && step.kind != step_kind::jump ? step_kind::by_warps : step.kind) {
    case step_kind::hand_over: return false;
    case step_kind::jump: return jump(step);
    case step_kind::exit: exit(step); return true;
    case step_kind::barrier:
      if (!parked_.empty()) return false;
      pass_barrier();
      is_done = true;
      break;
    case step_kind::collective:
      for (const unsigned index : lanes_in(now_.warps)) {
        if (now_.lanes[index] != home_.warps[index].alive) return false;
      }
      break;
    case step_kind::by_warps: break;
    case step_kind::pure:
    case step_kind::linear:
    case step_kind::comparison: is_done = is_for_all && compute_once(step); break;
    case step_kind::access: is_done = is_for_all && access_range(step); break;
  }
  if (is_done) {
    run_queued();
    go_to(now_.at + step.length);
  } else {
    queue_for_warps(step);
  }
  return true;
}

bool lockstep::jump(const block_step& step) {
  run_queued();
  const u32 last = now_.at + step.length - 1, target = last + static_cast<u32>(entry_.code[last].immediate);
  if (target <= last && has_polled_) return false;
  if (is_uniform(step.guard)) {
    go_to(samples_.predicate(step.guard_slot) != step.guard_flip ? target : last + 1);
  } else if (now_.split(home_.warps, step.guard_slot, step.guard_flip, taken_); now_.warps == 0) {
    now_ = taken_;
    go_to(target);
  } else {
    go_to(last + 1);
    taken_.at = target;
    if (taken_.warps != 0) park(taken_), knows_box_ = false;
  }
  if (!parked_.empty()) take_next_team();
  return true;
}

void lockstep::exit(const block_step& step) {
  run_queued();
  if (is_uniform(step.guard) && parked_.empty()) {
    now_.warps = 0;
    return;
  }
  spread(step.guard);
  now_.split(home_.warps, step.guard_slot, step.guard_flip, taken_);
  for (const unsigned index : lanes_in(taken_.warps)) home_.warps[index].alive &= ~taken_.lanes[index];
  knows_box_ = knows_box_ && taken_.warps == 0;
  go_to(now_.at + step.length);
  if (!parked_.empty()) take_next_team();
}

void lockstep::pass_barrier() {
  run_queued();
  if (home_.watcher != nullptr) home_.watcher->complete(0, true);
}

void lockstep::park(const team& threads) {
  const auto twin = std::ranges::find(parked_, threads.at, &team::at);
  twin != parked_.end() ? twin->join(threads) : parked_.push_back(threads);
}

/// The lowest rank runs first, so that teams reconverge.
void lockstep::take_next_team() {
  const auto rank = [&](const team& each) { return entry_.code[each.at].rank; };
  const auto first = std::ranges::min_element(parked_, {}, rank);
  if (now_.warps != 0 && rank(now_) < rank(*first)) return;
  if (now_.warps != 0 && now_.at == first->at) {
    now_.join(*first);
    parked_.erase(first);
  } else {
    const team waiting = std::exchange(now_, *first);
    parked_.erase(first);
    if (waiting.warps != 0) park(waiting);
  }
  knows_box_ = false;
  go_to(now_.at);
}

bool lockstep::may_overwrite(const block_step& step) const noexcept {
  return (is_uniform(step.guard) && (step.writes_temporaries || parked_.empty())) ||
         std::ranges::all_of(step.results, [&](value_id id) { return (forms_[id] & is_unwritten) != 0; });
}

bool lockstep::stays_affine(const block_step& step) const {
  if (step.kind == step_kind::pure) return false;
  unsigned affine_inputs = 0;
  for (unsigned index = 0; index < step.inputs.size(); ++index) {
    const value_id id = step.inputs[index];
    if (is_uniform(id)) continue;
    affine_inputs |= 1U << index;
    if (index < 2 && step.keeps_from_wrapping != nullptr && !step.keeps_from_wrapping(samples_, plan_.values[id].where))
      return false;
  }
  return (affine_inputs & step.uniform_inputs) == 0 && (!step.is_product || (affine_inputs & 3) != 3);
}

bool lockstep::compute_once(const block_step& step) {
  unsigned seen = 0;
  for (const value_id id : step.inputs) seen |= forms_[id];
  if ((seen & is_varying) != 0 || ((seen & is_affine) != 0 && !stays_affine(step)) || !may_overwrite(step))
    return false;
  if (step.kind == step_kind::comparison)
    spread(step.guard);  // It may be the result, and the warps may have to run it again.
  const lane_mask lanes = step.kind == step_kind::pure ? 1 : all_lanes;
  for (const instruction& each : std::span(entry_.code).subspan(now_.at, step.length)) each.run(each, samples_, lanes);
  form made = static_cast<form>(seen & is_affine);
  if (step.kind == step_kind::comparison) {
    const lane_mask answers = samples_.predicate(plan_.values[step.results[0]].where);
    if (answers != 0 && answers != all_lanes) return false;
    made = 0;
  }
  for (const value_id id : step.results) {
    if (step.kind == step_kind::pure) plan_.values[id].broadcast(samples_, plan_.values[id].where);
    forms_[id] = made | lacks_rows;
  }
  return true;
}

bool lockstep::access_range(const block_step& step) {
  if ((forms_[step.inputs[0]] & is_varying) != 0) return false;
  if (!std::exchange(knows_box_, true)) is_box_ = now_.find_box(*samples_.host, box_);
  if (!is_box_) return false;
  const range_site& site = *step.range;
  const range_access* const made = ranges_.find(site, samples_, box_);
  if (made == nullptr) return false;
  run_queued();
  const bool overwrites = may_overwrite(step),
             is_shared_result = !site.writes && overwrites && is_uniform(step.inputs[0]);
  for (const value_id id : site.writes ? std::span(step.inputs).subspan(1)
                                       : std::span(step.results).first(overwrites ? 0 : step.results.size()))
    spread(id);
  if (site.observed != nullptr && !home_.watcher->access_range(entry_.code[now_.at], *site.observed, *made))
    return false;
  site.move(site.plain, samples_, *made, is_shared_result);
  for (const value_id id : step.results) forms_[id] = is_shared_result ? lacks_rows : is_varying;
  return true;
}

void lockstep::spread(value_id id) {
  if ((forms_[id] & lacks_rows) == 0) return;
  forms_[id] &= is_affine;
  plan_.values[id].spread(samples_, plan_.values[id].where);
}

void lockstep::queue_for_warps(const block_step& step) {
  spread(step.guard);
  for (const value_id id : step.inputs) spread(id);
  const bool overwrites = may_overwrite(step);
  for (const value_id id : step.results) {
    if (!overwrites) spread(id);
    forms_[id] = is_varying;
  }
  now_.at += step.length;
}

void lockstep::run_queued() {
  if (queued_from_ != now_.at) run_warps();
}

/// Each runs all that is queued in turn, while its registers are in the cache.
[[gnu::noinline]] void lockstep::run_warps() {
  const instruction *const first = &entry_.code[std::exchange(queued_from_, now_.at)], *const end =
                                                                                           &entry_.code[now_.at];
  for (const unsigned index : lanes_in(now_.warps)) {
    warp& running = home_.warps[index];
    const lane_mask lanes = now_.lanes[index];
    const instruction* step = first;
    try {
      for (; step != end; ++step) {
        const lane_mask chosen = lanes & running.guard_of(*step);
        if (chosen != 0)
          step->kind == flow::next ? step->run(*step, running, chosen)
                                   : run_collective(running, {step, running.current, chosen});
      }
    } catch (const fault& what) {
      throw located(what, running, {step, running.current, lanes});
    }
    has_polled_ = has_polled_ || running.polled != 0;
  }
}

[[gnu::noinline]] void lockstep::hand_over() {
  run_queued();
  for (value_id id = 0; id < forms_.size(); ++id) spread(id);
  park(now_);
  for (const team& each : parked_) {
    for (const unsigned index : lanes_in(each.warps))
      home_.warps[index].paths.push_back({&entry_.code[each.at], home_.warps[index].current, each.lanes[index]});
  }
  parked_.clear();
  home_.live_warps =
      static_cast<u32>(std::ranges::count_if(home_.warps, [](const warp& each) { return each.alive != 0; }));
  has_frames_ = false;
}

}  // namespace curail::tools::emulate
