// Turns a code address into a file and line, with binutils' addr2line. Only reports and traces need it.
#pragma once

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <curail/sim/detect/wording.hpp>
#include <curail/sim/symbols/libraries.hpp>
#include <curail/sim/symbols/program.hpp>
#include <map>
#include <mutex>
#include <span>
#include <sstream>
#include <string>
#include <utility>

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

/// For each code, the call that returns to it and those into which that was inlined. There is at least one.
using frame_table = std::map<const void*, std::vector<code_frame>>;

/// Adds the first of the codes, and since addr2line is slow to start, the others that are in its file.
inline void look_up(std::span<const void* const> codes, frame_table& known) {
  const loaded_file file = file_holding(address_of(codes.front()));
  const auto offset_of = [&](const void* code) { return detect::hexadecimal(address_of(code) - file.base - 1); };
  std::vector<std::string> command{"addr2line", "-afi", "-e", file.path != nullptr ? file.path : ""};
  if (command.back() == "/proc/self/exe") command.back() = "/proc/" + std::to_string(getpid()) + "/exe";
  std::vector<const void*> wanted;
  for (const void* const code : codes) {
    if (file_holding(address_of(code)).base != file.base || !known.try_emplace(code).second) continue;
    wanted.push_back(code);
    command.push_back(offset_of(code));
  }

  std::istringstream lines(output_of(command));
  std::size_t begun = 0;
  for (std::string function, line; std::getline(lines, function);) {
    if (function.starts_with("0x")) ++begun;
    if (function.starts_with("0x") || begun - 1 >= wanted.size() || !std::getline(lines, line)) continue;
    line = line.substr(0, line.find(" (discriminator"));
    const std::size_t colon = line.rfind(':');
    const auto number = static_cast<unsigned>(std::strtoul(line.c_str() + colon + 1, nullptr, 10));
    known[wanted[begun - 1]].push_back(
        {function, number != 0 ? source_place{source_file(line.substr(0, colon)), number} : source_place()});
  }
  for (const void* const code : wanted) {
    if (known[code].empty()) known[code].push_back({"??", {}});
    for (auto& [function, place] : known[code]) {
      if (!place.file.empty()) continue;
      place.description = "code offset " + offset_of(code) + (function != "??" ? ", in " + short_name(function) : "") +
                          "; for a line, compile with -g and install addr2line";
    }
  }
}

/// The innermost call that is the user's own, or else the first of `codes` at its outermost.
inline source_place place_among(std::span<const void* const> codes) {
  static auto& known = *new frame_table;
  static auto& mutex = *new std::mutex;
  const std::lock_guard lock(mutex);
  std::string stub;  // nvcc calls it from a host function that has the kernel's name and line.
  for (std::span rest = codes; !rest.empty(); rest = rest.subspan(1)) {
    if (!known.contains(rest.front())) look_up(rest, known);
    for (const auto& [function, place] : known[rest.front()]) {
      if (function.find("__device_stub_") != std::string::npos) stub = function;
      if (function == stub || std::exchange(stub, {}).find(short_name(function)) != std::string::npos) continue;
      if (place.file.empty() ? !is_library_function(function) : !is_library_file(place.file)) return place;
    }
  }
  return codes.empty() ? source_place() : known[codes.front()].back().place;
}

inline source_place place_of(const void* code) { return place_among({&code, 1}); }

}  // namespace curail::sim::detail
