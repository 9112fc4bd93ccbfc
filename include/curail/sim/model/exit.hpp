// The end of a program that has not waited for all its work.
#pragma once

#include <chrono>
#include <curail/sim/model/tasks.hpp>
#include <mutex>
#include <thread>

namespace curail::sim::detail {

/// A callback's data, and memory that the program owns, may be gone by now.
inline bool needs_program(const work& what) {
  const auto is_programs = [](const box& side) {
    const std::shared_ptr<allocation> memory = allocation_holding(side.data);
    return memory == nullptr || memory->from == origin::registered;
  };
  if (what.kind == work_kind::copy && what.data == nullptr && is_programs(what.read)) return true;
  return what.kind == work_kind::callback || (what.written.data != nullptr && is_programs(what.written));
}

/// Runs what is still queued, up to the first task that needs the program, and then calls finish() with the model
/// locked. Does nothing if a signal's handler exits from within a runtime call, or in a child that
/// inherited its parent's work.
template <class Finish>
void finish_at_exit(Finish finish) {
  machine_state& state = machine();
  std::unique_lock lock(state.mutex, std::defer_lock);
  for (int attempt = 0; !lock.try_lock(); ++attempt) {
    if (attempt == 2000) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  if (state.is_forked) return;
  state.is_exiting = true;
  // A task that was interrupted on this thread never ends.
  while (!caller.is_called_back && !state.unfinished.empty() &&
         !needs_program(state.unfinished.begin()->second->what)) {
    run_until(task_pointer(state.unfinished.begin()->second));
  }
  finish();
}

}  // namespace curail::sim::detail
