#include "state/code.hpp"

#include <cxxabi.h>

#include <cstdlib>

namespace curail::emulator {

std::string demangled(std::string_view name) {
  // With -rdc=true, a static name follows a prefix that identifies its file.
  if (const std::size_t start = name.rfind("__Z");
      name.starts_with("__nv_static_") && start != std::string_view::npos) {
    name.remove_prefix(start + 1);
  }
  std::string text(name);
  if (!text.starts_with("_Z")) return text;
  const std::unique_ptr<char, decltype(&std::free)> plain(abi::__cxa_demangle(text.c_str(), nullptr, nullptr, nullptr),
                                                          std::free);
  return plain != nullptr ? plain.get() : text;
}

}  // namespace curail::emulator
