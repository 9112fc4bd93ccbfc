// Feeds the device's tasks to race detection: each is an activity, and copies are checked like kernels' accesses.
#pragma once

#include "check/race_report.hpp"
#include "device/tasks.hpp"

namespace curail::tools::check {

using namespace device;

/// What the inspector keeps with a task.
struct task_notes {
  activity* running = nullptr;

  /// The state of a copy's pinned source when the copy was queued.
  struct snapshot {
    std::size_t digest;
    std::uint64_t written_by, callbacks;
  };
  std::optional<snapshot> source{};
};

memory_label label_of(const allocation& memory);

class inspector : public work_inspector {
 public:
  /// Returns the allocation's shadow memory, which lasts while it does. The machine must be locked.
  std::shared_ptr<watched_memory> watch(allocation& memory);

  /// Shadow memory for a static variable, which the simulator's kernels use whether or not it is registered.
  std::shared_ptr<watched_memory> watch_static(void* data, std::size_t bytes, std::string name);

  /// Describes the activity of a kernel that is about to run, and returns it.
  static activity& begin_kernel(const kernel_work& launch, const run_options& options, std::string name);

  history past;

 protected:
  ~inspector() = default;

  /// Called with the machine locked.
  virtual void report(finding found) = 0;

  [[nodiscard]] virtual bool is_own_code(const void* /*code*/) const noexcept { return false; }

 private:
  call_stack stack() override;

  static bool uses_memory(const work& what) noexcept {
    return what.written.data != nullptr || what.memory != nullptr || what.launch != nullptr;
  }

  std::optional<task_notes::snapshot> snapshot_of(const work& copy);
  void queued(task& added) override;

  /// Reports a pinned source that changed since its copy was queued, unless other work may have written it.
  void check_source(const work& copy, const task_notes::snapshot& before);

  /// Whether all work that the host had not waited for when the task was queued is in its chain, as all later work is.
  [[nodiscard]] bool is_alone(const task& next) const;
  void begin(task& next) override;
  void end(task& finished) override;
  void settled(const task_chain& chain) override;

  /// Checks a copy, fill, allocation or free for races. The last two count as writes of the whole allocation.
  void judge(const work& what, activity& made);
  void touch(const box& side, extent3 bytes, bool writes);

  race_detector transfers_{past};
  std::map<const task_chain*, std::deque<activity*>> unsettled_;
  const task_chain* last_settled_ = nullptr;
  std::uint64_t last_settled_at_ = 0, other_settled_at_ = 0;  ///< Of that chain, and of any other.
  std::uint64_t callbacks_ = 0;
  std::map<std::pair<void*, std::size_t>, std::shared_ptr<watched_memory>> statics_;
};

}  // namespace curail::tools::check
