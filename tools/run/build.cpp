#include "run/build.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <string_view>

#include "report/journal.hpp"
#include "run/options.hpp"
#include "run/toolkit.hpp"

namespace curail::tools {
namespace {

namespace fs = std::filesystem;

bool is_among(std::string_view word, std::initializer_list<std::string_view> some) {
  return std::ranges::count(some, word) != 0;
}

/// Escapes what a shell would split or expand.
std::string escaped(std::string_view text) {
  std::string result;
  for (const char each : text) {
    if (std::string_view(" \t\"'\\$`&|;<>()*?[]#~!{}").find(each) != std::string_view::npos) result += '\\';
    result += each;
  }
  return result;
}

void link_entries(const fs::path& from, const fs::path& into, std::string_view except) {
  fs::create_directories(into);
  for (const fs::directory_entry& each : fs::directory_iterator(from)) {
    std::error_code exists_already;
    if (each.path().filename() != except)
      fs::create_symlink(each.path(), into / each.path().filename(), exists_already);
  }
}

/// A copy of the toolkit made of links, with the wrapper as its nvcc. It lasts, since CMake remembers its compiler's
/// path.
fs::path mirror_toolkit(const fs::path& nvcc) {
  const std::string script = "#!/bin/sh\nexec " + escaped(fs::read_symlink("/proc/self/exe").string()) + ' ' + as_nvcc +
                             ' ' + escaped(nvcc.string()) + " \"$@\"\n";
  const std::string cache = variable("XDG_CACHE_HOME");
  const fs::path root = fs::absolute(cache.empty() ? fs::path(variable("HOME")) / ".cache" : fs::path(cache)) /
                        "curail" / ("toolkit-" + std::to_string(std::hash<std::string>()(script)));
  link_entries(nvcc.parent_path().parent_path(), root, "bin");
  link_entries(nvcc.parent_path(), root / "bin", "nvcc");
  if (fs::exists(root / "bin/nvcc")) return root;
  const fs::path draft = root / ("nvcc." + std::to_string(getpid()));
  if (!(std::ofstream(draft) << script << std::flush))
    give_up("cannot write " + draft.string() + "; set XDG_CACHE_HOME to another place");
  fs::permissions(draft, fs::perms::owner_exec, fs::perm_options::add);
  fs::rename(draft, root / "bin/nvcc");
  return root;
}

void append(const char* name, const std::string& value) { set_variable(name, variable(name) + ' ' + value); }

/// For programs that the host compiler links. The shared runtime comes first, so nothing is taken from a static one.
void prefer_shared_runtime(const fs::path& toolkit) {
  for (const char* const folder : {"lib64", "lib"}) {
    const fs::path runtime = toolkit / folder / ("libcudart.so." CURAIL_RUN_CUDA_MAJOR);
    if (!fs::exists(runtime)) continue;
    for (const std::string& word : {std::string("--push-state"), std::string("--no-as-needed"), runtime.string(),
                                    std::string("--pop-state"), "-rpath=" + runtime.parent_path().string()})
      append("LDFLAGS", "-Xlinker " + escaped(word));  // The one spelling that nvcc takes too.
    return;
  }
}

}  // namespace

void adapt_builds() {
  if (variable("CUDACXX") == variable(setting::adapted_nvcc, "none")) return;  // An outer run has done it.
  const fs::path given = find_toolkit_program("nvcc", "CUDACXX");
  if (given.empty()) give_up("--build cannot find nvcc; put it on the PATH, or set CUDACXX to its path");
  const fs::path nvcc = fs::canonical(given), toolkit = mirror_toolkit(nvcc), wrapper = toolkit / "bin/nvcc";
  set_variable("PATH", (toolkit / "bin").string() + ':' + variable("PATH"));
  set_variable("CUDACXX", wrapper);
  set_variable(setting::adapted_nvcc, wrapper);
  if (variable("CUDA_HOME").empty()) set_variable("CUDA_HOME", toolkit);
  prefer_shared_runtime(nvcc.parent_path().parent_path());
  say("building with " + printable(nvcc.string()) + " for sm_90, with PTX, line information and the shared runtime");
}

void run_adapted_nvcc(char** words) {
  std::vector<const char*> kept{*words};
  bool is_specific = false, is_debug = false, is_one_output = false;
  for (char** next = words + 1; *next != nullptr; ++next) {
    const std::string_view word = *next, option = word.substr(0, word.find('='));
    const bool value_follows = option == word && next[1] != nullptr;
    if (is_among(option, {"-arch", "--gpu-architecture", "-code", "--gpu-code", "-gencode", "--generate-code",
                          "-cudart", "--cudart"})) {
      if (value_follows) ++next;
      is_specific = is_specific || std::string_view(*next).find("_90a") != std::string_view::npos;
    } else if (!is_among(word, {"-dlto", "--dlink-time-opt", "-lcudart_static"})) {
      kept.push_back(*next);
      const bool is_for_other_tool = word.starts_with("-X") || word.ends_with("-options") || word == "-o";
      if (is_for_other_tool && value_follows) kept.push_back(*++next);
    }
    is_debug = is_debug || is_among(word, {"-G", "--device-debug"});
    is_one_output = is_one_output || is_among(word, {"-ptx", "--ptx", "-cubin", "--cubin"});
  }
  // -arch=sm_90a would compile for plain sm_90 too, where wgmma is an error.
  const char* const specific = is_one_output ? "-arch=sm_90a" : "-gencode=arch=compute_90a,code=[sm_90a,compute_90a]";
  kept.insert(kept.begin() + 1, {"-cudart=shared", is_specific ? specific : "-arch=sm_90"});
  if (!is_debug) kept.insert(kept.begin() + 1, "-lineinfo");
  kept.push_back(nullptr);
  unsetenv(setting::adapted_nvcc);  // That nvcc may be a script which starts another.
  execv(kept[0], const_cast<char**>(kept.data()));
  give_up(std::string("cannot run ") + kept[0] + ": " + std::strerror(errno), exit_status::cannot_run);
}

}  // namespace curail::tools
