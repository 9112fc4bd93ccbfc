#include "report/names.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>

namespace curail::tools {
namespace {

/// As in /usr/local/cuda-13.0/include/ or /opt/cuda/12.4/include/.
bool is_in_numbered_toolkit(std::string_view path) noexcept {
  const std::size_t include = path.rfind("/include/");
  if (include == 0 || include == std::string_view::npos) return false;
  const std::string_view folder = path.substr(0, path.find_last_not_of("0123456789.", include - 1) + 1);
  return folder.ends_with("/cuda-") || folder.ends_with("/cuda/") || folder.ends_with("/nvidia/cu");
}

}  // namespace

std::string demangled(std::string_view name) {
  // With nvcc's -rdc=true, a static name follows a prefix that identifies its file.
  if (const std::size_t start = name.rfind("__Z");
      name.starts_with("__nv_static_") && start != std::string_view::npos) {
    name.remove_prefix(start + 1);
  }
  std::string text(name);
  char* const plain = text.starts_with("_Z") ? abi::__cxa_demangle(text.c_str(), nullptr, nullptr, nullptr) : nullptr;
  if (plain != nullptr) text = plain;
  std::free(plain);
  // Numba packs a kernel's options into ABI tags.
  for (std::size_t tag = text.find("[abi:"); tag != std::string::npos; tag = text.find("[abi:", tag))
    text.erase(tag, text.find(']', tag) - tag + 1);
  return text;
}

std::string short_name(std::string_view mangled) {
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

bool is_library_file(std::string_view path) noexcept {
  constexpr std::string_view parts[] = {"-linux/include/", "/cuda/include/",  "/usr/include/",    "/include/c++/",
                                        "/cccl/",          "include/curail/", "/curail/sim/",     "/curail/view/",
                                        "/curail/kernel/", "/curail/copy/",   "/curail/memory/",  "/curail/launch/",
                                        "/curail/tile/",   "/curail/core/",   "/curail/checked/", ".cudafe1.stub.c"};
  return is_in_numbered_toolkit(path) || std::any_of(std::begin(parts), std::end(parts), [=](std::string_view each) {
           return path.find(each) != std::string_view::npos;
         });
}

bool is_algorithm_file(std::string_view path) noexcept {
  return path.find("/cub/") != std::string_view::npos || path.find("/thrust/") != std::string_view::npos;
}

bool is_algorithm(std::string_view name) noexcept {
  return name.starts_with("_ZN3cub") || name.starts_with("_ZN6thrust");
}

bool is_library_function(std::string_view name) noexcept {
  const bool is_mangled = name.starts_with("_Z");
  if (is_mangled) name.remove_prefix(std::min(name.find_first_not_of("_ZNKL"), name.size()));
  for (const std::string_view scope : {"6curail", "4cuda", "6thrust", "3cub", "St", "9__gnu_cxx"}) {
    if (is_mangled && name.starts_with(scope)) return true;
  }
  name.remove_prefix(std::min(name.find_first_not_of("_0123456789"), name.size()));
  return name.starts_with("cuda") && name.size() > 4 && name[4] >= 'A' && name[4] <= 'Z';
}

}  // namespace curail::tools
