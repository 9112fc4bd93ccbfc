// What curail-run tells the libraries that it makes a program load, and how any of them gives up.
#pragma once

#include <unistd.h>

#include <cstdio>
#include <string>

namespace curail::emulator {

/// Environment variables, so that a program's children get them too.
namespace setting {
inline constexpr const char* threads = "CURAIL_DETAIL_RUN_THREADS";
inline constexpr const char* seed = "CURAIL_DETAIL_RUN_SEED";
inline constexpr const char* devices = "CURAIL_DETAIL_RUN_DEVICES";
inline constexpr const char* timeout = "CURAIL_DETAIL_RUN_TIMEOUT";
inline constexpr const char* cuobjdump = "CURAIL_DETAIL_RUN_CUOBJDUMP";
}  // namespace setting

/// As with timeout(1) and env(1).
enum class exit_status : int { timed_out = 124, cannot_emulate = 125, cannot_run = 126, not_found = 127 };

inline void say(const std::string& message) {
  static_cast<void>(std::fflush(stdout));
  static_cast<void>(std::fprintf(stderr, "curail-run: %s\n", message.c_str()));
}

/// Runs none of the program's own code, which might hide the failure or call the runtime again.
[[noreturn]] inline void give_up(const std::string& message, exit_status status = exit_status::cannot_emulate) {
  say(message);
  _exit(static_cast<int>(status));
}

}  // namespace curail::emulator
