// The file of --suppress, and the names by which people call kernels.
#pragma once

#include <cstddef>
#include <curail/sim/detect/finding.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace curail::emulator {

/// Whether `wanted` is the kernel's demangled name, or that without its namespaces, template arguments or parameters.
bool names_kernel(std::string_view wanted, std::string_view kernel);

class suppressions {
 public:
  /// It travels in an environment variable.
  static constexpr std::size_t most_bytes = 100'000;

  /// From UTF-8, or from UTF-16 with a byte order mark. Throws std::invalid_argument, whose text begins with a line's
  /// number.
  explicit suppressions(std::string_view file);

  /// Whether any step of it is in a listed kernel or on a listed line. A mistaken call goes by its function's name too.
  [[nodiscard]] bool silence(const sim::finding& found) const;

  /// UTF-8 that reads the same.
  [[nodiscard]] std::string text() const;

 private:
  void add(std::string_view entry);

  std::vector<std::string> kernels_;
  std::vector<sim::source_place> lines_;
};

}  // namespace curail::emulator
