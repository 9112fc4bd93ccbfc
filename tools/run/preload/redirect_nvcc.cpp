// Preloaded into a build, so that a Makefile which names nvcc by its path gets the wrapper too. Shells start programs
// with execve, and make with posix_spawn.
#include <dlfcn.h>
#include <spawn.h>
#include <unistd.h>

#include <cstdlib>
#include <string_view>

#include "report/settings.hpp"

namespace {

const char* redirected(const char* path) noexcept {
  const char* const wrapper = std::getenv(curail::tools::setting::adapted_nvcc);
  return wrapper != nullptr && std::string_view(path).ends_with("/nvcc") ? wrapper : path;
}

// Looked up as the library loads, which is not safe after a vfork.
const auto next_execve = reinterpret_cast<decltype(&execve)>(dlsym(RTLD_NEXT, "execve"));
const auto next_spawn = reinterpret_cast<decltype(&posix_spawn)>(dlsym(RTLD_NEXT, "posix_spawn"));

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
[[gnu::visibility("default")]] int execve(const char* path, char* const* words, char* const* environment) noexcept {
  return next_execve(redirected(path), words, environment);
}

[[gnu::visibility("default")]] int posix_spawn(pid_t* child, const char* path,
                                               const posix_spawn_file_actions_t* actions,
                                               const posix_spawnattr_t* attributes, char* const* words,
                                               char* const* environment) {
  return next_spawn(child, redirected(path), actions, attributes, words, environment);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
