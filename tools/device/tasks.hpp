// Orders tasks and runs them. A task runs when something waits for it, so a missing wait gives a wrong result.
#pragma once

#include <functional>

#include "device/memory.hpp"

namespace curail::tools::device {

inline bool is_done(const task_pointer& point) noexcept { return point == nullptr || point->done; }

bool is_settled(const task_pointer& point) noexcept;

/// Records that the host has synchronized with the task and all its dependencies.
void settle(const task_pointer& point);

/// Whether `earlier` has finished by the time that anything after `later` starts.
bool precedes(const task_pointer& earlier, const task_pointer& later);

task_pointer add_task(work what, int device, std::vector<task_pointer> after);
void note_producer(task& added, const task_pointer& ahead) noexcept;

/// Runs the task and its dependencies, earliest first. Waits for those that another thread has started.
void advance_to(const task_pointer& goal, std::string& finding, bool is_awaited = false);

/// advance_to() as a blocking wait by one of the program's threads. It also settles the goal.
void run_until(const task_pointer& goal, std::string& finding = machine().finding);

inline constexpr int every_device = -1;

/// Runs what has been queued so far.
void run_device(int device, std::string& finding = machine().finding);

/// Runs queued work up to the first task that needs the program's memory or code, then calls finish() under the lock.
/// Does nothing in a forked child, or if a signal handler exits from within a runtime call.
void finish_at_exit(const std::function<void()>& finish);

}  // namespace curail::tools::device
