// The runtime calls that the emulator has and the simulator lacks.
#include <cstdint>

#include "emulator/support.cuh"

namespace calls_test {

using plain::cells;

__global__ void append_digit(int* number, int digit) { *number = (*number * 10) + digit; }

struct digit_node {
  digit_node(int* to, int value) : number(to), digit(value) {}

  int* number;
  int digit;
  void* arguments[2]{&number, &digit};
  cudaKernelNodeParams parameters{reinterpret_cast<void*>(append_digit), 1, 1, 0, arguments, nullptr};
};

cudaError_t add_edge(cudaGraph_t graph, cudaGraphNode_t from, cudaGraphNode_t to) {
#if CUDART_VERSION >= 13000
  return cudaGraphAddDependencies(graph, &from, &to, nullptr, 1);
#else
  return cudaGraphAddDependencies(graph, &from, &to, 1);
#endif
}

TEST_CASE("a graph follows edges that were added later, and an instance keeps what it was given") {
  const cells<int> number(1);
  const auto replayed = [&](cudaGraphExec_t instance) {
    number[0] = 0;
    CHECK_OK(cudaGraphLaunch(instance, nullptr));
    return number.results()[0];
  };
  cudaGraph_t graph = nullptr, clone = nullptr;
  cudaGraphNode_t nodes[3]{}, twin = nullptr;
  CHECK_OK(cudaGraphCreate(&graph, 0));
  for (int i = 0; i < 3; ++i) {
    const digit_node added(number, i + 1);
    CHECK_OK(cudaGraphAddKernelNode(&nodes[i], graph, nullptr, 0, &added.parameters));
  }
  CHECK_OK(add_edge(graph, nodes[2], nodes[0]));
  CHECK_OK(add_edge(graph, nodes[0], nodes[1]));
  CHECK(add_edge(graph, nodes[0], nodes[1]) == cudaErrorInvalidValue);
  cudaGetLastError();
  cudaGraphExec_t instance = nullptr;
  CHECK_OK(cudaGraphInstantiate(&instance, graph));
  CHECK_OK(cudaGraphClone(&clone, graph));

  const digit_node seven(number, 7), nine(number, 9);
  CHECK_OK(cudaGraphKernelNodeSetParams(nodes[0], &seven.parameters));
  CHECK(replayed(instance) == 312);
  CHECK_OK(cudaGraphExecKernelNodeSetParams(instance, nodes[1], &nine.parameters));
  CHECK(replayed(instance) == 319);
  cudaGraphExecUpdateResultInfo info{};
  CHECK_OK(cudaGraphExecUpdate(instance, graph, &info));
  CHECK_OK(cudaGraphNodeSetEnabled(instance, nodes[2], 0));
  CHECK(replayed(instance) == 72);
  CHECK_OK(cudaGraphExecDestroy(instance));

  cudaKernelNodeParams kept{};
  CHECK_OK(cudaGraphNodeFindInClone(&twin, nodes[0], clone));
  CHECK_OK(cudaGraphKernelNodeGetParams(twin, &kept));
  CHECK(*static_cast<int*>(kept.kernelParams[1]) == 1);
  std::size_t roots = 0;
  CHECK_OK(cudaGraphDestroyNode(twin));
  CHECK_OK(cudaGraphGetRootNodes(clone, nullptr, &roots));
  CHECK(roots == 2);
  CHECK_OK(cudaGraphDestroy(clone));
  CHECK_OK(cudaGraphDestroy(graph));
}

TEST_CASE("nodes that allocate, set, copy, call the host and free") {
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t node[5]{};
  CHECK_OK(cudaGraphCreate(&graph, 0));
  cudaMemAllocNodeParams allocation{};
  allocation.poolProps.allocType = cudaMemAllocationTypePinned;
  allocation.poolProps.location.type = cudaMemLocationTypeDevice;
  allocation.bytesize = 8;
  CHECK_OK(cudaGraphAddMemAllocNode(&node[0], graph, nullptr, 0, &allocation));
  const cudaMemsetParams set{allocation.dptr, 0, 0x1234, 2, 4, 1};
  CHECK_OK(cudaGraphAddMemsetNode(&node[1], graph, &node[0], 1, &set));
  std::uint64_t value = 0;
  CHECK_OK(cudaGraphAddMemcpyNode1D(&node[2], graph, &node[1], 1, &value, allocation.dptr, 8, cudaMemcpyDeviceToHost));
  const cudaHostNodeParams host{[](void* data) { ++*static_cast<std::uint64_t*>(data); }, &value};
  CHECK_OK(cudaGraphAddHostNode(&node[3], graph, &node[2], 1, &host));
  CHECK_OK(cudaGraphAddMemFreeNode(&node[4], graph, &node[3], 1, allocation.dptr));
  cudaGraphExec_t instance = nullptr;
  CHECK_OK(cudaGraphInstantiate(&instance, graph));
  CHECK_OK(cudaGraphLaunch(instance, nullptr));
  CHECK_OK(cudaDeviceSynchronize());
  CHECK(value == 0x1234'1234'1234'1235);
  CHECK_OK(cudaGraphExecDestroy(instance));
  CHECK_OK(cudaGraphDestroy(graph));
}

TEST_CASE("a box of three dimensions is set and copied") {
  cudaPitchedPtr box{};
  CHECK_OK(cudaMalloc3D(&box, {3, 2, 2}));
  CHECK_OK(cudaMemset3D(box, 1, {3, 2, 2}));
  CHECK_OK(cudaMemset3D(box, 2, {2, 1, 2}));
  std::vector<char> host(12);
  const cudaMemcpy3DParms copied{
      nullptr, {}, box, nullptr, {}, {host.data(), 3, 3, 2}, {3, 2, 2}, cudaMemcpyDeviceToHost};
  CHECK_OK(cudaMemcpy3D(&copied));
  CHECK(host == std::vector<char>{2, 2, 1, 1, 1, 1, 2, 2, 1, 1, 1, 1});
  CHECK_OK(cudaFree(box.ptr));
}

__global__ void __launch_bounds__(64) with_bounds(char /*first*/, double /*second*/) {}

TEST_CASE("a kernel's own limits") {
  cudaFuncAttributes attributes{};
  CHECK_OK(cudaFuncGetAttributes(&attributes, with_bounds));
  CHECK((attributes.maxThreadsPerBlock == 64 && attributes.ptxVersion == 90 && attributes.sharedSizeBytes == 0));
  std::size_t offset = 0, bytes = 0;
  CHECK_OK(cudaFuncGetParamInfo(reinterpret_cast<const void*>(with_bounds), 1, &offset, &bytes));
  CHECK((offset == 8 && bytes == 8));
  with_bounds<<<1, 65>>>(0, 0);
  CHECK(cudaGetLastError() != cudaSuccess);
}

__device__ int counter = 5;

TEST_CASE("a reset restores variables and limits") {
  int value = 6;
  std::size_t stack_bytes = 0;
  CHECK_OK(cudaMemcpyToSymbol(counter, &value, sizeof value));
  CHECK_OK(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
  CHECK_OK(cudaDeviceGetLimit(&stack_bytes, cudaLimitStackSize));
  CHECK(stack_bytes == 4096);
  CHECK_OK(cudaDeviceReset());
  CHECK_OK(cudaMemcpyFromSymbolAsync(&value, counter, sizeof value, 0, cudaMemcpyDeviceToHost));
  CHECK_OK(cudaDeviceSynchronize());
  CHECK_OK(cudaDeviceGetLimit(&stack_bytes, cudaLimitStackSize));
  CHECK((value == 5 && stack_bytes == 1024));
}

TEST_CASE("a reset keeps what a graph has allocated") {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  void* memory = nullptr;
  std::uint64_t used = 0;
  CHECK_OK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
  CHECK_OK(cudaMallocAsync(&memory, 1 << 20, cudaStreamPerThread));
  CHECK_OK(cudaStreamEndCapture(cudaStreamPerThread, &graph));
  CHECK_OK(cudaGraphInstantiate(&ready, graph));
  CHECK_OK(cudaGraphLaunch(ready, nullptr));
  CHECK_OK(cudaDeviceSynchronize());
  CHECK_OK(cudaDeviceReset());
  CHECK_OK(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrUsedMemCurrent, &used));
  CHECK(used >= 1 << 20);
}

}  // namespace calls_test
