// Runs work that has been queued for the idle time on temporary background threads. Without them, a host that polls
// a flag, or a kernel that polls for work on another stream, would wait forever.
#pragma once

namespace curail::tools::device {

/// Call after queueing work or changing the idle time. If no thread can be created, work still runs at the next wait.
void watch_for_idle_work(bool has_new_idle_time = false);

}  // namespace curail::tools::device
