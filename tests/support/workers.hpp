#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace support {

/// A line of a thread's status, such as "SigBlk", without its name.
inline std::string status_of(int thread, const std::string& name) {
  std::ifstream status("/proc/self/task/" + std::to_string(thread) + "/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(name + ":\t")) return line.substr(name.size() + 2);
  }
  return "";
}

/// The ids of the staging threads.
inline std::vector<int> workers() {
  std::vector<int> found;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    const int thread = std::stoi(task.path().filename());
    if (status_of(thread, "Name") == "curail-copy") found.push_back(thread);
  }
  return found;
}

}  // namespace support
