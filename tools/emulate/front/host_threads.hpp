// What the program's own threads may be doing while a kernel runs.
#pragma once

#include <climits>
#include <filesystem>
#include <fstream>

#include "device/machine.hpp"

namespace curail::tools::emulate {

/// Gives INT_MAX if they cannot be counted.
inline int count_program_threads() {
  int threads = 0;
  std::error_code unknown;
  for (const auto& each : std::filesystem::directory_iterator("/proc/self/task", unknown)) {
    std::string name;
    std::getline(std::ifstream(each.path() / "comm"), name);
    if (name != "curail" && name != "curail-run") ++threads;
  }
  return unknown ? INT_MAX : threads;
}

/// Whether other work could run, or any thread of the program is outside a wait.
inline bool is_anything_else_going_on() {
  const int threads = count_program_threads();
  const device::machine_lock lock;
  const auto can_run = [](const auto& entry) { return std::ranges::all_of(entry.second->after, device::is_done); };
  return threads > device::machine().waiting_threads ||
         std::ranges::count_if(device::machine().unfinished, can_run) > 1;
}

}  // namespace curail::tools::emulate
