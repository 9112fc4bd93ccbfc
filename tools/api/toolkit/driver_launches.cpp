// The driver's spelling of launches, and of what can be asked about a kernel.
#include "api/launches.hpp"
#include "api/toolkit/driver.hpp"

namespace curail::tools::api {
namespace {

/// The driver's attributes are laid out as the runtime's.
cudaLaunchConfig_t for_runtime(const CUlaunchConfig& given) noexcept {
  return {{given.gridDimX, given.gridDimY, given.gridDimZ},
          {given.blockDimX, given.blockDimY, given.blockDimZ},
          given.sharedMemBytes,
          given.hStream,
          reinterpret_cast<cudaLaunchAttribute*>(given.attrs),
          given.numAttrs};
}

/// Finds each argument in the buffer that `extra` names. One that lies past its end is null, which the launch refuses.
std::vector<void*> unpacked(CUfunction kernel, void** extra) {
  char* buffer = nullptr;
  std::size_t size = 0;
  for (; *extra != CU_LAUNCH_PARAM_END; extra += 2) {
    if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER) {
      buffer = static_cast<char*>(extra[1]);
    } else {
      demand(*extra == CU_LAUNCH_PARAM_BUFFER_SIZE);
      size = output(static_cast<const std::size_t*>(extra[1]));
    }
  }
  const kernel_limits limits(kernel);
  std::vector<void*> arguments;
  arguments.reserve(limits.facts.parameters.size());
  for (const auto& [offset, bytes] : limits.facts.parameters)
    arguments.push_back(buffer != nullptr && offset + bytes <= size ? buffer + offset : nullptr);
  return arguments;
}

}  // namespace
}  // namespace curail::tools::api

using namespace curail::tools::api;

CUresult cuLaunchKernelEx(const CUlaunchConfig* given, CUfunction kernel, void** arguments, void** extra) {
  if (given == nullptr || (arguments != nullptr && extra != nullptr)) return CUDA_ERROR_INVALID_VALUE;
  std::vector<void*> places;
  const CUresult result =
      extra != nullptr ? call_driver(__func__, [&] { places = unpacked(kernel, extra); }) : CUDA_SUCCESS;
  if (result != CUDA_SUCCESS) return result;
  const cudaLaunchConfig_t config = for_runtime(*given);
  return as_driver_call(launch_as, __func__, &config, kernel, extra != nullptr ? places.data() : arguments);
}

CUresult cuLaunchKernel(CUfunction kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream, void** arguments,
                        void** extra) {
  const CUlaunchConfig config{grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, stream, nullptr, 0};
  return ::cuLaunchKernelEx(&config, kernel, arguments, extra);
}

CUresult cuLaunchCooperativeKernel(CUfunction kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                                   CUstream stream, void** arguments) {
  return as_driver_call(cudaLaunchCooperativeKernel, kernel, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z},
                        arguments, shared_bytes, stream);
}

CUresult cuFuncSetAttribute(CUfunction kernel, CUfunction_attribute which, int value) {
  return as_driver_call(cudaFuncSetAttribute, kernel, static_cast<cudaFuncAttribute>(which), value);
}

CUresult cuFuncSetCacheConfig(CUfunction kernel, CUfunc_cache preference) {
  return as_driver_call(cudaFuncSetCacheConfig, kernel, static_cast<cudaFuncCache>(preference));
}

/// Only cuLaunch and cuLaunchGrid would use the shape, and those are refused.
CUresult cuFuncSetBlockShape(CUfunction kernel, int /*x*/, int /*y*/, int /*z*/) {
  return call_driver(__func__, [=] { const kernel_limits exists(kernel); });
}

CUresult cuFuncGetName(const char** name, CUfunction kernel) { return as_driver_call(cudaFuncGetName, name, kernel); }

CUresult cuKernelGetName(const char** name, CUkernel kernel) { return as_driver_call(cudaFuncGetName, name, kernel); }

CUresult cuKernelGetParamInfo(CUkernel kernel, std::size_t index, std::size_t* offset, std::size_t* bytes) {
  return as_driver_call(cudaFuncGetParamInfo, kernel, index, offset, bytes);
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction kernel, int threads,
                                                     std::size_t dynamic_bytes) {
  return as_driver_call(cudaOccupancyMaxActiveBlocksPerMultiprocessor, blocks, kernel, threads, dynamic_bytes);
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, CUfunction kernel, int threads,
                                                              std::size_t dynamic_bytes, unsigned flags) {
  return as_driver_call(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, blocks, kernel, threads, dynamic_bytes,
                        flags);
}

CUresult cuOccupancyMaxPotentialBlockSize(int* blocks, int* threads, CUfunction kernel, CUoccupancyB2DSize bytes_for,
                                          std::size_t dynamic_bytes, int most_threads) {
  return call_driver(__func__, [=] {
    std::tie(output(blocks), output(threads)) = fullest_launch(
        kernel, most_threads, [=](int size) { return bytes_for != nullptr ? bytes_for(size) : dynamic_bytes; });
  });
}

CUresult cuOccupancyMaxActiveClusters(int* clusters, CUfunction kernel, const CUlaunchConfig* given) {
  if (given == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const cudaLaunchConfig_t config = for_runtime(*given);
  return as_driver_call(cudaOccupancyMaxActiveClusters, clusters, kernel, &config);
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute which, CUfunction kernel) {
  cudaFuncAttributes all{};
  const CUresult result = as_driver_call(cudaFuncGetAttributes, &all, kernel);
  const auto narrow = [](std::size_t bytes) { return static_cast<int>(bytes); };
  const int in_order[] = {all.maxThreadsPerBlock,
                          narrow(all.sharedSizeBytes),
                          narrow(all.constSizeBytes),
                          narrow(all.localSizeBytes),
                          all.numRegs,
                          all.ptxVersion,
                          all.binaryVersion,
                          all.cacheModeCA,
                          all.maxDynamicSharedSizeBytes,
                          all.preferredShmemCarveout,
                          all.clusterDimMustBeSet,
                          all.requiredClusterWidth,
                          all.requiredClusterHeight,
                          all.requiredClusterDepth,
                          all.nonPortableClusterSizeAllowed,
                          all.clusterSchedulingPolicyPreference};
  if (value == nullptr || static_cast<std::size_t>(which) >= std::size(in_order)) return CUDA_ERROR_INVALID_VALUE;
  *value = in_order[which];
  return result;
}

CUresult cuKernelGetAttribute(int* value, CUfunction_attribute which, CUkernel kernel, CUdevice /*any*/) {
  return ::cuFuncGetAttribute(value, which, reinterpret_cast<CUfunction>(kernel));
}

CUresult cuKernelSetAttribute(CUfunction_attribute which, int value, CUkernel kernel, CUdevice /*any*/) {
  return as_driver_call(cudaFuncSetAttribute, kernel, static_cast<cudaFuncAttribute>(which), value);
}

CUresult cuKernelSetCacheConfig(CUkernel kernel, CUfunc_cache preference, CUdevice /*any*/) {
  return as_driver_call(cudaFuncSetCacheConfig, kernel, static_cast<cudaFuncCache>(preference));
}
