// Conformance of raw runtime calls. These run on the GPU too, which is what confirms the expected values.
#include <string>
#include <vector>

#include "support/raw.cuh"

namespace raw_runtime_test {

constexpr auto slow_fill = support::slow_fill<int>;

using raw::fails_with;

TEST_CASE("allocations") {
  char* memory = nullptr;
  REQUIRE(cudaMalloc(&memory, 0) == cudaSuccess);
  CHECK(memory == nullptr);
  CHECK(cudaFree(nullptr) == cudaSuccess);
  CHECK(fails_with(cudaMalloc(&memory, 1ULL << 50), cudaErrorMemoryAllocation));
  REQUIRE(cudaMalloc(&memory, 1000) == cudaSuccess);
  CHECK(reinterpret_cast<std::uintptr_t>(memory) % 256 == 0);
  CHECK(fails_with(cudaFree(memory + 8), cudaErrorInvalidValue));
  CHECK(cudaFree(memory) == cudaSuccess);
  CHECK(fails_with(cudaFree(memory), cudaErrorInvalidValue));

  std::size_t pitch = 0;
  REQUIRE(cudaMallocPitch(&memory, &pitch, 513, 2) == cudaSuccess);
  CHECK(pitch == 1024);
  CHECK(cudaFree(memory) == cudaSuccess);
  REQUIRE(cudaMallocHost(&memory, 8) == cudaSuccess);
  char* mapped = nullptr;
  CHECK((cudaHostGetDevicePointer(&mapped, memory, 0) == cudaSuccess && mapped == memory));
  CHECK(cudaFreeHost(memory) == cudaSuccess);
  CHECK(fails_with(cudaHostUnregister(&pitch), cudaErrorHostMemoryNotRegistered));
}

TEST_CASE("the slot keeps an error through later good calls") {
  CHECK(cudaSetDevice(1000) == cudaErrorInvalidDevice);
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
  CHECK(cudaGetLastError() == cudaErrorInvalidDevice);
  CHECK(std::string(cudaGetErrorName(cudaErrorNotReady)) == "cudaErrorNotReady");
  CHECK(std::string(cudaGetErrorString(cudaErrorMemoryAllocation)) == "out of memory");
  int version = 0;
  CHECK((cudaRuntimeGetVersion(&version) == cudaSuccess && version == CUDART_VERSION));
}

__device__ int variable[4];

TEST_CASE("copies and memsets") {
  cr::device_buffer<char> device(12);
  std::string host = "abcdefghijkl";
  CHECK(cudaMemcpy(device.data(), host.data(), 12, cudaMemcpyHostToDevice) == cudaSuccess);
  CHECK(cudaMemset(device.data(), '0', 2) == cudaSuccess);
  CHECK(cudaMemset2D(device.data() + 3, 4, '-', 1, 3) == cudaSuccess);
  CHECK(cudaMemcpy2D(host.data(), 3, device.data() + 1, 4, 3, 3, cudaMemcpyDeviceToHost) == cudaSuccess);
  CHECK(host == "0c-fg-jk-jkl");
  cudaMemcpy3DParms box{};
  box.srcPtr = {device.data(), 2, 2, 3};
  box.srcPos = {0, 1, 0};
  box.dstPtr = {host.data(), 1, 1, 2};
  box.extent = {1, 2, 2};
  box.kind = cudaMemcpyDefault;
  CHECK(cudaMemcpy3D(&box) == cudaSuccess);
  CHECK(host.substr(0, 4) == "ceik");
  CHECK(fails_with(cudaMemcpy(host.data(), device.data() + 4, 9, cudaMemcpyDeviceToHost), cudaErrorInvalidValue));
  CHECK(fails_with(cudaMemset(host.data(), 0, 4), cudaErrorInvalidValue));
  CHECK(
      fails_with(cudaMemcpy2D(host.data(), 2, device.data(), 4, 3, 2, cudaMemcpyDefault), cudaErrorInvalidPitchValue));

  int values[2] = {5, 6};
  std::size_t bytes = 0;
  CHECK((cudaGetSymbolSize(&bytes, variable) == cudaSuccess && bytes == 16));
  CHECK(cudaMemcpyToSymbol(variable, values, 8, 4) == cudaSuccess);
  CHECK(cudaMemcpyFromSymbol(values, variable, 8) == cudaSuccess);
  CHECK((values[0] == 0 && values[1] == 5));
  CHECK(fails_with(cudaMemcpyToSymbol(variable, values, 8, 12), cudaErrorInvalidValue));
}

TEST_CASE("who waits for whom") {
  const cr::stream blocking, independent(cr::non_blocking);
  cr::device_buffer<int> cell(1);
  cr::pinned_buffer<int> pinned(1);
  int seen = -1;
  cr::launch<1, 1>(independent, slow_fill, cell, 1);
  CHECK(cudaMemcpy(&seen, cell.data(), sizeof seen, cudaMemcpyDeviceToHost) == cudaSuccess);
  CHECK(seen == 0);
  CHECK(cudaMemcpyAsync(&seen, cell.data(), sizeof seen, cudaMemcpyDeviceToHost, independent.get()) == cudaSuccess);
  CHECK(seen == 1);  // A pageable destination makes even this call wait.

  cr::launch<1, 1>(blocking, slow_fill, pinned, 2);
  CHECK(support::peek(pinned) == 0);
  CHECK(cudaStreamSynchronize(cudaStreamLegacy) == cudaSuccess);
  CHECK(support::peek(pinned) == 2);

  cr::launch<1, 1>(independent, slow_fill, pinned, 3);
  cell = {};
  CHECK(support::peek(pinned) == 3);

  std::vector<int> registered(1024);
  CHECK(cudaHostRegister(registered.data(), 4096, cudaHostRegisterDefault) == cudaSuccess);
  cr::launch<1, 1>(independent, slow_fill, pinned, 4);
  CHECK(cudaHostUnregister(registered.data()) == cudaSuccess);
  CHECK(support::peek(pinned) == 4);
}

TEST_CASE("events, callbacks and the default pool") {
  cudaStream_t stream = nullptr;
  cudaEvent_t event = nullptr;
  REQUIRE((cudaStreamCreate(&stream) == cudaSuccess && cudaEventCreate(&event) == cudaSuccess));
  CHECK(cudaEventQuery(event) == cudaSuccess);
  int* memory = nullptr;
  REQUIRE(cudaMallocAsync(&memory, 4, stream) == cudaSuccess);
  cr::launch<1, 1>(stream, slow_fill, cr::device_span<int>(memory, 1), 1);
  CHECK(cudaEventRecord(event, stream) == cudaSuccess);
  float milliseconds = 0;
  CHECK(cudaEventElapsedTime(&milliseconds, event, event) == cudaErrorNotReady);
  CHECK(cudaFreeAsync(memory, stream) == cudaSuccess);
  CHECK(cudaStreamSynchronize(stream) == cudaSuccess);
  cudaMemPool_t pool = nullptr;
  std::uint64_t reserved = 1;
  CHECK(cudaDeviceGetDefaultMemPool(&pool, 0) == cudaSuccess);
  CHECK((cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &reserved) == cudaSuccess && reserved == 0));
  CHECK((cudaEventDestroy(event) == cudaSuccess && cudaStreamDestroy(stream) == cudaSuccess));
  static_cast<void>(cudaGetLastError());
}

TEST_CASE("pool memory is the program's from the call that allocates it to the call that frees it") {
  const cr::stream stream(cr::non_blocking);
  cr::pinned_buffer<int> finished(1);
  char* memory = nullptr;
  REQUIRE(cudaMallocAsync(&memory, 100, stream.get()) == cudaSuccess);
  CHECK(
      (raw::type_of(memory + 99) == cudaMemoryTypeDevice && raw::type_of(memory + 100) == cudaMemoryTypeUnregistered));
  CHECK(cudaFreeAsync(memory, stream.get()) == cudaSuccess);
  CHECK(raw::type_of(memory) == cudaMemoryTypeUnregistered);
  REQUIRE(cudaMallocAsync(&memory, 100, stream.get()) == cudaSuccess);
  cr::launch<1, 1>(stream, slow_fill, finished, 1);
  CHECK(cudaFree(memory) == cudaSuccess);
  CHECK(support::peek(finished) == 0);  // It did not wait.
}

TEST_CASE("pinned memory: a copy within it waits, and a copy that runs past it is refused") {
  const cr::stream stream(cr::non_blocking);
  cr::pinned_buffer<int> cells(2);
  cr::launch<1, 1>(stream, slow_fill, cells.subspan(0, 1), 1);
  CHECK(cudaMemcpyAsync(&cells[1], cells.data(), sizeof(int), cudaMemcpyDefault, stream.get()) == cudaSuccess);
  CHECK(cells[1] == 1);

  std::vector<char> host(20'000);
  cr::device_buffer<char> device(host.size());
  const cr::scoped_pin middle(std::span<char>(host).subspan(100, 10'000));
  CHECK(fails_with(cudaMemcpy(device.data(), &host[100], 15'000, cudaMemcpyDefault), cudaErrorInvalidValue));
  CHECK(cudaMemcpy(device.data(), host.data(), host.size(), cudaMemcpyDefault) == cudaSuccess);
}

TEST_CASE("launch limits") {
  const auto launch = [](dim3 grid, dim3 block, std::size_t shared = 0) {
    return raw::launch_nothing(nullptr, grid, block, shared);
  };
  const cudaError_t bad_shape = CUDART_VERSION >= 13000 ? cudaErrorInvalidValue : cudaErrorInvalidConfiguration;
  CHECK(launch(1, {4, 4, 64}, 49152) == cudaSuccess);
  CHECK(fails_with(launch(0, 1), bad_shape));
  CHECK(fails_with(launch(1, 1025), bad_shape));
  CHECK(fails_with(launch(1, {32, 32, 2}), bad_shape));
  CHECK(fails_with(launch(1, {1, 1, 65}), bad_shape));
  CHECK(fails_with(launch({1, 65536}, 1), bad_shape));
  CHECK(fails_with(launch(1, 1, 49153), cudaErrorInvalidValue));
  CHECK(fails_with(cudaFuncSetAttribute(raw::nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 232449),
                   cudaErrorInvalidValue));
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
}

TEST_CASE("what breaks a capture") {
  const cr::stream stream;
  cr::device_buffer<int> cell(1);
  const auto breaks = [&](cudaStreamCaptureMode mode, cudaError_t wanted, auto call) {
    cudaGraph_t graph = nullptr;
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    REQUIRE(cudaStreamBeginCapture(stream.get(), mode) == cudaSuccess);
    CHECK(fails_with(call(), wanted));
    CHECK(
        (cudaStreamIsCapturing(stream.get(), &status) == cudaSuccess && status == cudaStreamCaptureStatusInvalidated));
    CHECK(fails_with(cudaStreamEndCapture(stream.get(), &graph), cudaErrorStreamCaptureInvalidated));
  };
  void* memory = nullptr;
  const cudaError_t unsupported = cudaErrorStreamCaptureUnsupported;
  breaks(cudaStreamCaptureModeThreadLocal, unsupported, [&] { return cudaMalloc(&memory, 4); });
  breaks(cudaStreamCaptureModeGlobal, unsupported, [&] { return cudaFree(cell.data()); });
  breaks(cudaStreamCaptureModeRelaxed, unsupported, [] { return cudaDeviceSynchronize(); });
  breaks(cudaStreamCaptureModeRelaxed, unsupported, [&] { return cudaStreamSynchronize(stream.get()); });
  breaks(cudaStreamCaptureModeRelaxed, cudaErrorStreamCaptureImplicit,
         [&] { return cudaMemsetAsync(cell.data(), 0, 4, cudaStreamLegacy); });
  CHECK(fails_with(cudaStreamBeginCapture(cudaStreamLegacy, cudaStreamCaptureModeGlobal), unsupported));
}

}  // namespace raw_runtime_test
