#include "check/trace_table.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>

namespace curail::tools::check {
namespace {

std::string snapshot_text(const char* moment, const memory_snapshot& snapshot) {
  std::string lines;
  for (const auto& [name, memory] : snapshot) {
    lines += std::string("  ") + moment + (memory.shared ? "  shared " : "  global ") + name;
    if (memory.first != 0) lines += " from " + std::to_string(memory.first);
    // A long tail of unwritten cells is counted.
    std::size_t shown = memory.cells.size();
    while (shown > 0 && !memory.cells[shown - 1]) --shown;
    if (memory.cells.size() - shown <= 4) shown = memory.cells.size();
    lines += " = [";
    for (std::size_t i = 0; i < shown; ++i) lines += (i == 0 ? "" : ", ") + value_text(memory.cells[i]);
    if (shown != memory.cells.size())
      lines += (shown == 0 ? "" : ", ") + std::to_string(memory.cells.size() - shown) + " unwritten";
    lines += "]\n";
  }
  return lines;
}

std::string accesses_text(const traced_phase& phase, dim3 sides) {
  std::vector<std::array<std::string, 3>> rows{{"thread", "read", "wrote"}};
  for (const auto& [rank, accesses] : by_thread(phase, sides)) {
    auto& row = rows.emplace_back(std::array<std::string, 3>{thread_text(accesses[0].thread, sides)});
    for (const traced_access& access : accesses) {
      std::string& column = row[access.kind == access_kind::read ? 1 : 2];
      if (!column.empty()) column += ", ";
      column += access.memory + "[" + std::to_string(access.index) + "] = " + value_text(access.value);
      if (access.kind == access_kind::atomic) column += " (atomic)";
    }
  }
  std::string lines;
  for (std::size_t column = 0; column < 2; ++column) {
    std::size_t width = 0;
    for (const auto& row : rows) width = std::max(width, row[column].size());
    for (auto& row : rows) row[column].resize(width, ' ');
  }
  for (const auto& row : rows)
    lines += "  " + row[0] + " | " + row[1] + " |" + (row[2].empty() ? "" : " ") + row[2] + "\n";
  return lines;
}

}  // namespace

std::string value_text(std::optional<long double> value) {
  if (!value) return "?";
  char digits[40];
  const bool whole = std::trunc(*value) == *value && std::fabs(*value) < 2e19L;
  static_cast<void>(std::snprintf(digits, sizeof digits, whole ? "%.0Lf" : "%.7Lg", *value));
  return digits;
}

std::string phase_title(const traced_block& block, std::size_t phase) {
  std::string title = block.kernel + ", block " + text(block.index);
  if (block.phases.size() == 1) return title;
  return title + (phase == 0 ? ", before the first barrier" : ", after barrier " + std::to_string(phase));
}

std::map<std::uint64_t, std::vector<traced_access>> by_thread(const traced_phase& phase, dim3 sides) {
  std::map<std::uint64_t, std::vector<traced_access>> threads;
  for (const traced_access& access : phase.accesses) threads[flatten(access.thread, sides)].push_back(access);
  return threads;
}

}  // namespace curail::tools::check

using namespace curail::tools::check;

std::string curail::sim::to_table(const trace& recorded) {
  std::string table;
  for (const traced_block& block : recorded.blocks) {
    for (std::size_t number = 0; number < block.phases.size(); ++number) {
      const traced_phase& phase = block.phases[number];
      table += phase_title(block, number) + "\n" + snapshot_text("before", phase.before) +
               accesses_text(phase, block.threads) + snapshot_text("after ", phase.after);
    }
  }
  return recorded.cut ? table + cut_notice + "\n" : table;
}
