// The file of --json, which all the processes of a run share.
#pragma once

#include <span>
#include <string>

#include "report/profile.hpp"

namespace curail::emulator {

// Both give up if the file cannot be written.

/// Replaces the file with a report of nothing.
void begin_json(const std::string& path);

/// Replaces what this process has written before.
void write_json(const std::string& path, std::span<const sim::finding> findings, std::span<const profiled_line> lines);

}  // namespace curail::emulator
