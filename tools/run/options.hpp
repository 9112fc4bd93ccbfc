// The command line. Most options become environment variables, for the libraries that the program loads.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace curail::tools {

struct command {
  char** words;                    ///< The program and its arguments, up to a null.
  std::filesystem::path report{};  ///< Empty without --json.
  std::filesystem::path sarif{};
  bool is_build = false;
};

/// Returns nothing after --help or --version. Exits on a bad option.
std::optional<command> read_options(int count, char** arguments);

void set_variable(const char* name, const std::string& value);

}  // namespace curail::tools
