#include "run/options.hpp"

#include <getopt.h>

#include <cerrno>
#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "report/journal.hpp"
#include "report/suppressions.hpp"

namespace curail::tools {
namespace {

namespace fs = std::filesystem;

constexpr const char* usage = R"(Usage: curail-run [OPTION]... PROGRAM [ARGUMENT]...
Runs a CUDA program, and any that it starts, on the CPU. Build it with nvcc -cudart shared, or with --build.

  --build            PROGRAM is a build, such as make or cmake: have its nvcc make programs that suit the emulator
  --threads N        host threads for each kernel (default: one for each core)
  --seed N           shuffle blocks and warps; with --threads 1, a seed repeats exactly (default 0: in lockstep)
  --devices N        how many GPUs the program sees, up to 64 (default 1)
  --timeout SECONDS  stop a kernel that runs longer, and say where its warps stand (default 0: no limit)
  --keep-going       go on past a bad access, and fail no wait for it or for a deadlock

Bad accesses, mismatched barriers, deadlocks, failed assertions and refused calls are always found. So are races and
unwritten reads, unless checks are named; then only those run:
  --races            races within and between kernels, copies and streams
  --uninitialized    reads of device, shared or local memory that nothing wrote
  --leaks            allocations that are never freed
  --nvtx             accesses that the program's NVTX annotations of its memory forbid
  --fast             none of the four

  --profile          sectors, bank conflicts and divergence, for each line
  --trace KERNEL     a table of the kernel's accesses, and a picture in curail-trace.svg
  --suppress FILE    silence the kernels and file:line entries that FILE lists
  --json FILE        write the findings and the profile to FILE too
  --sarif FILE       write the findings to FILE in SARIF, which code hosts show beside the lines

  --help, --version

It uses the toolkit's cuobjdump, which it looks for at $CUOBJDUMP, else on the PATH and in the toolkit.
The exit status is the program's, unless that is 0 and any process of the run had a finding (123), a timeout (124) or
something that cannot be emulated (125). It is 126 if the program cannot be run, and 127 if it is not found.
)";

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
  set_variable(name, optarg);
}

/// The option's value, unless it looks like the next option.
std::string name_for(const char* option, const char* what) {
  if (*optarg == '\0' || *optarg == '-') give_up(std::string(option) + " takes " + what + ", not '" + optarg + "'");
  return optarg;
}

/// An absolute path, since children may change directory, with symlinks resolved so that a linked report stays a link.
fs::path whole_path(const char* option, const fs::path& path) {
  std::error_code error;
  fs::path whole = fs::absolute(path, error);
  if (!error) whole = fs::weakly_canonical(whole, error);
  if (error) give_up(std::string(option) + " cannot use the path '" + path.string() + "': " + error.message());
  return whole;
}

void add_suppressions(const std::string& path) {
  constexpr std::size_t most_read = 16 * suppressions::most_bytes;  // Room for comments and for UTF-16.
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
  set_variable(setting::suppressions, text);
}

void set_trace(const std::string& kernel) {
  set_variable(setting::trace, kernel);
  set_variable(setting::picture, whole_path("--trace", "curail-trace.svg"));
}

/// A nested run inherits the outer run's checks, unless it has --fast.
void choose_checks(const std::vector<const char*>& named, bool is_fast) {
  for (const char* const each : {setting::races, setting::uninitialized, setting::leaks, setting::nvtx}) {
    if (is_fast) unsetenv(each);
  }
  for (const char* const each : named) set_variable(each, "1");
  if (is_fast || !named.empty() || !variable(setting::journals).empty()) return;
  set_variable(setting::races, "1");
  set_variable(setting::uninitialized, "1");
}

}  // namespace

void set_variable(const char* name, const std::string& value) {
  if (setenv(name, value.c_str(), 1) != 0) give_up(std::string("cannot set ") + name + ": " + std::strerror(errno));
}

std::optional<command> read_options(int count, char** arguments) {
  constexpr option options[] = {{"threads", required_argument, nullptr, 't'},
                                {"seed", required_argument, nullptr, 's'},
                                {"devices", required_argument, nullptr, 'd'},
                                {"timeout", required_argument, nullptr, 'o'},
                                {"keep-going", no_argument, nullptr, 'g'},
                                {"races", no_argument, nullptr, 'r'},
                                {"uninitialized", no_argument, nullptr, 'u'},
                                {"leaks", no_argument, nullptr, 'l'},
                                {"nvtx", no_argument, nullptr, 'n'},
                                {"profile", no_argument, nullptr, 'p'},
                                {"trace", required_argument, nullptr, 'k'},
                                {"suppress", required_argument, nullptr, 'q'},
                                {"json", required_argument, nullptr, 'j'},
                                {"help", no_argument, nullptr, 'h'},
                                {"version", no_argument, nullptr, 'v'},
                                {"fast", no_argument, nullptr, 'f'},
                                {"build", no_argument, nullptr, 'b'},
                                {"sarif", required_argument, nullptr, 'a'},
                                {}};
  command given{};
  std::vector<const char*> checks;
  bool is_fast = false;
  for (int found = 0; (found = getopt_long(count, arguments, "+h", options, nullptr)) != -1;) {
    switch (found) {
      case 't': set_number(setting::threads, "--threads", 1, 1024); break;
      case 's': set_number<std::uint64_t>(setting::seed, "--seed", 0, UINT64_MAX); break;
      case 'd': set_number(setting::devices, "--devices", 1, 64); break;
      case 'o': set_number(setting::timeout, "--timeout", 0.0, 999'999.0); break;
      case 'g': set_variable(setting::keep_going, "1"); break;
      case 'r': checks.push_back(setting::races); break;
      case 'u': checks.push_back(setting::uninitialized); break;
      case 'l': checks.push_back(setting::leaks); break;
      case 'n': checks.push_back(setting::nvtx); break;
      case 'f': is_fast = true; break;
      case 'p': set_variable(setting::profile, "1"); break;
      case 'k': set_trace(name_for("--trace", "a kernel's name")); break;
      case 'q': add_suppressions(name_for("--suppress", "a file's name")); break;
      case 'b': given.is_build = true; break;
      case 'a': given.sarif = whole_path("--sarif", name_for("--sarif", "a file's name")); break;
      case 'j': given.report = whole_path("--json", name_for("--json", "the report's name")); break;
      case 'h': static_cast<void>(std::fputs(usage, stdout)); return {};
      case 'v': std::puts("curail-run " CURAIL_RUN_VERSION ", for CUDA " CURAIL_RUN_CUDA_VERSION); return {};
      default: give_up("--help lists the options");
    }
  }
  if (optind == count) give_up("name a program to run; --help says more");
  choose_checks(checks, is_fast);
  if (!given.sarif.empty() && given.sarif == given.report) give_up("--json and --sarif need different files");
  given.words = arguments + optind;
  return given;
}

}  // namespace curail::tools
