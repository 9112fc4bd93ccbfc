// What curail-run tells the libraries that it makes a program load.
#pragma once

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <utility>
#include <vector>

namespace curail::tools {

/// Environment variables, so that a program's children get them too.
namespace setting {
inline constexpr const char* threads = "CURAIL_DETAIL_RUN_THREADS";
inline constexpr const char* seed = "CURAIL_DETAIL_RUN_SEED";
inline constexpr const char* devices = "CURAIL_DETAIL_RUN_DEVICES";
inline constexpr const char* timeout = "CURAIL_DETAIL_RUN_TIMEOUT";
inline constexpr const char* cuobjdump = "CURAIL_DETAIL_RUN_CUOBJDUMP";
inline constexpr const char* keep_going = "CURAIL_DETAIL_RUN_KEEP_GOING";
inline constexpr const char* races = "CURAIL_DETAIL_RUN_RACES";
inline constexpr const char* uninitialized = "CURAIL_DETAIL_RUN_UNINITIALIZED";
inline constexpr const char* leaks = "CURAIL_DETAIL_RUN_LEAKS";
inline constexpr const char* nvtx = "CURAIL_DETAIL_RUN_NVTX";
inline constexpr const char* profile = "CURAIL_DETAIL_RUN_PROFILE";
inline constexpr const char* trace = "CURAIL_DETAIL_RUN_TRACE";
inline constexpr const char* picture = "CURAIL_DETAIL_RUN_PICTURE";
inline constexpr const char* suppressions = "CURAIL_DETAIL_RUN_SUPPRESSIONS";
inline constexpr const char* journals = "CURAIL_DETAIL_RUN_JOURNALS";
inline constexpr const char* adapted_nvcc = "CURAIL_DETAIL_RUN_NVCC";
}  // namespace setting

inline std::string variable(const char* name, const std::string& otherwise = {}) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : otherwise;
}

/// The checks that the command line has enabled.
struct checks {
  /// Cached by the first call, since a program may clear its environment.
  static const checks& wanted() {
    static const auto* const read = new checks;
    return *read;
  }

  [[nodiscard]] bool need_observers() const noexcept {
    return races || uninitialized || nvtx || profile || !trace.empty();
  }

  /// The enabled checks, by their options' names.
  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> all;
    for (const auto& [name, is_on] :
         {std::pair("races", races), {"uninitialized", uninitialized}, {"leaks", leaks}, {"nvtx", nvtx}}) {
      if (is_on) all.emplace_back(name);
    }
    return all;
  }

  bool keep_going = !variable(setting::keep_going).empty();
  bool races = !variable(setting::races).empty();
  bool uninitialized = !variable(setting::uninitialized).empty();
  bool leaks = !variable(setting::leaks).empty();
  bool nvtx = !variable(setting::nvtx).empty();
  bool profile = !variable(setting::profile).empty();
  std::string trace = variable(setting::trace);
  std::string picture = variable(setting::picture);
  std::string suppressions = variable(setting::suppressions);
};

/// From 124 on, as with timeout(1) and env(1).
enum class exit_status : int {
  found_bugs = 123,
  timed_out = 124,
  cannot_emulate = 125,
  cannot_run = 126,
  not_found = 127
};

inline void print(const std::string& lines) {
  static_cast<void>(std::fflush(stdout));
  static_cast<void>(std::fputs(lines.c_str(), stderr));
}

inline void say(const std::string& message) { print("curail-run: " + message + '\n'); }

}  // namespace curail::tools
