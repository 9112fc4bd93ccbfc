#include "device/tasks.hpp"

#include <algorithm>

#include "device/conditionals.hpp"

namespace curail::tools::device {
namespace {

/// Joins the vector clocks of the task's dependencies, and extends a chain whose last task is among them.
void place_in_order(task& added) {
  for (const task_pointer& earlier : added.after) {
    if (added.chain == nullptr && earlier->position == earlier->chain->queued) added.chain = earlier->chain;
  }
  if (added.after.size() == 1 && added.chain != nullptr) {
    added.clock = added.after[0]->clock;
  } else {
    vector_clock merged;
    const auto learn = [&](const std::shared_ptr<task_chain>& chain, std::uint64_t position) {
      if (position > chain->settled) merged[chain] = std::max(merged[chain], position);
      if (added.chain == nullptr && position == chain->queued) added.chain = chain;
    };
    for (const task_pointer& earlier : added.after) {
      learn(earlier->chain, earlier->position);
      for (const auto& [chain, position] : *earlier->clock) learn(chain, position);
    }
    added.clock = std::make_shared<const vector_clock>(std::move(merged));
  }
  if (added.chain == nullptr) added.chain = std::make_shared<task_chain>();
  added.position = ++added.chain->queued;
}

outcome run_transfer(const work& what) {
  if (!still_exists(what.written, what.bytes) || !still_exists(what.read, what.bytes)) {
    return {std::string("an earlier ") + what.caller.function + " used memory that had been freed when its turn came",
            status::illegal_address};
  }
  if (what.kind == work_kind::copy && machine().tracks_writes && copies_unwritten_to_host(what)) {
    machine().inspector->read_unwritten(*allocation_holding(what.read.data), what);
  }
  what.kind == work_kind::copy ? move_rows(what.written, what.read, what.bytes) : set_rows(what);
  return {};
}

outcome run_kernel(const task& next) {
  machine_state& state = machine();
  const bool reaches_host =
      std::cmp_less(next.device, state.devices.size()) && capability_of(capability::pageable_access, next.device) != 0;
  const run_options options{state.seed,        next.grid_id,         reaches_host, &state.waiting_threads,
                            &state.is_exiting, next.inspection.get()};
  const unlocked_scope unlocked;
  return state.kernels->run(*next.what.launch, options);
}

// NOLINTBEGIN(misc-no-recursion): as deep as the program has nested its conditional nodes.
void carry_out(task& next, std::string& finding);

/// Runs a body's nodes one after another, each with the chain position and clock of the conditional node.
void run_body(const graph_state& body, task& whole, std::uint64_t& grid_id, std::string& finding) {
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

/// A while node stops after a finding or a sticky error, or when the program exits.
outcome run_conditional(task& whole) {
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

/// After a sticky error, only frees and cudaStreamAddCallback's callbacks still run.
outcome perform(task& next) {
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
      poison_fill(*what.memory);
      what.memory->usable = what.kind == work_kind::allocate;
      what.memory->released_by = what.memory->usable ? call_site() : what.caller;
      if (!what.memory->usable && what.memory->pool == nullptr && what.memory->graph_keeper.expired()) {
        unlist(*what.memory);
      }
      return {};
    default: return {};
  }
}

/// `finding` keeps the first failure, unless a sticky one replaces it.
void carry_out(task& next, std::string& finding) {
  const bool is_followed = machine().follows_hazards;
  if (is_followed) machine().inspector->begin(next);
  outcome result = perform(next);
  if (is_followed) machine().inspector->end(next);
  if (finding.empty() || result.sticky != status::success) finding = std::move(result.finding);
  if (machine().sticky == status::success) machine().sticky = result.sticky;
}
// NOLINTEND(misc-no-recursion)

void run_task(const task_pointer& point, std::string& finding) {
  task& next = *point;
  const bool is_followed = machine().follows_hazards;
  next.started = true;
  if (is_followed && next.what.kind == work_kind::callback) settle(point);  // A callback can signal the host.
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

/// Whether the work uses a callback or the program's own memory, which may be gone at exit.
bool needs_program(const work& what) {
  const auto is_programs = [](const box& side) {
    const std::shared_ptr<allocation> memory = allocation_holding(side.data);
    return memory == nullptr || memory->from == origin::registered;
  };
  if (what.kind == work_kind::copy && what.data == nullptr && is_programs(what.read)) return true;
  return (what.kind == work_kind::callback && !what.runs_at_exit) ||
         (what.written.data != nullptr && is_programs(what.written));
}

}  // namespace

bool is_settled(const task_pointer& point) noexcept {
  return point == nullptr || point->position <= point->chain->settled;
}

void settle(const task_pointer& point) {
  if (is_settled(point)) return;
  const auto raise = [](const std::shared_ptr<task_chain>& chain, std::uint64_t position) {
    chain->settled = std::max(chain->settled, position);
    machine().inspector->settled(*chain);
    if (const auto last = machine().unsettled.find(chain);
        last != machine().unsettled.end() && is_settled(last->second)) {
      machine().unsettled.erase(last);
    }
  };
  raise(point->chain, point->position);
  for (const auto& [chain, position] : *point->clock) raise(chain, position);
}

bool precedes(const task_pointer& earlier, const task_pointer& later) {
  if (is_done(earlier) || is_done(later)) return is_done(earlier);
  if (earlier->chain == later->chain) return earlier->position <= later->position;
  const auto known = later->clock->find(earlier->chain);
  return known != later->clock->end() && earlier->position <= known->second;
}

task_pointer add_task(work what, int device, std::vector<task_pointer> after) {
  std::erase_if(after, is_settled);
  std::sort(after.begin(), after.end(),
            [](const task_pointer& left, const task_pointer& right) { return left->serial > right->serial; });
  auto added = std::make_shared<task>(task{std::move(what), device, ++machine().last_serial, 0, std::move(after)});
  added->time = std::chrono::steady_clock::now();
  place_in_order(*added);
  if (machine().follows_hazards) machine().inspector->queued(*added);
  return machine().unfinished[added->serial] = added;
}

void note_producer(task& added, const task_pointer& ahead) noexcept {
  if (ahead != nullptr && added.what.launch != nullptr && added.what.launch->is_dependent)
    added.producer = ahead->serial;
}

void advance_to(const task_pointer& goal, std::string& finding, bool is_awaited) {
  for (std::vector<task_pointer> path{goal}; !path.empty();) {
    const task_pointer next = path.back();
    if (is_done(next)) {
      path.pop_back();
    } else if (next->started) {
      std::unique_lock lock(machine().mutex, std::adopt_lock);
      machine().task_finished.wait(lock);
      static_cast<void>(lock.release());
    } else if (next->after.empty()) {
      next->is_awaited = is_awaited;
      run_task(next, finding);
    } else if (next->after.back()->done) {
      next->after.pop_back();
    } else {
      path.push_back(next->after.back());
    }
  }
}

void run_until(const task_pointer& goal, std::string& finding) {
  ++machine().waiting_threads;
  advance_to(goal, finding, true);
  settle(goal);
  --machine().waiting_threads;
}

void run_device(int device, std::string& finding) {
  std::vector<task_pointer> queued;
  for (const auto& [serial, each] : machine().unfinished) {
    if (device == every_device || each->device == device) queued.push_back(each);
  }
  for (const auto& [chain, each] : machine().unsettled) {
    if (device == every_device || each->device == device) queued.push_back(each);
  }
  for (const task_pointer& each : queued) run_until(each, finding);
}

void finish_at_exit(const std::function<void()>& finish) {
  machine_state& state = machine();
  std::unique_lock lock(state.mutex, std::defer_lock);
  for (int attempt = 0; !lock.try_lock(); ++attempt) {
    if (attempt == 2000) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  if (state.is_forked) return;
  state.is_exiting = true;
  // A task that was interrupted on this thread never ends.
  while (!caller.in_kernel_or_callback && !state.unfinished.empty() &&
         !needs_program(state.unfinished.begin()->second->what)) {
    run_until(task_pointer(state.unfinished.begin()->second));
  }
  finish();
}

}  // namespace curail::tools::device
