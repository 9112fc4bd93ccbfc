// Orders tasks and runs them. A task runs when something waits for it, so a missing wait gives a wrong result.
#pragma once

#include <algorithm>
#include <curail/sim/model/conditionals.hpp>
#include <curail/sim/model/memory.hpp>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace curail::sim::detail {

inline bool is_done(const task_pointer& point) noexcept { return point == nullptr || point->done; }

inline bool is_settled(const task_pointer& point) noexcept {
  return point == nullptr || point->position <= point->chain->settled;
}

/// The host knows that the task, and all that it follows, has finished.
inline void settle(const task_pointer& point) {
  if (is_settled(point)) return;
  const auto raise = [](const std::shared_ptr<lane>& chain, std::uint64_t position) {
    chain->settled = (std::max)(chain->settled, position);
    machine().inspector->settled(*chain);
    if (const auto last = machine().unsettled.find(chain);
        last != machine().unsettled.end() && is_settled(last->second)) {
      machine().unsettled.erase(last);
    }
  };
  raise(point->chain, point->position);
  for (const auto& [chain, position] : *point->clock) raise(chain, position);
}

/// Whether `earlier` has finished by the time that anything after `later` starts.
inline bool precedes(const task_pointer& earlier, const task_pointer& later) {
  if (is_done(earlier) || is_done(later)) return is_done(earlier);
  if (earlier->chain == later->chain) return earlier->position <= later->position;
  const auto known = later->clock->find(earlier->chain);
  return known != later->clock->end() && earlier->position <= known->second;
}

/// Merges the clocks of the tasks that it follows, and continues a lane whose last task is among them.
inline void place_in_order(task& added) {
  for (const task_pointer& earlier : added.after) {
    if (added.chain == nullptr && earlier->position == earlier->chain->queued) added.chain = earlier->chain;
  }
  if (added.after.size() == 1 && added.chain != nullptr) {
    added.clock = added.after[0]->clock;
  } else {
    vector_clock merged;
    const auto learn = [&](const std::shared_ptr<lane>& chain, std::uint64_t position) {
      if (position > chain->settled) merged[chain] = (std::max)(merged[chain], position);
      if (added.chain == nullptr && position == chain->queued) added.chain = chain;
    };
    for (const task_pointer& earlier : added.after) {
      learn(earlier->chain, earlier->position);
      for (const auto& [chain, position] : *earlier->clock) learn(chain, position);
    }
    added.clock = std::make_shared<const vector_clock>(std::move(merged));
  }
  if (added.chain == nullptr) added.chain = std::make_shared<lane>();
  added.position = ++added.chain->queued;
}

inline task_pointer add_task(work what, int device, std::vector<task_pointer> after) {
  std::erase_if(after, is_settled);
  std::sort(after.begin(), after.end(),
            [](const task_pointer& left, const task_pointer& right) { return left->serial > right->serial; });
  auto added = std::make_shared<task>(task{std::move(what), device, ++machine().last_serial, 0, std::move(after)});
  added->time = std::chrono::steady_clock::now();
  place_in_order(*added);
  if (machine().follows_hazards) machine().inspector->queued(*added);
  return machine().unfinished[added->serial] = added;
}

inline void note_producer(task& added, const task_pointer& ahead) noexcept {
  if (ahead != nullptr && added.what.launch != nullptr && added.what.launch->is_dependent)
    added.producer = ahead->serial;
}

inline outcome run_transfer(const work& what) {
  if (!still_exists(what.written, what.bytes) || !still_exists(what.read, what.bytes)) {
    return {std::string("an earlier ") + what.caller.function + " used memory that had been freed when its turn came",
            status::illegal_address};
  }
  if (what.kind == work_kind::copy && machine().tracks_writes && is_blind_download(what)) {
    machine().inspector->read_unwritten(*allocation_holding(what.read.data), what);
  }
  what.kind == work_kind::copy ? move_rows(what.written, what.read, what.bytes) : set_rows(what);
  return {};
}

inline outcome run_kernel(const task& next) {
  machine_state& state = machine();
  const bool reaches_host =
      std::cmp_less(next.device, state.devices.size()) && capability_of(capability::pageable_access, next.device) != 0;
  const run_options options{state.seed,        next.grid_id,         reaches_host, &state.waiting_threads,
                            &state.is_exiting, next.inspection.get()};
  const unlocked_scope unlocked;
  return state.kernels->run(*next.what.launch, options);
}

// NOLINTBEGIN(misc-no-recursion): as deep as the program has nested its conditional nodes.

inline void carry_out(task& next, std::string& finding);

/// The nodes of a body run one after another, in the place that their conditional node has in the order of tasks.
inline void run_body(const graph_state& body, task& whole, std::uint64_t& grid_id, std::string& finding) {
  for (const auto& node : body.nodes) {
    if (node->what.kind == work_kind::graph) run_body(*node->what.nested, whole, grid_id, finding);
    task part{node->what, whole.device, whole.serial, grid_id, {}, whole.chain, whole.position, whole.clock};
    if (part.what.kind == work_kind::kernel) ++grid_id;
    if (part.what.kind == work_kind::conditional) grid_id += count_kernels(*part.what.branches);
    if (machine().follows_hazards) machine().inspector->queued(part);
    carry_out(part, finding);
    whole.tells_host = whole.tells_host || part.tells_host;
  }
}

/// A loop is given up once one of its kernels has gone wrong, or the program has ended.
inline outcome run_conditional(task& whole) {
  const choice& branches = *whole.what.branches;
  std::string finding;
  while (const graph_state* const body = branches.chosen()) {
    std::uint64_t grid_id = whole.grid_id;
    run_body(*body, whole, grid_id, finding);
    if (branches.kind != choice::loop || !finding.empty() || machine().sticky != status::success ||
        machine().is_exiting)
      break;
  }
  return {std::move(finding), machine().sticky};
}

/// Once the context is lost, only releases still happen.
inline outcome perform(task& next) {
  const work& what = next.what;
  const status context = machine().sticky;
  if (context != status::success && !what.runs_after_failure) return {};
  switch (what.kind) {
    case work_kind::kernel: return run_kernel(next);
    case work_kind::conditional: return run_conditional(next);
    case work_kind::begin_replay: reset_conditions(*what.nested); return {};
    case work_kind::copy:
    case work_kind::set: return run_transfer(what);
    case work_kind::callback: {
      const unlocked_scope unlocked;
      what.function(what.data.get(), context);
      return {};
    }
    case work_kind::allocate:
    case work_kind::free:
      make_fresh(*what.memory);
      what.memory->usable = what.kind == work_kind::allocate;
      what.memory->released_by = what.memory->usable ? call_site() : what.caller;
      if (!what.memory->usable && what.memory->pool == nullptr && what.memory->graph_keeper.expired()) {
        unlist(*what.memory);
      }
      return {};
    default: return {};
  }
}

/// `finding` keeps the first thing that goes wrong, or else what ended the context.
inline void carry_out(task& next, std::string& finding) {
  const bool is_followed = machine().follows_hazards;
  if (is_followed) machine().inspector->begin(next);
  outcome result = perform(next);
  if (is_followed) machine().inspector->end(next);
  if (finding.empty() || result.sticky != status::success) finding = std::move(result.finding);
  if (machine().sticky == status::success) machine().sticky = result.sticky;
}

// NOLINTEND(misc-no-recursion)

inline void run_task(const task_pointer& point, std::string& finding) {
  task& next = *point;
  const bool is_followed = machine().follows_hazards;
  next.started = true;
  if (is_followed && next.what.kind == work_kind::callback) settle(point);  // It may tell the host that it has run.
  carry_out(next, finding);
  next.done = true;
  next.time = std::chrono::steady_clock::now();
  next.what = {};
  if (!is_followed) next.chain->settled = next.position;
  if (!is_followed) next.clock = nullptr;
  if (is_followed && !is_settled(point)) machine().unsettled[next.chain] = point;
  machine().unfinished.erase(next.serial);
  machine().task_finished.notify_all();
}

/// Runs the task and all that it follows, earliest first. What another thread has started, it waits for.
inline void advance_to(const task_pointer& goal, std::string& finding) {
  for (std::vector<task_pointer> path{goal}; !path.empty();) {
    const task_pointer next = path.back();
    if (is_done(next)) {
      path.pop_back();
    } else if (next->started) {
      std::unique_lock lock(machine().mutex, std::adopt_lock);
      machine().task_finished.wait(lock);
      static_cast<void>(lock.release());
    } else if (next->after.empty()) {
      run_task(next, finding);
    } else if (next->after.back()->done) {
      next->after.pop_back();
    } else {
      path.push_back(next->after.back());
    }
  }
}

/// advance_to for a thread of the program, which meanwhile does nothing else.
inline void run_until(const task_pointer& goal, std::string& finding = machine().finding) {
  ++machine().waiting_threads;
  advance_to(goal, finding);
  settle(goal);
  --machine().waiting_threads;
}

inline constexpr int every_device = -1;

/// Runs what has been queued so far.
inline void run_device(int device, std::string& finding = machine().finding) {
  std::vector<task_pointer> queued;
  for (const auto& [serial, each] : machine().unfinished) {
    if (device == every_device || each->device == device) queued.push_back(each);
  }
  for (const auto& [chain, each] : machine().unsettled) {
    if (device == every_device || each->device == device) queued.push_back(each);
  }
  for (const task_pointer& each : queued) run_until(each, finding);
}

}  // namespace curail::sim::detail
