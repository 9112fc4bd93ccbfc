// The words in which findings are reported.
#pragma once

#include <array>
#include <cstdio>
#include <curail/sim/detect/finding.hpp>
#include <curail/sim/detect/shadow.hpp>
#include <string>
#include <string_view>

namespace curail::sim::detail::detect {

inline const char* name_of(finding_kind kind) noexcept {
  constexpr const char* names[] = {"race",           "volatile-race", "stream-race", "uninitialized", "invalid-access",
                                   "use-after-free", "misaligned",    "barrier",     "warp-mask",     "deadlock",
                                   "leak",           "assertion",     "trap",        "invalid-call",  "fault"};
  return names[static_cast<int>(kind)];
}

inline std::string hexadecimal(std::uint64_t value) {
  char digits[20];
  static_cast<void>(std::snprintf(digits, sizeof digits, "0x%llx", static_cast<unsigned long long>(value)));
  return digits;
}

inline std::string counted(std::uint64_t count, const char* noun) {
  return std::to_string(count) + ' ' + noun + (count == 1 ? "" : "s");
}

inline std::string listed(const std::array<std::size_t, 3>& index) {
  return '(' + std::to_string(index[0]) + ", " + std::to_string(index[1]) + ", " + std::to_string(index[2]) + ')';
}

/// "block (0, 0, 0), thread (3, 0, 0)"
inline std::string thread_of(const finding_step& step) {
  return step.block && step.thread ? "block " + listed(*step.block) + ", thread " + listed(*step.thread) : "";
}

inline std::string name_of(const memory_label& memory) {
  if (!memory.name.empty()) return memory.name;
  return "the " + std::to_string(memory.bytes) + "-byte allocation at " + hexadecimal(memory.first);
}

/// "shared memory, byte 8 of tile"
inline std::string part_of(const memory_label& memory, std::size_t offset) {
  return (memory.is_shared ? "shared memory, byte " : "global memory, byte ") + std::to_string(offset) + " of " +
         name_of(memory);
}

/// A name or a path must not begin a line of its own, or talk to a terminal.
inline std::string printable(std::string_view text) {
  std::string shown;
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    shown += code < ' ' || code == 127 ? '<' + hexadecimal(code) + '>' : std::string(1, letter);
  }
  return shown;
}

/// A line in a compiler's manner. `tool` begins one that has no file.
inline std::string line_at(const source_place& where, const std::string& text, const std::string& tool) {
  if (!where.file.empty()) return printable(where.text() + ": " + text) + '\n';
  return printable(tool + ": " + text + (where.description.empty() ? "" : " (" + where.description + ')')) + '\n';
}

/// All but the first line of a report.
inline std::string notes_on(const finding& found, const std::string& tool) {
  std::string notes;
  for (const finding_step& step : found.steps) {
    const std::string who = step.block ? thread_of(step) + " of " + step.actor : step.actor;
    notes += line_at(step.place, "note: " + who + ' ' + step.action, tool);
  }
  if (found.allocated && found.kind != finding_kind::leak)
    notes += line_at(*found.allocated, "note: the memory was allocated here", tool);
  return found.advice.empty() ? notes : notes + "  " + printable(found.advice) + '\n';
}

inline std::string report_of(const finding& found, const std::string& tool, std::size_t number) {
  source_place chief;
  for (const finding_step& step : found.steps) {
    if (!step.place.file.empty()) chief = step.place;
  }
  const std::string tags = std::string(" [") + name_of(found.kind) + ", finding " + std::to_string(number) + ", " +
                           counted(found.count, "time") + ']';
  return line_at(chief, "error: " + found.message + tags, tool) + notes_on(found, tool);
}

}  // namespace curail::sim::detail::detect
