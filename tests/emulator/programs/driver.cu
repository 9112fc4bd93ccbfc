// Mixes the driver's API with the runtime's, on the same memory and stream. With an argument, it also tries a mistake
// that a GPU does not refuse.
#include <cuda.h>

#include <cstdio>

__global__ void triple(unsigned* cells) { cells[threadIdx.x] *= 3; }

template <class Function>
Function* look_up(const char* name, int version) {
  void* found = nullptr;
  cuGetProcAddress(name, &found, version, 0, nullptr);
  return reinterpret_cast<Function*>(found);
}

/// An entry point has the parameters of the version that is asked for.
bool has_each_form(CUcontext context) {
  CUcontext made = nullptr, of_stream = nullptr;
  auto* green = reinterpret_cast<CUgreenCtx>(context);
  return look_up<int(CUcontext*, unsigned, CUdevice)>("cuCtxCreate", 3020)(&made, 0, 0) == 0 &&
         cuCtxDestroy(made) == 0 &&
         look_up<int(CUstream, CUcontext*, CUgreenCtx*)>("cuStreamGetCtx", 12050)(nullptr, &of_stream, &green) == 0 &&
         of_stream == context && green == nullptr;
}

bool describes(CUdeviceptr cells, const void* on_host) {
  CUpointer_attribute wanted[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  unsigned type = 0;
  std::size_t bytes = 0;
  void* answers[] = {&type, &bytes};
  return cuPointerGetAttributes(2, wanted, answers, cells + 4) == 0 && type == CU_MEMORYTYPE_DEVICE && bytes == 8 &&
         cuPointerGetAttributes(2, wanted, answers, reinterpret_cast<CUdeviceptr>(on_host)) == 0 && type == 0;
}

int main(int count, char** /*words*/) {
  const char* const ptx = R"(.version 8.0
    .target sm_80
    .address_size 64
    .visible .entry add_one(.param .u64 cell) {
      .reg .u64 address;
      ld.param.u64 address, [cell];
      red.add.u32 [address], 1;
      ret;
    })";
  CUcontext context = nullptr, current = nullptr;
  CUmodule module = nullptr;
  CUfunction add_one = nullptr, missing = nullptr;
  CUstream stream = nullptr;
  CUevent done = nullptr;
  CUdeviceptr cells = 0, base = 0;
  std::size_t bytes = 0;
  unsigned results[2]{};
  void* arguments[] = {&cells};
  std::size_t packed_bytes = sizeof cells;
  void* packed[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &cells, CU_LAUNCH_PARAM_BUFFER_SIZE, &packed_bytes,
                    CU_LAUNCH_PARAM_END};
  const auto launch_triple = [&] {
    triple<<<1, 2, 0, stream>>>(reinterpret_cast<unsigned*>(cells));  // NOLINT(performance-no-int-to-ptr)
    return cudaGetLastError();
  };
  const int statuses[] = {cuInit(0),
                          cuDevicePrimaryCtxRetain(&context, 0),
                          cuCtxPushCurrent(context),
                          cuCtxGetCurrent(&current),
                          cuModuleLoadData(&module, ptx),
                          cuModuleGetFunction(&add_one, module, "add_one"),
                          cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING),
                          cuEventCreate(&done, CU_EVENT_DISABLE_TIMING),
                          cuMemAlloc(&cells, sizeof results),
                          cuMemGetAddressRange(&base, &bytes, cells + 4),
                          cuMemsetD32Async(cells, 7, 2, stream),
                          cuLaunchKernel(add_one, 1, 1, 1, 5, 1, 1, 0, stream, arguments, nullptr),
                          cuLaunchKernel(add_one, 1, 1, 1, 5, 1, 1, 0, stream, nullptr, packed),
                          launch_triple(),
                          cuEventRecord(done, stream),
                          cudaEventSynchronize(done),
                          cuMemcpyDtoH(results, cells, sizeof results)};
  for (const int each : statuses) {
    if (each != 0) return 1;
  }
  if (!has_each_form(context) || !describes(cells, results)) return 3;
  packed_bytes = 4;
  if (count > 1 && cuLaunchKernel(add_one, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, packed) != CUDA_ERROR_INVALID_VALUE)
    return 4;
  const int refusals[] = {cuModuleGetFunction(&missing, module, "other"),
                          cuLaunchKernel(add_one, 1, 1, 1, 1025, 1, 1, 0, stream, arguments, nullptr),
                          cuMemsetD32(cells, 0, 1 << 30), cuMemFree(cells + 4)};
  if (current != context || base != cells || cudaGetLastError() != cudaSuccess) return 2;
  std::printf("%u %u in %zu bytes, refused with %d %d %d %d\n", results[0], results[1], bytes, refusals[0], refusals[1],
              refusals[2], refusals[3]);
}
