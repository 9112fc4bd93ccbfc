// Puts the model's work before race detection: each task is an activity, and a copy is an access like a kernel's.
#pragma once

#include <unwind.h>

#include <curail/sim/detect/races.hpp>
#include <curail/sim/inspect/race_report.hpp>
#include <curail/sim/model/tasks.hpp>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string_view>
#include <utility>

namespace curail::sim::detail {

/// What the inspector keeps with a task.
struct task_notes {
  detect::activity* activity = nullptr;  ///< While it runs.

  /// A pinned source, when its copy was queued.
  struct snapshot {
    std::size_t digest;
    std::uint64_t written_by, callbacks;
  };
  std::optional<snapshot> source{};
};

inline detect::memory_label label_of(const allocation& memory) {
  return {memory.name, address_of(memory.data), memory.bytes, false, memory.allocated_by.stack};
}

class inspector : public work_inspector {
 public:
  /// The model must be locked. The result lasts while the allocation does.
  std::shared_ptr<detect::watched_memory> watch(allocation& memory) {
    if (memory.from == origin::variable && memory.storage == nullptr)
      return watch_static(memory.data, memory.bytes, {});
    if (memory.inspection == nullptr) {
      const auto made = std::make_shared<detect::watched_memory>(label_of(memory), contents_at(memory, memory.data));
      made->is_host_visible = memory.kind != memory_kind::device;
      memory.inspection = made;
    }
    auto known = std::static_pointer_cast<detect::watched_memory>(memory.inspection);
    if (known->written == nullptr && !memory.written.empty()) known->written = memory.written.data();
    return known;
  }

  /// For a variable of the program's own file, which the simulator's kernels use whether or not it is listed.
  std::shared_ptr<detect::watched_memory> watch_static(void* data, std::size_t bytes, std::string name) {
    std::shared_ptr<detect::watched_memory>& known = statics_[{data, bytes}];
    if (known == nullptr) {
      known = std::make_shared<detect::watched_memory>(detect::memory_label{{}, address_of(data), bytes}, data);
    }
    if (!name.empty()) known->label.name = std::move(name);
    return known;
  }

  static detect::activity& activity_of(const run_options& options) noexcept {
    return *static_cast<task_notes*>(options.inspection)->activity;
  }

  detect::history past;

 protected:
  ~inspector() = default;

  /// Called with the model locked.
  virtual void report(finding found) = 0;

  [[nodiscard]] virtual bool is_own_code(const void* /*code*/) const noexcept { return false; }

 private:
  detect::call_stack stack() override {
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

  static bool uses_memory(const work& what) noexcept {
    return what.written.data != nullptr || what.memory != nullptr || what.launch != nullptr;
  }

  std::optional<task_notes::snapshot> snapshot_of(const work& copy) {
    const std::shared_ptr<allocation> memory = allocation_holding(copy.pinned_source.data);
    if (memory == nullptr || !fits_in(*memory, copy.pinned_source, copy.bytes)) return std::nullopt;
    std::size_t digest = 0;
    for (std::size_t row = 0; row < copy.bytes.y * copy.bytes.z; ++row) {
      const std::string_view bytes(copy.pinned_source.row(row % copy.bytes.y, row / copy.bytes.y), copy.bytes.x);
      digest = (digest * 31) + std::hash<std::string_view>()(bytes);
    }
    return task_notes::snapshot{digest, watch(*memory)->written_by, callbacks_};
  }

  void queued(task& added) override {
    if (uses_memory(added.what))
      added.inspection = std::make_shared<task_notes>(task_notes{nullptr, snapshot_of(added.what)});
  }

  /// Other work may have been meant to fill the source, so only a change with no such work counts.
  void check_source(const work& copy, const task_notes::snapshot& before) {
    const std::optional<task_notes::snapshot> now = snapshot_of(copy);
    if (!now || now->digest == before.digest || now->written_by != before.written_by ||
        now->callbacks != before.callbacks)
      return;
    report(rewritten_source(watch(*allocation_holding(copy.pinned_source.data))->label, copy.caller));
  }

  void begin(task& next) override {
    const work& what = next.what;
    if (what.kind == work_kind::callback) ++callbacks_;
    if (next.inspection == nullptr) return;
    auto& notes = *static_cast<task_notes*>(next.inspection.get());
    const bool past_is_ordered = unsettled_.empty() && last_settled_at_ < machine().unfinished.begin()->first;
    const std::uint64_t era = past.era();
    detect::activity& made = past.begin_activity(past_is_ordered);
    if (past.era() != era) unsettled_.clear();
    notes.activity = &made;
    made.name = what.caller.function;
    made.caller = what.caller.stack;
    made.device = next.device;
    made.chain = next.chain;
    made.position = next.position;
    made.after.insert(next.clock->begin(), next.clock->end());
    made.queued_at = next.serial;
    made.producer = next.producer;
    unsettled_[next.chain.get()].push_back(&made);
    if (what.kind == work_kind::kernel || machine().sticky != status::success) return;
    if (notes.source) check_source(what, *notes.source);
    if (const auto memory = allocation_holding(what.read.data); memory != nullptr && sides_overlap(what))
      report(overlapping_copy(watch(*memory)->label, what.caller));
    judge(what, made);
  }

  void end(task& finished) override {
    if (finished.what.kind == work_kind::callback) ++callbacks_;
    if (finished.inspection == nullptr) return;
    finished.tells_host = static_cast<task_notes*>(finished.inspection.get())->activity->wrote_host_memory;
    finished.inspection = nullptr;
    past.end_activity();
  }

  void settled(const lane& chain) override {
    const auto found = unsettled_.find(&chain);
    if (found == unsettled_.end()) return;
    std::deque<detect::activity*>& waiting = found->second;
    for (; !waiting.empty() && waiting.front()->position <= chain.settled; waiting.pop_front()) {
      waiting.front()->awaited_at = last_settled_at_ = machine().last_serial;
    }
    if (waiting.empty()) unsettled_.erase(found);
  }

  /// Allocating and freeing count as writes of the whole.
  void judge(const work& what, detect::activity& made) {
    transfers_.begin_block(made, 0);
    if (what.memory != nullptr) {
      if (what.kind == work_kind::allocate && !what.memory->usable) what.memory->inspection = nullptr;
      touch({what.memory->data, what.memory->bytes}, {what.memory->bytes}, true);
    } else {
      touch(what.read, what.bytes, false);
      touch(what.written, what.bytes, true);
    }
    for (const detect::race& each : transfers_.take_races()) report(finding_of(each, past));
  }

  void touch(const box& side, extent3 bytes, bool writes) {
    const std::shared_ptr<allocation> memory = allocation_holding(side.data);
    if (memory == nullptr || !fits_in(*memory, side, bytes)) return;
    const std::shared_ptr<detect::watched_memory> watched = watch(*memory);
    for (std::size_t row = 0; row < bytes.y * bytes.z; ++row) {
      const auto offset = static_cast<std::size_t>(side.row(row % bytes.y, row / bytes.y) - memory->data);
      transfers_.access({.traits{.reads = !writes, .writes = writes},
                         .lanes = 1,
                         .memory = watched.get(),
                         .bytes = bytes.x,
                         .offsets = &offset});
    }
  }

  detect::race_detector transfers_{past};
  std::map<const lane*, std::deque<detect::activity*>> unsettled_;
  std::uint64_t last_settled_at_ = 0;
  std::uint64_t callbacks_ = 0;
  std::map<std::pair<void*, std::size_t>, std::shared_ptr<detect::watched_memory>> statics_;
};

}  // namespace curail::sim::detail
