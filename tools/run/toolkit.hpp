#pragma once

#include <filesystem>
#include <string>

namespace curail::tools {

/// The program that the environment variable `chosen_by` names, or else `name`: on the PATH, in the usual toolkits, or
/// at `last_resort`. Empty if there is none.
std::filesystem::path find_toolkit_program(std::string name, const char* chosen_by,
                                           const std::filesystem::path& last_resort = {});

}  // namespace curail::tools
