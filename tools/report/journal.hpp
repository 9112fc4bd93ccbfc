// What one process tells the run. Each appends lines of JSON to a file of its own, in a folder that curail-run made.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "common/settings.hpp"
#include "report/profile.hpp"

namespace curail::emulator {

namespace journal {

/// An empty file in the folder. A process that cannot write removes it, which needs no room on the disk.
inline constexpr const char* complete_mark = "complete";

/// Creates the file, and takes a shared lock on the folder for the rest of the process's life.
void begin();

void add(const sim::finding& found);
void add(std::span<const profiled_line> lines);

/// `number` counts this process's findings from 0.
void recount(std::size_t number, std::uint64_t count);

}  // namespace journal

/// Says why, tells the run, and exits. Runs none of the program's own code, which might hide the failure or call the
/// runtime again.
[[noreturn]] void give_up(const std::string& message, exit_status status = exit_status::cannot_emulate);

/// The same for a message that has been printed.
[[noreturn]] void stop_process(const std::string& message, exit_status status);

}  // namespace curail::emulator
