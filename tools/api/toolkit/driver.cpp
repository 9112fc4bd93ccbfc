// Finding the driver's entry points, and naming its results.
#include "api/toolkit/driver.hpp"

#include <dlfcn.h>

namespace curail::tools::api {
namespace {

struct signature_change {
  std::string_view name;
  unsigned version;
  const char* symbol;
};

/// The entry points that have more parameters in later versions, newest first.
constexpr signature_change signature_changes[] = {
    {"cuCtxCreate", 12050, "cuCtxCreate_v4"},           {"cuCtxCreate", 11040, "cuCtxCreate_v3"},
    {"cuCtxGetDevice", 13000, "cuCtxGetDevice_v2"},     {"cuCtxSynchronize", 13000, "cuCtxSynchronize_v2"},
    {"cuGetProcAddress", 12000, "cuGetProcAddress_v2"}, {"cuStreamGetCtx", 12050, "cuStreamGetCtx_v2"}};

}  // namespace

/// Finds an entry point here, or else the stand-in libcuda.so.1's refusal.
void* driver_function(std::string_view name, unsigned version) {
  for (const signature_change& each : signature_changes) {
    if (each.name == name && version >= each.version) name = each.symbol;
  }
  for (const char* const file : {"libcudart.so." CURAIL_RUN_CUDA_MAJOR, "libcuda.so.1"}) {
    void* const library = name.starts_with("cuda") ? nullptr : dlopen(file, RTLD_LAZY);
    for (const char* const suffix : {"", "_v2"}) {
      if (void* const found = library != nullptr ? dlsym(library, (std::string(name) + suffix).c_str()) : nullptr)
        return found;
    }
  }
  return nullptr;
}

}  // namespace curail::tools::api

using namespace curail::tools::api;

cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* found) {
  return ::cudaGetDriverEntryPointByVersion(name, function, CUDART_VERSION, flags, found);
}

CUresult cuGetProcAddress(const char* name, void** function, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult* found) {
  if (name == nullptr || function == nullptr) return CUDA_ERROR_INVALID_VALUE;
  *function = nullptr;
  for (const char* const suffix : {"_v2_ptsz", "_v2_ptds", "_ptsz", "_ptds", ""}) {  // All but the last are refusals.
    const bool is_wanted = *suffix == '\0' || flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
    if (*function == nullptr && is_wanted)
      *function = driver_function(name + std::string(suffix), static_cast<unsigned>(version));
  }
  if (found != nullptr)
    *found = *function != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  return CUDA_SUCCESS;
}

/// The form without the last parameter, which cuda.h hides behind a macro.
[[gnu::visibility("default")]] CUresult old_proc_address(const char* name, void** function, int version,
                                                         cuuint64_t flags) __asm__("cuGetProcAddress");

CUresult old_proc_address(const char* name, void** function, int version, cuuint64_t flags) {
  const CUresult result = ::cuGetProcAddress(name, function, version, flags, nullptr);
  return result == CUDA_SUCCESS && *function == nullptr ? CUDA_ERROR_NOT_FOUND : result;
}

/// Knows the results that this library's driver functions give.
CUresult cuGetErrorName(CUresult result, const char** name) {
#define NAMED(suffix) {CUDA_##suffix, "CUDA_" #suffix}
  static const std::map<CUresult, const char*> names{NAMED(SUCCESS),
                                                     NAMED(ERROR_INVALID_VALUE),
                                                     NAMED(ERROR_OUT_OF_MEMORY),
                                                     NAMED(ERROR_NOT_INITIALIZED),
                                                     NAMED(ERROR_NO_DEVICE),
                                                     NAMED(ERROR_INVALID_DEVICE),
                                                     NAMED(ERROR_INVALID_CONTEXT),
                                                     NAMED(ERROR_NO_BINARY_FOR_GPU),
                                                     NAMED(ERROR_INVALID_HANDLE),
                                                     NAMED(ERROR_NOT_FOUND),
                                                     NAMED(ERROR_NOT_READY),
                                                     NAMED(ERROR_ILLEGAL_ADDRESS),
                                                     NAMED(ERROR_LAUNCH_OUT_OF_RESOURCES),
                                                     NAMED(ERROR_ASSERT),
                                                     NAMED(ERROR_ILLEGAL_INSTRUCTION),
                                                     NAMED(ERROR_MISALIGNED_ADDRESS),
                                                     NAMED(ERROR_INVALID_ADDRESS_SPACE),
                                                     NAMED(ERROR_INVALID_PC),
                                                     NAMED(ERROR_LAUNCH_FAILED),
                                                     NAMED(ERROR_NOT_PERMITTED),
                                                     NAMED(ERROR_NOT_SUPPORTED),
                                                     NAMED(ERROR_INVALID_CLUSTER_SIZE)};
#undef NAMED
  const auto found = names.find(result);
  if (name != nullptr) *name = found != names.end() ? found->second : nullptr;
  return name != nullptr && *name != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult result, const char** sentence) {
  const CUresult known = ::cuGetErrorName(result, sentence);
  if (known == CUDA_SUCCESS) *sentence = describe_error(static_cast<cudaError_t>(result)).sentence;
  return known;
}
