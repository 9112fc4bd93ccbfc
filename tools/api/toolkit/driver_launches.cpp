// The driver's spelling of launches, and of what can be asked about a kernel.
#include "api/launches.hpp"
#include "api/toolkit/driver.hpp"

using namespace curail::tools::api;

/// Its attributes are laid out as the runtime's.
CUresult cuLaunchKernelEx(const CUlaunchConfig* given, CUfunction kernel, void** arguments, void** extra) {
  if (given == nullptr) return CUDA_ERROR_INVALID_VALUE;
  if (extra != nullptr) return call_driver(__func__, [] { demand_modelled(false, "arguments in `extra`"); });
  const cudaLaunchConfig_t config{{given->gridDimX, given->gridDimY, given->gridDimZ},
                                  {given->blockDimX, given->blockDimY, given->blockDimZ},
                                  given->sharedMemBytes,
                                  given->hStream,
                                  reinterpret_cast<cudaLaunchAttribute*>(given->attrs),
                                  given->numAttrs};
  return as_driver_call(launch_as, __func__, &config, kernel, arguments);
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

CUresult cuKernelGetParamInfo(CUkernel kernel, std::size_t index, std::size_t* offset, std::size_t* bytes) {
  return as_driver_call(cudaFuncGetParamInfo, kernel, index, offset, bytes);
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction kernel, int threads,
                                                     std::size_t dynamic_bytes) {
  return as_driver_call(cudaOccupancyMaxActiveBlocksPerMultiprocessor, blocks, kernel, threads, dynamic_bytes);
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
