// Turns a code address into a file and line, with binutils' addr2line. Only reports and traces need it.
#pragma once

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <curail/sim/execution/program.hpp>
#include <map>
#include <sstream>
#include <string>

namespace curail::sim::detail {

/// What the command prints; empty if it cannot be run.
inline std::string output_of(std::vector<std::string> command) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return {};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  const bool started = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ) == 0;
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  std::string output;
  char part[512];
  for (ssize_t got = 0; (got = read(ends[0], part, sizeof part)) > 0;)
    output.append(part, static_cast<std::size_t>(got));
  close(ends[0]);
  if (started) waitpid(child, nullptr, 0);
  return output;
}

/// "file:line" of the call that returns to `code`, outside curail's own inlined functions where possible.
inline std::string source_line(const void* code) {
  static auto& known = *new std::map<const void*, std::string>;
  std::string& line = known[code];
  if (!line.empty()) return line;
  const loaded_file file = file_holding(address_of(code));
  std::string path = file.path != nullptr ? file.path : "";
  if (path == "/proc/self/exe") path = "/proc/" + std::to_string(getpid()) + "/exe";
  std::ostringstream offset;
  offset << std::hex << std::showbase << address_of(code) - file.base - 1;

  std::istringstream frames(output_of({"addr2line", "-i", "-e", path, offset.str()}));
  for (std::string frame; std::getline(frames, frame) && !frame.starts_with("??");) {
    line = frame.substr(0, frame.find(" (discriminator"));
    const auto in = [&](const char* folder) { return frame.find(folder) != std::string::npos; };
    if (!in("/curail/sim/") && !in("/curail/view/") && !in("/curail/kernel/")) break;
  }
  if (line.empty()) line = "code offset " + offset.str() + "; for a line, compile with -g and install addr2line";
  return line;
}

}  // namespace curail::sim::detail
