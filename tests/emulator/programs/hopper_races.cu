// Races that no barrier cures. `hopper_races NAME` has the bug, and `hopper_races NAME fixed` does not.
#include <cooperative_groups.h>

#include <string_view>

namespace {

__global__ void read_only(int* cells, bool fixed) {
  cells[threadIdx.x] = 1;
  __syncthreads();
  cells[64 + threadIdx.x] = fixed ? cells[63 - threadIdx.x] : __ldg(cells + 63 - threadIdx.x);
}

// An update in place may use a read-only load.
__global__ void read_only_first(int* cells, bool fixed) {
  const int taken = __ldg(cells + (fixed ? threadIdx.x : 63 - threadIdx.x));
  __syncthreads();
  cells[threadIdx.x] = taken + 1;
}

template <bool CopierFences>
__global__ void proxy(int* cells, bool fixed) {  // NOLINT(readability-non-const-parameter): the copy writes them.
  alignas(16) __shared__ int tile[64];
  tile[threadIdx.x] = 1;
  if (CopierFences ? threadIdx.x == 0 : fixed) asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();
  if (threadIdx.x != 0) return;
  if (CopierFences && fixed) asm volatile("fence.proxy.async;" ::: "memory");
  asm volatile(
      "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 256; cp.async.bulk.commit_group;"
      "cp.async.bulk.wait_group 0;" ::"l"(cells),
      "r"(static_cast<unsigned>(__cvta_generic_to_shared(tile)))
      : "memory");
}

__global__ void __cluster_dims__(2) exited([[maybe_unused]] int* cells, [[maybe_unused]] bool fixed) {
#ifdef __NVCC__  // The toolkit gives clang no cluster_group.
  __shared__ int own[64];
  const auto cluster = cooperative_groups::this_cluster();
  own[threadIdx.x] = 1;
  cluster.sync();
  cells[(64 * blockIdx.x) + threadIdx.x] =
      *cluster.map_shared_rank(own + threadIdx.x, 1 - static_cast<int>(blockIdx.x));
  if (fixed) cluster.sync();
#endif
}

__global__ void produce(int* cells) { cells[threadIdx.x] = 1; }

// One thread's wait holds for those that meet it at a barrier.
__global__ void consume(int* cells, bool fixed) {
  cells[64 + threadIdx.x] = 0;
  if (threadIdx.x == 0) asm volatile("griddepcontrol.wait;" ::: "memory");
  if (fixed) __syncthreads();
  cells[64 + threadIdx.x] += cells[threadIdx.x];
}

void launch_dependent(int* cells, bool fixed, bool in_graph) {
  cudaLaunchAttribute early{cudaLaunchAttributeProgrammaticStreamSerialization, {}, {}};
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{1, 64, 0, cudaStreamPerThread, &early, 1};
  if (in_graph) cudaStreamBeginCapture(config.stream, cudaStreamCaptureModeGlobal);
  produce<<<1, 64, 0, config.stream>>>(cells);
  cudaLaunchKernelEx(&config, consume, cells, fixed);
  if (!in_graph) return;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t instance = nullptr;
  cudaStreamEndCapture(config.stream, &graph);
  cudaGraphInstantiate(&instance, graph);
  cudaGraphLaunch(instance, config.stream);
}

}  // namespace

int main(int count, char** arguments) {
  const std::string_view name = arguments[1];
  const bool fixed = count > 2;
  int* cells = nullptr;
  cudaMalloc(&cells, 512);
  cudaMemset(cells, 0, 512);
  if (name == "read_only") read_only<<<1, 64>>>(cells, fixed);
  if (name == "read_only_first") read_only_first<<<1, 64>>>(cells, fixed);
  if (name == "proxy") proxy<false><<<1, 64>>>(cells, fixed);
  if (name == "early_proxy") proxy<true><<<1, 64>>>(cells, fixed);
  if (name == "exited") exited<<<2, 64>>>(cells, fixed);
  if (name.starts_with("dependent")) launch_dependent(cells, fixed, name == "dependent_node");
  if (name == "overlap") cudaMemcpy(cells + (fixed ? 64 : 63), cells, 256, cudaMemcpyDeviceToDevice);
  if (name == "overlapping_rows") cudaMemcpy2D(cells + (fixed ? 8 : 7), 64, cells, 64, 32, 8, cudaMemcpyDeviceToDevice);
  return cudaFree(cells);
}
