#include "report/findings.hpp"

#include <algorithm>
#include <array>
#include <cstdio>

namespace curail::tools {
namespace {

std::string listed(const std::array<std::size_t, 3>& index) {
  return '(' + std::to_string(index[0]) + ", " + std::to_string(index[1]) + ", " + std::to_string(index[2]) + ')';
}

/// A compiler-style diagnostic line. `tool` replaces "file:line" if the place has no file.
std::string line_at(const source_place& where, const std::string& text, const std::string& tool) {
  if (!where.file.empty()) return printable(where.text() + ": " + text) + '\n';
  return printable(tool + ": " + text + (where.description.empty() ? "" : " (" + where.description + ')')) + '\n';
}

}  // namespace

const char* name_of(finding_kind kind) noexcept {
  constexpr const char* names[] = {"race",           "volatile-race", "stream-race", "uninitialized", "invalid-access",
                                   "use-after-free", "misaligned",    "barrier",     "warp-mask",     "deadlock",
                                   "leak",           "assertion",     "trap",        "invalid-call",  "fault"};
  return names[static_cast<int>(kind)];
}

std::string hexadecimal(std::uint64_t value) {
  char digits[20];
  static_cast<void>(std::snprintf(digits, sizeof digits, "0x%llx", static_cast<unsigned long long>(value)));
  return digits;
}

std::string thread_of(const finding_step& step) {
  return step.block && step.thread ? "block " + listed(*step.block) + ", thread " + listed(*step.thread) : "";
}

std::string printable(std::string_view text) {
  std::string shown;
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    shown += code < ' ' || code == 127 ? '<' + hexadecimal(code) + '>' : std::string(1, letter);
  }
  return shown;
}

std::string notes_on(const finding& found, const std::string& tool) {
  std::string notes;
  for (const finding_step& step : found.steps) {
    const std::string who = step.block ? thread_of(step) + " of " + step.actor : step.actor;
    notes += line_at(step.place, "note: " + who + ' ' + step.action, tool);
  }
  if (found.allocated && found.kind != finding_kind::leak)
    notes += line_at(*found.allocated, "note: the memory was allocated here", tool);
  return found.advice.empty() ? notes : notes + "  " + printable(found.advice) + '\n';
}

std::string report_of(const finding& found, const std::string& tool, std::size_t number) {
  source_place chief;
  for (const finding_step& step : found.steps) {
    if (!step.place.file.empty()) chief = step.place;
  }
  const std::string tags = std::string(" [") + name_of(found.kind) + ", finding " + std::to_string(number) + ", " +
                           counted(found.count, "time") + ']';
  return line_at(chief, "error: " + found.message + tags, tool) + notes_on(found, tool);
}

std::size_t finding_log::add(finding found) {
  std::vector<source_place> places;
  for (const finding_step& step : found.steps) {
    places.push_back(step.place);
    if (step.place.file.empty()) places.back().description += step.actor;
  }
  if (places.empty()) places.push_back({.description = found.message});
  std::sort(places.begin(), places.end());
  const auto [known, is_new] = numbers_.try_emplace({found.kind, std::move(places)}, all.size());
  if (is_new) {
    all.push_back(std::move(found));
  } else {
    all[known->second].count += found.count;
  }
  return known->second;
}

}  // namespace curail::tools
