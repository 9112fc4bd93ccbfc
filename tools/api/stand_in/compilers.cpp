// Makes NVRTC and nvJitLink give PTX where a client asks for machine code. The client loads it like any other image.
// Their handles and results are spelled here as pointers and integers, so that the build needs neither header.
#include <dlfcn.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "api/stand_in/grid_barrier.hpp"

namespace {

constexpr const char* nvrtc = "libnvrtc.so." CURAIL_RUN_CUDA_MAJOR;
constexpr const char* jit_link = "libnvJitLink.so." CURAIL_RUN_CUDA_MAJOR;

/// Returns 1, a failure in both libraries, if there is no such function.
template <class... Arguments>
int call_real(const char* library, const char* name, Arguments... arguments) {
  void* const loaded = dlopen(library, RTLD_LAZY);
  void* const function = loaded != nullptr ? dlsym(loaded, name) : nullptr;
  return function != nullptr ? reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) : 1;
}

bool has(const std::vector<const char*>& options, std::initializer_list<std::string_view> spellings) {
  return std::ranges::find_first_of(options, spellings) != options.end();
}

constexpr int ptx_input = 2, library_input = 6;

/// PTX inputs are only joined, since the emulator links them. nvJitLink compiles the others.
struct link_job {
  /// A static library gives no PTX without link-time optimisation. It is most often the device runtime, for a grid's
  /// barrier; any other function is refused by name if it is called.
  bool replaces_library(int type) {
    if (type != library_input || is_optimised) return false;
    ptx += curail::tools::api::grid_barrier_ptx;
    return true;
  }

  std::string ptx;
  bool has_other_inputs = false;
  bool is_optimised = false;
};

std::mutex jobs_mutex;
std::map<void*, link_job> jobs;

link_job& job_for(void* handle) {
  const std::lock_guard held(jobs_mutex);
  return jobs[handle];
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int nvrtcCompileProgram(void* program, int count, const char* const* given) {
  std::vector<const char*> options(given, given + std::max(count, 0));
  if (!has(options, {"-G", "--device-debug", "-lineinfo", "--generate-line-info"})) options.push_back("-lineinfo");
  int major = 0, minor = 0;
  call_real(nvrtc, "nvrtcVersion", &major, &minor);
  // The cache needs the driver's private interface.
  if ((major > 12 || minor >= 9) && !has(options, {"-no-cache", "--no-cache"})) options.push_back("-no-cache");
  return call_real(nvrtc, __func__, program, static_cast<int>(options.size()), options.data());
}

int nvrtcGetCUBINSize(void* program, std::size_t* bytes) { return call_real(nvrtc, "nvrtcGetPTXSize", program, bytes); }
int nvrtcGetCUBIN(void* program, char* to) { return call_real(nvrtc, "nvrtcGetPTX", program, to); }

int nvJitLinkCreate(void** handle, unsigned count, const char** given) {
  std::vector<const char*> options(given, given + count);
  if (has(options, {"-lto"}) && !has(options, {"-ptx"})) options.push_back("-ptx");
  if (!has(options, {"-g", "-lineinfo"})) options.push_back("-lineinfo");
  if (!has(options, {"-no-cache"})) options.push_back("-no-cache");
  const int result = call_real(jit_link, __func__, handle, static_cast<unsigned>(options.size()), options.data());
  if (result == 0) job_for(*handle).is_optimised = has(options, {"-lto"});
  return result;
}

int nvJitLinkDestroy(void** handle) {
  if (const std::lock_guard held(jobs_mutex); handle != nullptr) jobs.erase(*handle);
  return call_real(jit_link, __func__, handle);
}

int nvJitLinkAddData(void* handle, int type, const char* data, std::size_t bytes, const char* name) {
  link_job& job = job_for(handle);
  if (job.replaces_library(type)) return 0;
  job.has_other_inputs = job.has_other_inputs || type != ptx_input;
  if (type != ptx_input) return call_real(jit_link, __func__, handle, type, data, bytes, name);
  job.ptx.append(data, std::find(data, data + bytes, '\0')) += '\n';
  return 0;
}

int nvJitLinkAddFile(void* handle, int type, const char* path) {
  if (job_for(handle).replaces_library(type)) return 0;
  job_for(handle).has_other_inputs = true;
  return call_real(jit_link, __func__, handle, type, path);
}

int nvJitLinkComplete(void* handle) {
  link_job& job = job_for(handle);
  if (!job.has_other_inputs) return 0;
  std::size_t bytes = 0;
  if (const int failure = call_real(jit_link, __func__, handle)) return failure;
  if (const int failure = call_real(jit_link, "nvJitLinkGetLinkedPtxSize", handle, &bytes)) return failure;
  std::vector<char> linked(bytes + 1);
  const int result = call_real(jit_link, "nvJitLinkGetLinkedPtx", handle, linked.data());
  job.ptx += linked.data();
  return result;
}

int nvJitLinkGetLinkedCubinSize(void* handle, std::size_t* bytes) { return *bytes = job_for(handle).ptx.size() + 1, 0; }

int nvJitLinkGetLinkedCubin(void* handle, char* to) {
  const std::string& ptx = job_for(handle).ptx;
  std::copy_n(ptx.c_str(), ptx.size() + 1, to);
  return 0;
}
}
#pragma GCC visibility pop
