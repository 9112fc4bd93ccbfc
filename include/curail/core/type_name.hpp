// The names of types, for comparing them with those of another process or of NVRTC.
#pragma once

#include <cxxabi.h>

#include <cstdlib>
#include <curail/config.hpp>
#include <memory>
#include <string>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

inline std::string demangle(const char* mangled) {
  const std::unique_ptr<char, void (*)(void*)> readable(abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr),
                                                        std::free);
  return readable != nullptr ? readable.get() : mangled;
}

/// The name as any build spells it: with no namespaces, and with one spelling for the integers of 64 bits.
inline std::string portable_name(const char* mangled) {
  std::string name = demangle(mangled);
  for (std::size_t at = 0; (at = name.find(") const::")) != std::string::npos;) name.erase(at + 1, 6);
  for (std::size_t end = 0; (end = name.find("::")) != std::string::npos;) {
    std::size_t first = end;
    for (int depth = 0; first > 0; --first) {  // Passes over (anonymous namespace), and a function's parameters.
      const char before = name[first - 1];
      if (depth == 0 && std::string_view(" ,<>(*&").find(before) != std::string_view::npos) break;
      depth += static_cast<int>(before == ')') - static_cast<int>(before == '(');
    }
    name.erase(first, end + 2 - first);
  }
  for (std::size_t at = 0; (at = name.find("long long")) != std::string::npos;) name.erase(at, 5);
  for (std::size_t at = 0; (at = name.find("> >")) != std::string::npos;) name.erase(at + 1, 1);
  return name;
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
