#include "check/inspector.hpp"

#include <unwind.h>

#include <functional>

namespace curail::tools::check {

memory_label label_of(const allocation& memory) {
  return {memory.name, address_of(memory.data), memory.bytes, false, memory.allocated_by.stack};
}

std::shared_ptr<watched_memory> inspector::watch(allocation& memory) {
  if (memory.from == origin::variable && memory.storage == nullptr) return watch_static(memory.data, memory.bytes, {});
  if (memory.inspection == nullptr) {
    const auto made = std::make_shared<watched_memory>(label_of(memory), contents_at(memory, memory.data));
    made->is_host_visible = memory.kind != memory_kind::device;
    memory.inspection = made;
  }
  auto known = std::static_pointer_cast<watched_memory>(memory.inspection);
  if (known->written == nullptr && !memory.written.empty()) known->written = memory.written.data();
  return known;
}

std::shared_ptr<watched_memory> inspector::watch_static(void* data, std::size_t bytes, std::string name) {
  std::shared_ptr<watched_memory>& known = statics_[{data, bytes}];
  if (known == nullptr) {
    known = std::make_shared<watched_memory>(memory_label{{}, address_of(data), bytes}, data);
  }
  if (!name.empty()) known->label.name = std::move(name);
  return known;
}

activity& inspector::begin_kernel(const kernel_work& launch, const run_options& options, std::string name) {
  activity& whole = *static_cast<task_notes*>(options.inspection)->running;
  whole.is_kernel = true;
  whole.name = std::move(name);
  whole.grid = {launch.grid.x, launch.grid.y, launch.grid.z};
  whole.block = {launch.block.x, launch.block.y, launch.block.z};
  whole.cluster = {launch.cluster.x, launch.cluster.y, launch.cluster.z};
  return whole;
}

call_stack inspector::stack() {
  constexpr std::size_t deepest = 24;
  using frames = std::vector<const void*>;
  const auto found = std::make_shared<frames>();
  found->reserve(deepest);
  const auto add = [](_Unwind_Context* frame, void* to) {
    auto& so_far = *static_cast<frames*>(to);
    so_far.push_back(reinterpret_cast<const void*>(_Unwind_GetIP(frame)));  // NOLINT(performance-no-int-to-ptr)
    return so_far.size() < deepest ? _URC_NO_REASON : _URC_END_OF_STACK;
  };
  _Unwind_Backtrace(add, found.get());
  std::erase_if(*found, [this](const void* code) { return code == nullptr || is_own_code(code); });
  return found;
}

std::optional<task_notes::snapshot> inspector::snapshot_of(const work& copy) {
  const std::shared_ptr<allocation> memory = allocation_holding(copy.pinned_source.data);
  if (memory == nullptr || !fits_in(*memory, copy.pinned_source, copy.bytes)) return std::nullopt;
  std::size_t digest = 0;
  for (std::size_t row = 0; row < copy.bytes.y * copy.bytes.z; ++row) {
    const std::string_view bytes(copy.pinned_source.row(row % copy.bytes.y, row / copy.bytes.y), copy.bytes.x);
    digest = (digest * 31) + std::hash<std::string_view>()(bytes);
  }
  return task_notes::snapshot{digest, watch(*memory)->written_by, callbacks_};
}

void inspector::queued(task& added) {
  if (uses_memory(added.what))
    added.inspection = std::make_shared<task_notes>(task_notes{nullptr, snapshot_of(added.what)});
}

void inspector::check_source(const work& copy, const task_notes::snapshot& before) {
  const std::optional<task_notes::snapshot> now = snapshot_of(copy);
  if (!now || now->digest == before.digest || now->written_by != before.written_by ||
      now->callbacks != before.callbacks)
    return;
  report(rewritten_source(watch(*allocation_holding(copy.pinned_source.data))->label, copy.caller));
}

bool inspector::is_alone(const task& next) const {
  const auto& unfinished = machine().unfinished;
  if (!next.is_awaited || unfinished.size() != next.chain->queued - next.position + 1) return false;
  const bool has_dependent = unfinished.size() > 1 && std::next(unfinished.begin())->second->producer != 0;
  const std::uint64_t others_settled_at = last_settled_ == next.chain.get() ? other_settled_at_ : last_settled_at_;
  return !has_dependent && next.producer == 0 && others_settled_at < next.serial &&
         unsettled_.size() == unsettled_.count(next.chain.get());
}

void inspector::begin(task& next) {
  const work& what = next.what;
  if (what.kind == work_kind::callback) ++callbacks_;
  if (next.inspection == nullptr) return;
  auto& notes = *static_cast<task_notes*>(next.inspection.get());
  const bool past_is_ordered = unsettled_.empty() && last_settled_at_ < machine().unfinished.begin()->first;
  const std::uint64_t era = past.era();
  activity& made = past.begin_activity(past_is_ordered);
  if (past.era() != era) unsettled_.clear();
  notes.running = &made;
  made.name = what.caller.function;
  made.caller = what.caller.stack;
  made.device = next.device;
  made.chain = next.chain;
  made.position = next.position;
  made.after.insert(next.clock->begin(), next.clock->end());
  made.queued_at = next.serial;
  made.producer = next.producer;
  made.is_alone = is_alone(next);
  unsettled_[next.chain.get()].push_back(&made);
  if (what.kind == work_kind::kernel || machine().sticky != status::success) return;
  if (notes.source) check_source(what, *notes.source);
  if (const auto memory = allocation_holding(what.read.data); memory != nullptr && sides_overlap(what))
    report(overlapping_copy(watch(*memory)->label, what.caller));
  judge(what, made);
}

void inspector::end(task& finished) {
  if (finished.what.kind == work_kind::callback) ++callbacks_;
  if (finished.inspection == nullptr) return;
  finished.tells_host = static_cast<task_notes*>(finished.inspection.get())->running->wrote_host_memory;
  finished.inspection = nullptr;
  past.end_activity();
}

void inspector::settled(const task_chain& chain) {
  const auto found = unsettled_.find(&chain);
  if (found == unsettled_.end()) return;
  std::deque<activity*>& waiting = found->second;
  for (; !waiting.empty() && waiting.front()->position <= chain.settled; waiting.pop_front()) {
    if (std::exchange(last_settled_, &chain) != &chain) other_settled_at_ = last_settled_at_;
    waiting.front()->awaited_at = last_settled_at_ = machine().last_serial;
  }
  if (waiting.empty()) unsettled_.erase(found);
}

void inspector::judge(const work& what, activity& made) {
  transfers_.begin_block(made, 0);
  if (what.memory != nullptr) {
    if (what.kind == work_kind::allocate && !what.memory->usable) what.memory->inspection = nullptr;
    touch({what.memory->data, what.memory->bytes}, {what.memory->bytes}, true);
  } else {
    touch(what.read, what.bytes, false);
    touch(what.written, what.bytes, true);
  }
  for (const race& each : transfers_.take_races()) report(finding_of(each, past));
}

void inspector::touch(const box& side, extent3 bytes, bool writes) {
  const std::shared_ptr<allocation> memory = allocation_holding(side.data);
  if (memory == nullptr || !fits_in(*memory, side, bytes)) return;
  const std::shared_ptr<watched_memory> watched = watch(*memory);
  for (std::size_t row = 0; row < bytes.y * bytes.z; ++row) {
    const auto offset = static_cast<std::size_t>(side.row(row % bytes.y, row / bytes.y) - memory->data);
    transfers_.access({.traits{.reads = !writes, .writes = writes},
                       .lanes = 1,
                       .memory = watched.get(),
                       .bytes = bytes.x,
                       .offsets = &offset});
  }
}

}  // namespace curail::tools::check
