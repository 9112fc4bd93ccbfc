// Turns a code address into a file and line, with binutils' addr2line. Only reports and traces need it.
#pragma once

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <curail/sim/detect/finding.hpp>
#include <curail/sim/symbols/libraries.hpp>
#include <curail/sim/symbols/program.hpp>
#include <map>
#include <mutex>
#include <span>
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

struct code_frame {
  std::string function;  ///< Mangled.
  source_place place;
};

/// For the first file of nvcc's output, addr2line 2.40 gives the name of that output:
/// /tmp/tmpxft_1_2-6_app.cudafe1.cpp.
inline std::string source_file(std::string path) {
  if (!path.ends_with(".cudafe1.cpp")) return path;
  path = path.substr(path.rfind('/') + 1);
  if (path.starts_with("tmpxft_")) path.erase(0, path.find('_', path.find('-')) + 1);
  return path.substr(0, path.rfind("dafe1.cpp"));
}

/// The call that returns to `code`, and those into which it was inlined. There is at least one.
inline std::vector<code_frame> frames_at(const void* code) {
  const loaded_file file = file_holding(address_of(code));
  std::string path = file.path != nullptr ? file.path : "";
  if (path == "/proc/self/exe") path = "/proc/" + std::to_string(getpid()) + "/exe";
  std::ostringstream offset;
  offset << std::hex << std::showbase << address_of(code) - file.base - 1;

  std::vector<code_frame> frames;
  std::istringstream lines(output_of({"addr2line", "-f", "-i", "-e", path, offset.str()}));
  for (std::string function, line; std::getline(lines, function) && std::getline(lines, line);) {
    line = line.substr(0, line.find(" (discriminator"));
    const std::size_t colon = line.rfind(':');
    const auto number = static_cast<unsigned>(std::strtoul(line.c_str() + colon + 1, nullptr, 10));
    frames.push_back(
        {function, number != 0 ? source_place{source_file(line.substr(0, colon)), number} : source_place()});
  }
  if (frames.empty()) frames.push_back({"??", {}});
  for (code_frame& each : frames) {
    if (!each.place.file.empty()) continue;
    each.place.description = "code offset " + offset.str() +
                             (each.function != "??" ? ", in " + short_name(each.function) : "") +
                             "; for a line, compile with -g and install addr2line";
  }
  return frames;
}

/// The innermost call that is the user's own, or else the first of `codes` at its outermost.
inline source_place place_among(std::span<const void* const> codes) {
  static auto& known = *new std::map<const void*, std::vector<code_frame>>;
  static auto& mutex = *new std::mutex;
  const std::lock_guard lock(mutex);
  for (const void* const code : codes) {
    if (!known.contains(code)) known[code] = frames_at(code);
    for (const auto& [function, place] : known[code]) {
      if (place.file.empty() ? !is_library_function(function) : !is_library_file(place.file)) return place;
    }
  }
  return codes.empty() ? source_place() : known[codes.front()].back().place;
}

inline source_place place_of(const void* code) { return place_among({&code, 1}); }

}  // namespace curail::sim::detail
