// The command line. Most options become environment variables, for the libraries that the program loads.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace curail::emulator {

struct command {
  char** words;                    ///< The program and its arguments, up to a null.
  std::filesystem::path report{};  ///< Empty without --json.
};

/// Returns nothing if there is no more to do. Gives up on a bad option.
std::optional<command> read_options(int count, char** arguments);

void set_variable(const char* name, const std::string& value);

}  // namespace curail::emulator
