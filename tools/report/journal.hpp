// Each process's journal: a file of JSON lines that it appends to, in a folder that curail-run made.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "report/profile.hpp"
#include "report/settings.hpp"

namespace curail::tools {

namespace journal {

/// An empty marker file. A process that cannot write its journal deletes the marker, which works on a full disk.
inline constexpr const char* complete_mark = "complete";

/// Creates the journal, and takes a shared lock on the folder for the rest of the process's life.
void begin();

void add(const sim::finding& found);
void add(std::span<const profiled_line> lines);

/// `number` counts this process's findings from 0.
void recount(std::size_t number, std::uint64_t count);

}  // namespace journal

/// Prints and journals the message, and exits. Skips exit handlers, which might hide the failure or call the runtime.
[[noreturn]] void give_up(const std::string& message, exit_status status = exit_status::cannot_emulate);

/// give_up() for a message that is already printed.
[[noreturn]] void stop_process(const std::string& message, exit_status status);

}  // namespace curail::tools
