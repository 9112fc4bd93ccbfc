// Tells the code of libraries from the user's own, at which reports point.
#pragma once

#include <algorithm>
#include <string_view>

namespace curail::sim::detail {

/// As in /usr/local/cuda-13.0/include/ or /opt/cuda/12.4/include/.
inline bool is_in_numbered_toolkit(std::string_view path) noexcept {
  const std::size_t include = path.rfind("/include/");
  if (include == 0 || include == std::string_view::npos) return false;
  const std::string_view folder = path.substr(0, path.find_last_not_of("0123456789.", include - 1) + 1);
  return folder.ends_with("/cuda-") || folder.ends_with("/cuda/") || folder.ends_with("/nvidia/cu");
}

inline bool is_library_file(std::string_view path) noexcept {
  constexpr std::string_view parts[] = {"-linux/include/", "/cuda/include/",  "/usr/include/",   "/include/c++/",
                                        "/cccl/",          "include/curail/", "/curail/sim/",    "/curail/view/",
                                        "/curail/kernel/", "/curail/copy/",   "/curail/memory/", "/curail/launch/",
                                        ".cudafe1.stub.c"};
  return is_in_numbered_toolkit(path) || std::any_of(std::begin(parts), std::end(parts), [=](std::string_view each) {
           return path.find(each) != std::string_view::npos;
         });
}

/// Of a library's file: whether it is CUB's or Thrust's.
inline bool is_algorithm_file(std::string_view path) noexcept {
  return path.find("/cub/") != std::string_view::npos || path.find("/thrust/") != std::string_view::npos;
}

/// Whether a mangled name is CUB's or Thrust's.
inline bool is_algorithm(std::string_view name) noexcept {
  return name.starts_with("_ZN3cub") || name.starts_with("_ZN6thrust");
}

/// By its mangled name, for code with no lines.
inline bool is_library_function(std::string_view name) noexcept {
  if (name.starts_with("_Z")) name.remove_prefix((std::min)(name.find_first_not_of("_ZNKL0123456789"), name.size()));
  constexpr std::string_view starts[] = {"curail", "cuda", "__cuda", "thrust", "cub", "St", "__gnu_cxx"};
  return std::any_of(std::begin(starts), std::end(starts),
                     [=](std::string_view each) { return name.starts_with(each); });
}

}  // namespace curail::sim::detail
