// The distinct findings of a process, and the words in which they are reported.
#pragma once

#include <cstdint>
#include <curail/sim/finding.hpp>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace curail::tools {

using sim::finding, sim::finding_kind, sim::finding_step, sim::source_place;

const char* name_of(finding_kind kind) noexcept;
std::string hexadecimal(std::uint64_t value);

inline std::string counted(std::uint64_t count, const char* noun) {
  return std::to_string(count) + ' ' + noun + (count == 1 ? "" : "s");
}

/// "block (0, 0, 0), thread (3, 0, 0)"
std::string thread_of(const finding_step& step);

/// Escapes control characters, so that a name or a path cannot inject a line or a terminal sequence.
std::string printable(std::string_view text);

/// All but the first line of a report.
std::string notes_on(const finding& found, const std::string& tool);

std::string report_of(const finding& found, const std::string& tool, std::size_t number);

class finding_log {
 public:
  /// Merges findings of the same kind at the same places, in any order. Returns the finding's index.
  std::size_t add(finding found);

  std::vector<finding> all;

 private:
  std::map<std::pair<finding_kind, std::vector<source_place>>, std::size_t> numbers_;
};

}  // namespace curail::tools
