// Turns symbols into the source's names, and tells the code of libraries from the user's own, at which reports point.
#pragma once

#include <string>
#include <string_view>

namespace curail::tools {

/// Returns the name unchanged if it is not mangled.
std::string demangled(std::string_view name);

/// "tile" for the mangled form of "transpose(float*)::tile", and "transpose" for that of the function.
std::string short_name(std::string_view mangled);

bool is_library_file(std::string_view path) noexcept;

/// Whether a library's file is CUB's or Thrust's.
bool is_algorithm_file(std::string_view path) noexcept;

/// Whether a mangled name is CUB's or Thrust's.
bool is_algorithm(std::string_view name) noexcept;

/// Takes a mangled name, for code without line information.
bool is_library_function(std::string_view name) noexcept;

}  // namespace curail::tools
