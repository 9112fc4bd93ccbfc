// curail-run: replaces itself with the program, in an environment that makes it load the emulator.
#include <getopt.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "common/settings.hpp"
#include "report/json.hpp"
#include "report/suppressions.hpp"

namespace curail::emulator {
namespace {

namespace fs = std::filesystem;

constexpr const char* usage = R"(Usage: curail-run [OPTION]... PROGRAM [ARGUMENT]...
Runs a CUDA program, and any that it starts, on the CPU. Build it with nvcc -cudart shared.

  --threads N        host threads for each kernel (default: one for each core)
  --seed N           shuffle blocks and warps; with --threads 1, a seed repeats exactly (default 0: in order)
  --devices N        how many GPUs the program sees, up to 64 (default 1)
  --timeout SECONDS  stop a kernel that runs longer, and say where its warps stand (default 0: no limit)
  --keep-going       let a bad access or a deadlock end only its kernel, and fail no wait

Bad accesses, mismatched barriers and deadlocks are always found. These look for more:
  --races            races within and between kernels, copies and streams
  --uninitialized    reads of device, shared or local memory that nothing wrote
  --leaks            allocations that are never freed
  --nvtx             accesses that the program's NVTX annotations of its memory forbid
  --profile          sectors, bank conflicts and divergence, for each line
  --trace KERNEL     a table of the kernel's accesses, and a picture in curail-trace.svg
  --suppress FILE    silence the kernels and file:line entries that FILE lists
  --json FILE        write the findings and the profile to FILE too

  --help, --version

It uses the toolkit's cuobjdump, which it looks for at $CUOBJDUMP, else on the PATH and in the toolkit.
The exit status is the program's, or 123 if that is 0 despite a finding, 124 after a timeout, 125 for what cannot be
emulated, 126 if the program cannot be run, and 127 if it is not found.
)";

void set(const char* name, const std::string& value) {
  if (setenv(name, value.c_str(), 1) != 0) give_up(std::string("cannot set ") + name + ": " + std::strerror(errno));
}

void prepend(const char* name, const std::string& value) {
  const std::string before = variable(name);
  set(name, before.empty() ? value : value + ':' + before);
}

template <class Number>
void set_number(const char* name, const char* option, Number least, Number most) {
  const std::string_view text = optarg;
  Number value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || !(value >= least) || !(value <= most)) {
    std::ostringstream message;
    message << option << " takes a " << (std::is_integral_v<Number> ? "whole " : "") << "number from " << least
            << " to " << most << ", not '" << text << "'";
    give_up(message.str());
  }
  set(name, optarg);
}

/// Children may run in other directories.
std::string whole_path(const char* option, const fs::path& path) {
  std::error_code error;
  const fs::path whole = fs::absolute(path, error);
  if (error) give_up(std::string(option) + " cannot use the path '" + path.string() + "': " + error.message());
  return whole;
}

void add_suppressions(const std::string& path) {
  constexpr std::size_t most_read = 16 * suppressions::most_bytes;  // With comments, and in any encoding.
  std::string text(most_read + 1, '\0');
  std::ifstream file(path, std::ios::binary);
  text.resize(static_cast<std::size_t>(file.read(text.data(), most_read + 1).gcount()));
  if (text.size() > most_read) give_up(path + " has more than " + std::to_string(most_read) + " bytes");
  if (!file.eof()) give_up("cannot read " + path + ": " + std::strerror(errno));
  try {
    text = variable(setting::suppressions) + suppressions(text).text();
  } catch (const std::invalid_argument& problem) {
    give_up(path + ':' + problem.what());
  }
  if (text.size() > suppressions::most_bytes) {
    give_up("with " + path + " the suppressions take " + std::to_string(text.size()) + " bytes, and the limit is " +
            std::to_string(suppressions::most_bytes));
  }
  set(setting::suppressions, text);
}

void set_trace(const std::string& kernel) {
  if (kernel.empty()) give_up("--trace takes a kernel's name");
  set(setting::trace, kernel);
  set(setting::picture, whole_path("--trace", "curail-trace.svg"));
}

void set_json(const char* path) {
  set(setting::json, whole_path("--json", path));
  begin_json(path);
}

/// Returns false if there is nothing more to do.
bool read_options(int count, char** arguments) {
  constexpr option options[] = {
      {"threads", required_argument, nullptr, 't'}, {"seed", required_argument, nullptr, 's'},
      {"devices", required_argument, nullptr, 'd'}, {"timeout", required_argument, nullptr, 'o'},
      {"keep-going", no_argument, nullptr, 'g'},    {"races", no_argument, nullptr, 'r'},
      {"uninitialized", no_argument, nullptr, 'u'}, {"leaks", no_argument, nullptr, 'l'},
      {"nvtx", no_argument, nullptr, 'n'},          {"profile", no_argument, nullptr, 'p'},
      {"trace", required_argument, nullptr, 'k'},   {"suppress", required_argument, nullptr, 'q'},
      {"json", required_argument, nullptr, 'j'},    {"help", no_argument, nullptr, 'h'},
      {"version", no_argument, nullptr, 'v'},       {}};
  for (int found = 0; (found = getopt_long(count, arguments, "+h", options, nullptr)) != -1;) {
    switch (found) {
      case 't': set_number(setting::threads, "--threads", 1, 1024); break;
      case 's': set_number<std::uint64_t>(setting::seed, "--seed", 0, UINT64_MAX); break;
      case 'd': set_number(setting::devices, "--devices", 1, 64); break;
      case 'o': set_number(setting::timeout, "--timeout", 0.0, 999'999.0); break;
      case 'g': set(setting::keep_going, "1"); break;
      case 'r': set(setting::races, "1"); break;
      case 'u': set(setting::uninitialized, "1"); break;
      case 'l': set(setting::leaks, "1"); break;
      case 'n': set(setting::nvtx, "1"); break;
      case 'p': set(setting::profile, "1"); break;
      case 'k': set_trace(optarg); break;
      case 'q': add_suppressions(optarg); break;
      case 'j': set_json(optarg); break;
      case 'h': static_cast<void>(std::fputs(usage, stdout)); return false;
      case 'v': std::puts("curail-run " CURAIL_RUN_VERSION ", for CUDA " CURAIL_RUN_CUDA_VERSION); return false;
      default: give_up("--help lists the options");
    }
  }
  if (optind == count) give_up("name a program to run; --help says more");
  return true;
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
  set("NVTX_INJECTION64_PATH", runtime);
}

}  // namespace
}  // namespace curail::emulator

int main(int count, char** arguments) {
  using namespace curail::emulator;
  if (!read_options(count, arguments)) return 0;
  set(setting::cuobjdump, find_cuobjdump());
  choose_libraries();
  execvp(arguments[optind], arguments + optind);
  const int error = errno;
  give_up(std::string("cannot run ") + arguments[optind] + ": " + std::strerror(error),
          error == ENOENT ? exit_status::not_found : exit_status::cannot_run);
}
