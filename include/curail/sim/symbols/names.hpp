// Turns symbols into the names that the source has.
#pragma once

#include <cxxabi.h>

#include <cstdlib>
#include <string>
#include <string_view>

namespace curail::sim::detail {

/// The C++ name, or the text as it is if that is none.
inline std::string demangled(std::string_view name) {
  // With nvcc's -rdc=true, a static name follows a prefix that identifies its file.
  if (const std::size_t start = name.rfind("__Z");
      name.starts_with("__nv_static_") && start != std::string_view::npos) {
    name.remove_prefix(start + 1);
  }
  std::string text(name);
  char* const plain = text.starts_with("_Z") ? abi::__cxa_demangle(text.c_str(), nullptr, nullptr, nullptr) : nullptr;
  if (plain != nullptr) text = plain;
  std::free(plain);
  return text;
}

/// "tile" for the mangled form of "transpose(float*)::tile", and "transpose" for that of the function.
inline std::string short_name(std::string_view mangled) {
  std::string name;
  int depth = 0;
  const std::string whole = demangled(mangled);
  for (const char letter : std::string_view(whole).substr(0, whole.size() - (whole.ends_with(" const") ? 6 : 0))) {
    if (letter == '(' || letter == '<' || letter == '[') ++depth;
    if (depth == 0) name += letter;
    if (depth == 0 && (letter == ':' || letter == ' ')) name.clear();
    if (letter == ')' || letter == '>' || letter == ']') --depth;
  }
  return name;
}

}  // namespace curail::sim::detail
