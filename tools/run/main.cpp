// curail-run: runs a program in an environment that makes it load the emulator, and gives one verdict on all of it.
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <sstream>
#include <system_error>
#include <vector>

#include "report/journal.hpp"
#include "run/options.hpp"
#include "run/process.hpp"
#include "run/report.hpp"

namespace curail::tools {
namespace {

namespace fs = std::filesystem;

void prepend(const char* name, const std::string& value) {
  const std::string before = variable(name);
  set_variable(name, before.empty() ? value : value + ':' + before);
}

bool is_program(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && ::access(path.c_str(), X_OK) == 0;
}

fs::path find_cuobjdump() {
  const std::string given = variable("CUOBJDUMP"), name = given.empty() ? "cuobjdump" : given;
  std::vector<fs::path> places;
  if (name.find('/') != std::string::npos) {
    places = {name};
  } else {
    std::istringstream path(variable("PATH"));
    for (std::string folder; std::getline(path, folder, ':');) places.push_back(fs::path(folder) / name);
    for (const std::string& toolkit : {variable("CUDA_HOME"), variable("CUDA_PATH"), std::string("/usr/local/cuda")}) {
      if (!toolkit.empty()) places.push_back(fs::path(toolkit) / "bin" / name);
    }
    if (given.empty()) places.emplace_back(CURAIL_RUN_CUOBJDUMP);
  }
  for (const fs::path& place : places) {
    if (is_program(place)) return fs::absolute(place);
  }
  give_up("cannot find " + name +
          ", which reads a program's PTX. It comes with the CUDA toolkit and as the package cuda-cuobjdump; "
          "put it on the PATH, or set CUOBJDUMP to its path");
}

/// A preloaded library with the runtime's soname wins over any RPATH.
void choose_libraries() {
  std::error_code ignored;
  const fs::path folder =
      (fs::read_symlink("/proc/self/exe", ignored).parent_path() / CURAIL_RUN_LIBRARIES).lexically_normal();
  const fs::path runtime = folder / CURAIL_RUN_RUNTIME;
  if (!fs::exists(runtime, ignored)) give_up(runtime.string() + " is missing; install curail again");
  if (folder.string().find_first_of(":;") != std::string::npos) {
    give_up("the loader cannot be told of " + folder.string() + "; install curail to a path without ':' or ';'");
  }
  prepend("LD_LIBRARY_PATH", folder);
  prepend("LD_PRELOAD", runtime.string().find(' ') == std::string::npos ? runtime : runtime.filename());
  prepend("ASAN_OPTIONS", "verify_asan_link_order=0");  // The emulator replaces nothing that AddressSanitizer does.
  if (variable(setting::nvtx).empty()) return;
  if (std::string_view(CURAIL_RUN_CUDA_MAJOR) == "12") give_up("--nvtx needs an emulator that was built with CUDA 13");
  set_variable("NVTX_INJECTION64_PATH", runtime);
}

/// The temporary folder for the journals. A nested run's lies inside the outer run's, and is deleted with that.
class journal_folder {
 public:
  journal_folder() {
    fs::path parent = variable(is_nested_ ? setting::journals : "TMPDIR");
    if (parent.empty()) parent = "/tmp";
    std::string name = fs::absolute(parent / "curail-run.XXXXXX");
    if (mkdtemp(name.data()) != nullptr) path = name;
    if (!path.empty() && std::ofstream(path / journal::complete_mark)) return;
    const std::string reason = std::strerror(errno);
    rmdir(path.c_str());
    give_up("cannot make a folder in " + parent.string() + ": " + reason + "; set TMPDIR to another place");
  }

  ~journal_folder() {
    std::error_code ignored;
    if (!is_nested_) fs::remove_all(path, ignored);
  }

  journal_folder(const journal_folder&) = delete;
  journal_folder& operator=(const journal_folder&) = delete;

  fs::path path;

 private:
  bool is_nested_ = ::access(variable(setting::journals).c_str(), W_OK) == 0;
};

struct verdict {
  int status, signal;
};

/// Throws std::system_error if the program cannot be started.
verdict run(const command& given) {
  const journal_folder journals;
  set_variable(setting::journals, journals.path);
  child_process program(given.words);
  run_report report;
  if (!given.report.empty()) report.write(given.report);  // An "unfinished" report, in case curail-run is killed.
  const int ending = program.wait();
  report.finish(journals.path, ending, program.wait_for_orphans(open(journals.path.c_str(), O_RDONLY)));
  if (!given.report.empty()) report.write(given.report);
  report.print_summary();
  return {report.status(), WIFSIGNALED(ending) ? WTERMSIG(ending) : 0};
}

}  // namespace
}  // namespace curail::tools

int main(int count, char** arguments) try {
  using namespace curail::tools;
  const std::optional<command> given = read_options(count, arguments);
  if (!given) return 0;
  if (!given->report.empty()) require_room_for_report(given->report);
  set_variable(setting::cuobjdump, find_cuobjdump());
  choose_libraries();
  try {
    const auto [status, signal] = run(*given);
    if (signal != 0) die_by(signal);
    return status;
  } catch (const std::system_error& failure) {
    give_up(std::string("cannot run ") + given->words[0] + ": " + failure.code().message(),
            failure.code().value() == ENOENT ? exit_status::not_found : exit_status::cannot_run);
  }
} catch (const std::exception& failure) {
  curail::tools::give_up(failure.what());
}
