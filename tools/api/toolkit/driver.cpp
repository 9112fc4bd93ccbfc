// The driver functions that the curail library uses on a GPU, beyond those in api/driver.cpp.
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

/// Implements the driver functions that curail calls. The rest come from the stand-in libcuda.so.1, which refuses.
void* driver_function(std::string_view name) {
  if (name == "cuEventRecord") return driver_twin<cudaEventRecord>(cudaEventRecord);
  if (name == "cuStreamGetId") return driver_twin<cudaStreamGetId>(cudaStreamGetId);
  if (name == "cuStreamIsCapturing") return driver_twin<cudaStreamIsCapturing>(cudaStreamIsCapturing);
  if (name == "cuLaunchKernelEx") return reinterpret_cast<void*>(launch_by_driver);
  if (name == "cuMemsetD16Async") return reinterpret_cast<void*>(fill_words<std::uint16_t>);
  if (name == "cuMemsetD32Async") return reinterpret_cast<void*>(fill_words<std::uint32_t>);
  void* const driver = dlopen("libcuda.so.1", RTLD_LAZY);
  return driver != nullptr ? dlsym(driver, std::string(name).c_str()) : nullptr;
}

}  // namespace curail::tools::api

using namespace curail::tools::api;

cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* found) {
  return ::cudaGetDriverEntryPointByVersion(name, function, CUDART_VERSION, flags, found);
}
