// The file of --suppress, and the matching of kernel names.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "report/findings.hpp"

namespace curail::tools {

/// Whether `wanted` is the kernel's demangled name, or that without its namespaces, template arguments or parameters.
bool names_kernel(std::string_view wanted, std::string_view kernel);

class suppressions {
 public:
  /// The list must fit in an environment variable.
  static constexpr std::size_t most_bytes = 100'000;

  /// Parses UTF-8, or UTF-16 with a BOM. Throws std::invalid_argument, whose text begins with the line number.
  explicit suppressions(std::string_view file);

  /// Whether any step is in a listed kernel or on a listed line. An invalid call also matches by its function's name.
  [[nodiscard]] bool silence(const sim::finding& found) const;

  /// The entries as UTF-8, which parses back to the same list.
  [[nodiscard]] std::string text() const;

 private:
  void add(std::string_view entry);

  std::vector<std::string> kernels_;
  std::vector<sim::source_place> lines_;
};

}  // namespace curail::tools
