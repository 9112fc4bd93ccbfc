// A loop on the device in plain CUDA, which `sanitize.sh loop` runs under memcheck. With an argument it only keeps the
// card busy.
#include <cstdio>
#include <ctime>

__global__ void count_down(int* turns, cudaGraphConditionalHandle again) {
  cudaGraphSetConditional(again, (*turns)-- > 0 ? 1 : 0);
}
__global__ void work(int* total) {
  for (int i = 0; i < 20; ++i) atomicAdd(total, 1);
}

int main(int argc, char** /*argv*/) {
  int* cells = nullptr;
  cudaMalloc(&cells, 2 * sizeof(int));
  const std::time_t start = std::time(nullptr);
  while (argc > 1 && std::time(nullptr) - start < 10) {
    work<<<4096, 256>>>(cells + 1);
    cudaDeviceSynchronize();
  }

  cudaGraph_t graph = nullptr;
  cudaGraphConditionalHandle again{};
  cudaGraphCreate(&graph, 0);
  cudaGraphConditionalHandleCreate(&again, graph, 1, cudaGraphCondAssignDefault);
  cudaGraphNodeParams loop{};
  loop.type = cudaGraphNodeTypeConditional;
  loop.conditional = {again, cudaGraphCondTypeWhile, 1, nullptr};
  cudaGraphNode_t node = nullptr;
#if CUDART_VERSION >= 13000
  cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &loop);
#else
  cudaGraphAddNode(&node, graph, nullptr, 0, &loop);
#endif
  cudaStreamBeginCaptureToGraph(cudaStreamPerThread, loop.conditional.phGraph_out[0], nullptr, nullptr, 0,
                                cudaStreamCaptureModeRelaxed);
  work<<<64, 256, 0, cudaStreamPerThread>>>(cells + 1);
  count_down<<<1, 1, 0, cudaStreamPerThread>>>(cells, again);
  cudaGraph_t body = nullptr;
  cudaStreamEndCapture(cudaStreamPerThread, &body);
  cudaGraphExec_t executable = nullptr;
  cudaError_t status = cudaGraphInstantiate(&executable, graph);

  int replays = 0;
  for (const int turns = 200; status == cudaSuccess && std::time(nullptr) - start < 4; ++replays) {
    cudaMemcpy(cells, &turns, sizeof turns, cudaMemcpyDefault);
    cudaGraphLaunch(executable, nullptr);
    status = cudaDeviceSynchronize();
  }
  if (argc == 1) std::printf("%d replays: %s\n", replays, cudaGetErrorName(status));
}
