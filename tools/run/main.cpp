// curail-run: runs a program in an environment that makes it load the emulator, and gives one verdict on all of it.
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <system_error>

#include "report/journal.hpp"
#include "run/build.hpp"
#include "run/options.hpp"
#include "run/process.hpp"
#include "run/report.hpp"
#include "run/sarif.hpp"
#include "run/toolkit.hpp"

namespace curail::tools {
namespace {

namespace fs = std::filesystem;

void prepend(const char* name, const std::string& value) {
  const std::string before = variable(name);
  set_variable(name, before.empty() ? value : value + ':' + before);
}

fs::path find_cuobjdump() {
  const fs::path found = find_toolkit_program("cuobjdump", "CUOBJDUMP", CURAIL_RUN_CUOBJDUMP);
  if (!found.empty()) return found;
  give_up("cannot find " + variable("CUOBJDUMP", "cuobjdump") +
          ", which reads a program's PTX. It comes with the CUDA toolkit and as the package cuda-cuobjdump; "
          "put it on the PATH, or set CUOBJDUMP to its path");
}

/// A preloaded library with the runtime's soname wins over any RPATH.
void choose_libraries(bool is_build) {
  std::error_code ignored;
  const fs::path folder =
      (fs::read_symlink("/proc/self/exe", ignored).parent_path() / CURAIL_RUN_LIBRARIES).lexically_normal();
  const fs::path runtime = folder / CURAIL_RUN_RUNTIME;
  if (!fs::exists(runtime, ignored)) give_up(runtime.string() + " is missing; install curail again");
  if (folder.string().find_first_of(":;") != std::string::npos) {
    give_up("the loader cannot be told of " + folder.string() + "; install curail to a path without ':' or ';'");
  }
  prepend("LD_LIBRARY_PATH", folder);
  const auto preload = [](const fs::path& library) {
    prepend("LD_PRELOAD", library.string().find(' ') == std::string::npos ? library : library.filename());
  };
  if (is_build) preload(folder / "libcurail_build.so");
  preload(folder / "libcurail_handles.so");
  preload(runtime);
  prepend("PYTHONPATH", folder / "python");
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
  if (!given.sarif.empty()) report.write_sarif(given.sarif);
  if (!given.is_build || report.has_news()) report.print_summary();
  return {report.status(), WIFSIGNALED(ending) ? WTERMSIG(ending) : 0};
}

}  // namespace
}  // namespace curail::tools

int main(int count, char** arguments) try {
  using namespace curail::tools;
  if (count > 2 && std::string_view(arguments[1]) == as_nvcc) run_adapted_nvcc(arguments + 2);
  const std::optional<command> given = read_options(count, arguments);
  if (!given) return 0;
  if (!given->report.empty()) require_room_for_report(given->report);
  if (!given->sarif.empty()) clear_room_for_sarif(given->sarif);
  if (given->is_build) adapt_builds();
  set_variable(setting::cuobjdump, find_cuobjdump());
  choose_libraries(given->is_build);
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
