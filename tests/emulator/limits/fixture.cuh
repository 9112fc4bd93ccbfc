// What each row of the table starts with, and the shorthands that keep a row on one line.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <utility>

// Their header is a package of its own.
extern "C" cudaError_t cudaProfilerStart();
extern "C" cudaError_t cudaProfilerStop();

namespace limits {

inline constexpr std::size_t bytes = 1 << 16, huge = std::size_t{1} << 50;
inline constexpr auto up = cudaMemcpyHostToDevice, down = cudaMemcpyDeviceToHost, within = cudaMemcpyDeviceToDevice;
inline constexpr cudaMemLocation gpu{cudaMemLocationTypeDevice, 0}, no_gpu{cudaMemLocationTypeDevice, 1};

// NOLINTBEGIN(misc-definitions-in-headers): one file includes this.
__device__ int variable[4];

__global__ void idle() {}
__global__ void with_argument(int /*unused*/) {}
__global__ void __launch_bounds__(128) bounded() {}
__global__ void __cluster_dims__(2, 1, 1) paired() {}

__global__ void with_shared(int* out) {
  __shared__ volatile int tile[4096];
  tile[threadIdx.x] = 1;
  if (out != nullptr) *out = tile[0];
}

/// Needs over 100 registers, since each load comes before any store.
template <int... Indices>
__device__ void rotate(volatile int* cells, std::integer_sequence<int, Indices...> /*all*/) {
  const int kept[] = {cells[Indices]...};
  const auto store = [cells](int index, int value) { cells[index] = value; };
  (store(Indices + 1, kept[Indices]), ...);
}

__global__ void heavy(volatile int* cells) {
  if (cells != nullptr) rotate(cells, std::make_integer_sequence<int, 100>());
}
// NOLINTEND(misc-definitions-in-headers)

inline void host_function(void* /*unused*/) {}
inline void callback(cudaStream_t /*unused*/, cudaError_t /*unused*/, void* /*unused*/) {}

/// A value that the enumeration may not have.
template <class Enumeration>
Enumeration as(int number) {
  return static_cast<Enumeration>(number);  // NOLINT(clang-analyzer-optin.core.EnumCastOutOfRange): that is the point.
}

template <class... Parameters>
const void* code(void (*kernel)(Parameters...)) {
  return reinterpret_cast<const void*>(kernel);
}

/// Nothing is released, since a row may have done that.
struct fixture {
  fixture() {
    cudaMalloc(&d, bytes);
    cudaMalloc(&d2, bytes);
    cudaMemset(d, 0, bytes);
    cudaMemset(d2, 0, bytes);
    cudaMallocHost(&pinned, bytes);
    cudaMallocManaged(&managed, bytes);
    cudaStreamCreate(&s);
    cudaEventCreate(&e);
    cudaGraphCreate(&g, 0);
    cudaDeviceGetDefaultMemPool(&pool, 0);
    cudaMallocArray(&array, &single, 64, 64);
    cudaMemcpy2DToArray(array, 0, 0, d, 256, 256, 64, within);
  }

  ~fixture() {
    cudaStreamCaptureStatus capturing{};
    if (cudaStreamIsCapturing(s, &capturing), capturing != cudaStreamCaptureStatusNone) cudaStreamEndCapture(s, &graph);
    cudaDeviceSynchronize();
    cudaGetLastError();
  }

  fixture(const fixture&) = delete;
  fixture& operator=(const fixture&) = delete;

  cudaError_t launch(const void* kernel, dim3 grid, dim3 block, std::size_t shared = 0) {
    return cudaLaunchKernel(kernel, grid, block, arguments, shared, s);
  }

  /// The grid is not run.
  cudaError_t record(dim3 grid, dim3 block) {
    begin();
    return launch(code(idle), grid, block);
  }

  cudaError_t cooperate(const void* kernel, unsigned blocks_each, unsigned more, unsigned threads) {
    int multiprocessors = 0;
    cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
    const unsigned grid = (blocks_each * static_cast<unsigned>(multiprocessors)) + more;
    return cudaLaunchCooperativeKernel(kernel, grid, threads, arguments, 0, s);
  }

  const cudaLaunchConfig_t* with(cudaLaunchAttributeID which, cudaLaunchAttributeValue value, dim3 grid = 16) {
    attribute = {which, {}, value};
    config = {grid, 32, 0, s, &attribute, 1};
    return &config;
  }

  const cudaLaunchConfig_t* clusters(dim3 sides, dim3 grid = 16) {
    return with(cudaLaunchAttributeClusterDimension, {.clusterDim{sides.x, sides.y, sides.z}}, grid);
  }

  cudaLaunchAttributeValue* window(std::size_t length, float ratio, cudaAccessProperty miss = {}) {
    attribute.val.accessPolicyWindow = {d, length, ratio, cudaAccessPropertyPersisting, miss};
    return &attribute.val;
  }

  cudaError_t begin() const { return cudaStreamBeginCapture(s, cudaStreamCaptureModeThreadLocal); }

  cudaError_t make_array(cudaExtent sides, unsigned flags = 0) {
    const cudaChannelFormatDesc byte{8, 0, 0, 0, cudaChannelFormatKindUnsigned};
    return cudaMalloc3DArray(&array, &byte, sides, flags);
  }

  cudaError_t array_of(cudaChannelFormatDesc format) { return cudaMallocArray(&array, &format, 4, 4); }

  const cudaResourceDesc* over(cudaArray_t memory) {
    resource = {.resType = cudaResourceTypeArray, .res{.array{memory}}, .flags = 0};
    return &resource;
  }

  const cudaResourceDesc* over(void* memory, std::size_t length) {
    resource = {.resType = cudaResourceTypeLinear, .res{.linear{memory, single, length}}, .flags = 0};
    return &resource;
  }

  const cudaResourceDesc* over(void* memory, std::size_t width, std::size_t height, std::size_t pitch) {
    resource = {.resType = cudaResourceTypePitch2D, .res{.pitch2D{memory, single, width, height, pitch}}, .flags = 0};
    return &resource;
  }

  cudaError_t make_texture(const cudaResourceDesc* memory) {
    return cudaCreateTextureObject(&id, memory, &sampling, nullptr);
  }

  /// Between d2 and d, as 16 slices of 16 rows of 256 bytes.
  cudaMemcpy3DParms* box(cudaExtent sides, cudaPos at = {}) {
    copied = {nullptr, {}, {d2, 256, 256, 16}, nullptr, at, {d, 256, 256, 16}, sides, within};
    return &copied;
  }

  const cudaMemcpy3DPeerParms* peer_box(cudaExtent sides, int device = 0) {
    peer_copied = {nullptr, {}, {d2, 256, 256, 16}, 0, nullptr, {}, {d, 256, 256, 16}, device, sides};
    return &peer_copied;
  }

  cudaError_t batch(std::size_t length, std::size_t count, cudaMemcpySrcAccessOrder order, cudaStream_t queue) {
    void* const to[] = {d};
    const void* const from[] = {d2};
    cudaMemcpyAttributes how{order, {}, {}, 0};
    std::size_t first = 0;
    return cudaMemcpyBatchAsync(to, from, &length, count, &how, &first, 1, queue);
  }

  cudaMemPoolProps* pool_on(cudaMemLocation place, cudaMemAllocationType kind = cudaMemAllocationTypePinned) {
    allocated.poolProps.allocType = kind;
    allocated.poolProps.location = place;
    return &allocated.poolProps;
  }

  const cudaKernelNodeParams* kernel_of(unsigned threads) {
    launched = {const_cast<void*>(code(idle)), 1, threads, 0, arguments, nullptr};
    return &launched;
  }

  const cudaMemsetParams* fill_of(unsigned element, std::size_t width, std::size_t height = 1, std::size_t pitch = 0) {
    filled = {d, pitch, 0, element, width, height};
    return &filled;
  }

  cudaGraphNodeParams* condition_of(cudaGraphConditionalNodeType kind, unsigned bodies) {
    cudaGraphConditionalHandleCreate(&id, g, 0, cudaGraphCondAssignDefault);
    any.type = cudaGraphNodeTypeConditional;
    any.conditional = {id, kind, bodies, nullptr};
    return &any;
  }

  /// Makes a loop whose body is what `work` queues, and returns the first error on the way to an instance.
  template <class Work>
  cudaError_t in_loop(Work work) {
    cudaGraphAddNode(&node, g, nullptr, nullptr, 0, condition_of(cudaGraphCondTypeWhile, 1));
    cudaStreamBeginCaptureToGraph(s, any.conditional.phGraph_out[0], nullptr, nullptr, 0, cudaStreamCaptureModeRelaxed);
    const cudaError_t results[] = {work(), cudaStreamEndCapture(s, &graph), instantiate()};
    while (i < 2 && results[i] == cudaSuccess) ++i;
    return results[i];
  }

  cudaError_t add_empty() { return cudaGraphAddEmptyNode(&node, g, nullptr, 0); }
  cudaError_t add_kernel() { return cudaGraphAddKernelNode(&node, g, nullptr, 0, kernel_of(1)); }
  cudaError_t add_copy() { return cudaGraphAddMemcpyNode1D(&node, g, nullptr, 0, d, d2, 4, within); }
  cudaError_t add_fill() { return cudaGraphAddMemsetNode(&node, g, nullptr, 0, fill_of(1, 4)); }
  cudaError_t add_host() { return cudaGraphAddHostNode(&node, g, nullptr, 0, &called); }
  cudaError_t instantiate() { return cudaGraphInstantiate(&instance, g); }

  cudaError_t add_allocation(std::size_t length) {
    pool_on(gpu);
    allocated.bytesize = length;
    return cudaGraphAddMemAllocNode(&node, g, nullptr, 0, &allocated);
  }

  cudaError_t load() {
    const char* const ptx =
        ".version 8.0\n.target sm_80\n.address_size 64\n.visible .global .u32 cells[3];\n"
        ".visible .entry idle() { ret; }\n";
    return cudaLibraryLoadData(&library, ptx, nullptr, nullptr, 0, nullptr, nullptr, 0);
  }

  cudaError_t export_event() {
    cudaEventCreateWithFlags(&event, cudaEventInterprocess | cudaEventDisableTiming);
    return cudaIpcGetEventHandle(&exported_event, event);
  }

  /// `other`, and then `node`.
  cudaError_t add_two() {
    cudaGraphAddEmptyNode(&other, g, nullptr, 0);
    return cudaGraphAddEmptyNode(&node, g, &other, 1);
  }

  // A row's line shows these three.
  int i = 0;
  unsigned u = 0;
  std::size_t z = 0;

  char *d = nullptr, *d2 = nullptr, *pinned = nullptr, *managed = nullptr;
  char* pageable = static_cast<char*>(std::calloc(bytes, 1));
  cudaStream_t s{}, stream{};
  cudaEvent_t e{}, event{};
  cudaGraph_t g{}, graph{};
  cudaGraphExec_t instance{};
  cudaGraphNode_t node{}, other{};
  cudaMemPool_t pool{};
  cudaArray_t array{};
  cudaUserObject_t object{};
  cudaKernel_t handle{};
  cudaFunction_t function{};
  cudaLibrary_t library{};
  cudaIpcMemHandle_t exported{};
  cudaIpcEventHandle_t exported_event{};

  void* p = nullptr;
  void* arguments[1] = {static_cast<void*>(&p)};
  const char* name = nullptr;
  char text[32]{};
  int number = 0;
  float milliseconds = 0;
  std::size_t size = 0;
  unsigned long long id = 0;
  cudaChannelFormatDesc single{32, 0, 0, 0, cudaChannelFormatKindFloat};
  cudaLaunchAttribute attribute{};
  cudaLaunchConfig_t config{};
  cudaResourceDesc resource{};
  cudaTextureDesc sampling{};
  cudaPitchedPtr pitched{};
  cudaMemcpy3DParms copied{};
  cudaMemcpy3DPeerParms peer_copied{};
  cudaMemAllocNodeParams allocated{};
  cudaKernelNodeParams launched{};
  cudaMemsetParams filled{};
  cudaHostNodeParams called{host_function, nullptr};
  cudaGraphNodeParams any{};
  cudaDeviceProp properties{};
  cudaFuncAttributes facts{};
  cudaPointerAttributes pointer{};
  cudaGraphExecUpdateResultInfo update{};
  cudaStreamCaptureStatus status{};
  cudaStreamCaptureMode mode{};
  cudaGraphNodeType type{};
  cudaFuncCache cache{};
  cudaMemAccessFlags rights{};
  cudaMemAccessDesc access{gpu, cudaMemAccessFlagsProtReadWrite};
};

}  // namespace limits
