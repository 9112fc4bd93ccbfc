// Memory and events that emulated processes share.
#pragma once

#include "device/shared_file.hpp"
#include "device/streams.hpp"

namespace curail::tools::device {

/// What an IPC handle holds.
struct shared_name {
  file_name file;
  std::uint64_t bytes = 0;  ///< 0 for an event.
  std::int64_t device = 0;
};

/// From now on the memory counts as written, and races with other processes are not found.
shared_name export_memory(const void* pointer);

/// Opening a name again gives the same address, and needs one more close.
void* import_memory(const shared_name& name);
void close_memory(const void* pointer);

std::shared_ptr<shared_file> new_shared_event();
std::shared_ptr<shared_file> import_event(const shared_name& name);

/// Counts a record, and returns the work that tells other processes when it has been reached.
work announce_record(const std::shared_ptr<shared_file>& event);

/// If another process made the latest record and has yet to reach it, returns the work that waits for that. It is a
/// finding if that process ends first.
std::optional<work> wait_for_other_process(const event_state& event);

}  // namespace curail::tools::device
