#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "emulate/link/image.hpp"
#include "report/journal.hpp"

namespace curail::tools::emulate {
namespace {

/// The environment without LD_PRELOAD: the program's preloads, such as a sanitizer's, are not for cuobjdump.
std::vector<char*> plain_environment() {
  std::vector<char*> kept;
  for (char** each = environ; each != nullptr && *each != nullptr; ++each) {
    if (!std::string_view(*each).starts_with("LD_PRELOAD=")) kept.push_back(*each);
  }
  kept.push_back(nullptr);
  return kept;
}

std::string read_all(int source) {
  std::string text;
  std::vector<char> chunk(1 << 16);
  for (ssize_t bytes = 0; (bytes = TEMP_FAILURE_RETRY(read(source, chunk.data(), chunk.size()))) > 0;) {
    text.append(chunk.data(), static_cast<std::size_t>(bytes));
  }
  return text;
}

// Read as the library loads, since a program may clear its environment.
const char* const chosen_tool = std::getenv(setting::cuobjdump);

}  // namespace

std::string list_device_code(const std::string& file) {
  const std::string tool = chosen_tool != nullptr ? chosen_tool : "cuobjdump";
  const char* const arguments[] = {tool.c_str(), "-ptx", "-res-usage", "-all", file.c_str(), nullptr};
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) give_up("cannot make a pipe for " + tool + ": " + std::strerror(errno));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, tool.c_str(), &actions, nullptr, const_cast<char**>(arguments), plain_environment().data());
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error != 0)
    give_up("cannot run " + tool + ": " + std::strerror(error) +
            "; set CUOBJDUMP to the path of the toolkit's cuobjdump");
  std::string listing = read_all(ends[0]);
  close(ends[0]);
  int status = 0;  // Stays 0 if the program reaps its children itself.
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  if (status != 0) {
    give_up(tool + " failed on " + file +
            ". Run it with -ptx -all to see why; it must be as new as the nvcc that built the file");
  }
  return listing;
}

}  // namespace curail::tools::emulate
