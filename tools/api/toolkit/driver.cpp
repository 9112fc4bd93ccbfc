// The driver functions that the curail library uses on a GPU, beyond those in api/driver.cpp.
#include "api/toolkit/driver.hpp"

#include <dlfcn.h>

#include <cstring>

#include "api/launches.hpp"
#include "device/transfers.hpp"
#include "report/journal.hpp"

namespace curail::tools::api {
namespace {

/// The driver's cuMemsetD16Async and cuMemsetD32Async.
template <class Word>
int fill_words(char* to, Word value, std::size_t count, cudaStream_t handle) {
  const auto queue = [=] {
    const stream_pointer stream = stream_for(handle);
    work fill{.kind = work_kind::set,
              .written = {to, count * sizeof value},
              .bytes = {count * sizeof value, 1, 1},
              .value = static_cast<int>(value),
              .value_bytes = sizeof value};
    if (count == 0) return;
    classify(fill.written, fill.bytes, stream->capture != nullptr, true);
    demand(!fill.written.is_pageable && address_of(to) % sizeof value == 0);
    submit(stream, std::move(fill));
  };
  return driver_call([&] { return call("cuMemsetAsync", queue); });
}

/// The driver's cuLaunchKernelEx. A CUlaunchConfig is a cudaLaunchConfig_t with a 32-bit shared memory size.
int launch_by_driver(const void* given, const void* kernel, void** arguments, void** extra) {
  struct {
    dim3 grid, block;
    unsigned shared_bytes;
    cudaStream_t stream;
    cudaLaunchAttribute* attributes;
    unsigned count;
  } own;
  if (extra != nullptr) give_up("the emulator does not support cuLaunchKernelEx with arguments in `extra`");
  std::memcpy(static_cast<void*>(&own), given, sizeof own);
  const cudaLaunchConfig_t config{own.grid, own.block, own.shared_bytes, own.stream, own.attributes, own.count};
  return driver_call([&] { return launch_as("cuLaunchKernelEx", &config, kernel, arguments); });
}

template <auto Function, class... Parameters>
void* driver_twin(cudaError_t (* /*same*/)(Parameters...)) {
  return reinterpret_cast<void*>(+[](Parameters... given) { return driver_call([=] { return Function(given...); }); });
}

}  // namespace

/// Implements the driver functions that curail calls. Others are exported, or else the stand-in libcuda.so.1 refuses.
void* driver_function(std::string_view name) {
  if (name == "cuEventRecord") return driver_twin<cudaEventRecord>(cudaEventRecord);
  if (name == "cuStreamGetId") return driver_twin<cudaStreamGetId>(cudaStreamGetId);
  if (name == "cuStreamIsCapturing") return driver_twin<cudaStreamIsCapturing>(cudaStreamIsCapturing);
  if (name == "cuLaunchKernelEx") return reinterpret_cast<void*>(launch_by_driver);
  if (name == "cuMemsetD16Async") return reinterpret_cast<void*>(fill_words<std::uint16_t>);
  if (name == "cuMemsetD32Async") return reinterpret_cast<void*>(fill_words<std::uint32_t>);
  for (const char* const file : {"libcudart.so." CURAIL_RUN_CUDA_MAJOR, "libcuda.so.1"}) {
    void* const library = name.starts_with("cuda") ? nullptr : dlopen(file, RTLD_LAZY);
    if (void* const found = library != nullptr ? dlsym(library, std::string(name).c_str()) : nullptr) return found;
  }
  return nullptr;
}

}  // namespace curail::tools::api

using namespace curail::tools::api;

cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* found) {
  return ::cudaGetDriverEntryPointByVersion(name, function, CUDART_VERSION, flags, found);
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
