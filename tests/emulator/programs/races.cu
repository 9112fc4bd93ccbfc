// Races within a launch. `races NAME` has the bug, and `races NAME fixed` does not.
#include <cooperative_groups.h>
#include <cuda_pipeline.h>

#include <cub/block/block_reduce.cuh>
#include <cuda/atomic>
#include <cuda/barrier>
#include <string_view>

namespace {

namespace groups = cooperative_groups;
using device_flag = cuda::atomic_ref<int, cuda::thread_scope_device>;
using block_barrier = cuda::barrier<cuda::thread_scope_block>;
using block_flag = cuda::atomic_ref<int, cuda::thread_scope_block>;

__global__ void in_warp(int* cells, bool fixed) {
  __shared__ int lanes[32];
  lanes[threadIdx.x] = 1;  // The warp's write.
  if (fixed) __syncwarp();
  cells[threadIdx.x] = lanes[threadIdx.x ^ 1];  // The warp's read.
}

__global__ void in_block(int* cells, bool fixed) {
  __shared__ int tile[64];
  for (int turn = 0; turn < 2; ++turn) {
    tile[threadIdx.x] = turn;
    __syncthreads();
    cells[threadIdx.x] += tile[63 - threadIdx.x];
    if (fixed) __syncthreads();
  }
}

__global__ void in_grid(int* cells, bool fixed) {
  cells[blockIdx.x] = 1;
  fixed ? groups::this_grid().sync() : __syncthreads();
  cells[2 + blockIdx.x] = cells[1 - blockIdx.x];
}

__global__ void __cluster_dims__(2) in_cluster([[maybe_unused]] int* cells, [[maybe_unused]] bool fixed) {
#ifdef __NVCC__  // The toolkit gives clang no cluster_group.
  __shared__ int own;
  const groups::cluster_group cluster = groups::this_cluster();
  cluster.sync();
  own = 1;
  if (fixed) cluster.sync();
  cells[blockIdx.x] = *cluster.map_shared_rank(&own, 1 - static_cast<int>(blockIdx.x));
  cluster.sync();
#endif
}

__global__ void narrow_atomic(int* cells, bool fixed) { fixed ? atomicAdd(cells, 1) : atomicAdd_block(cells, 1); }

template <bool Releases, bool Acquires>
__global__ void pass_message(int* cells, bool fixed) {
  if (blockIdx.x == 0) {
    cells[1] = 1;
    device_flag(*cells).store(1, fixed || Releases ? cuda::memory_order_release : cuda::memory_order_relaxed);
    return;
  }
  while (device_flag(*cells).load(fixed || Acquires ? cuda::memory_order_acquire : cuda::memory_order_relaxed) == 0) {
  }
  cells[2] = cells[1];
}

// The order goes from one warp to another, and from there to a second block.
__global__ void two_scopes(int* cells, bool fixed) {
  if (blockIdx.x == 0 && threadIdx.x == 0) {
    cells[2] = 1;
    block_flag(cells[0]).store(1, cuda::memory_order_release);
  } else if (blockIdx.x == 0 && threadIdx.x == 32) {
    while (block_flag(cells[0]).load(cuda::memory_order_acquire) == 0) continue;
    fixed ? __threadfence() : __threadfence_block();
    atomicExch(&cells[1], 1);
  } else if (threadIdx.x == 0) {
    while (device_flag(cells[1]).load(cuda::memory_order_acquire) == 0) continue;
    cells[3] = cells[2];
  }
}

__global__ void lock(int* cells, bool fixed) {
  while (atomicCAS(cells, 0, 1) != 0) continue;
  if (fixed) __threadfence();
  ++cells[1];
  __threadfence();
  atomicExch(cells, 0);
}

__global__ void last_block(int* cells, bool fixed) {
  cells[2 + blockIdx.x] = 1;
  if (fixed) __threadfence();
  if (atomicAdd(cells, 1) != static_cast<int>(gridDim.x) - 1) return;
  __threadfence();
  for (unsigned block = 0; block < gridDim.x; ++block) cells[1] += cells[2 + block];
}

// Only a flag that a loop polls may be merely volatile.
__global__ void volatile_data(int* cells, bool fixed) {
  volatile int *const flag = cells, *const data = cells + 1;
  if (blockIdx.x == 0) {
    *data = 1;
    __threadfence();
    *flag = 1;
    return;
  }
  while (fixed && *flag == 0) continue;
  cells[2] = *data;
}

__global__ void named_barrier(int* cells, bool fixed) {
  __shared__ int message;
  if (threadIdx.x == 0) message = cells[1] + 1;
  if (threadIdx.x < 32) asm volatile("bar.arrive 1, 64;" ::: "memory");
  if (threadIdx.x / 32 == 1) asm volatile("bar.sync 1, 64;" ::: "memory");
  if (threadIdx.x == (fixed ? 32 : 64)) *cells = message;
}

__device__ block_barrier& new_barrier() {
  alignas(block_barrier) __shared__ char storage[sizeof(block_barrier)];
  auto* const made = reinterpret_cast<block_barrier*>(storage);
  if (threadIdx.x == 0) init(made, blockDim.x);
  __syncthreads();
  return *made;
}

__global__ void memory_barrier(int* cells, bool fixed) {
  block_barrier& barrier = new_barrier();
  __shared__ int tile[64];
  tile[threadIdx.x] = 1;
  fixed ? barrier.wait(barrier.arrive()) : static_cast<void>(barrier.arrive());
  cells[threadIdx.x] = tile[63 - threadIdx.x];
}

__global__ void async_copy(int* cells, bool fixed) {
  __shared__ int stages[2][32];
  for (auto& stage : stages) {
    __pipeline_memcpy_async(&stage[threadIdx.x], &cells[threadIdx.x], sizeof(int));
    __pipeline_commit();
  }
  __pipeline_wait_prior(1);
  cells[32 + threadIdx.x] = stages[fixed ? 0 : 1][threadIdx.x];
  __pipeline_wait_prior(0);
}

__global__ void bulk_copy(int* cells, bool fixed) {
  block_barrier& barrier = new_barrier();
  alignas(16) __shared__ int tile[32];
  cuda::memcpy_async(groups::this_thread_block(), tile, cells, cuda::aligned_size_t<16>(sizeof tile), barrier);
  fixed ? barrier.arrive_and_wait() : __syncthreads();
  cells[32 + threadIdx.x] = tile[threadIdx.x];
}

__global__ void reused_storage(int* cells, bool fixed) {
  using reduce = cub::BlockReduce<int, 64>;
  __shared__ reduce::TempStorage storage;
  const int first = reduce(storage).Sum(1);  // The first reduction.
  if (fixed) __syncthreads();
  const int second = reduce(storage).Sum(2);  // The second reduction.
  if (threadIdx.x == 0) *cells = first + second;
}

__global__ void skipped_barrier(int* cells, bool fixed) {
  if (threadIdx.x >= 16 && fixed) return;
  for (unsigned index = threadIdx.x; index < 48; index += 32) {
    ++cells[index];
    __syncthreads();
  }
  ++cells[64 + threadIdx.x];
}

}  // namespace

int main(int count, char** arguments) {
  const struct {
    std::string_view name;
    void (*kernel)(int*, bool);
    unsigned blocks, threads;
  } all[] = {{"in_warp", in_warp, 1, 32},
             {"in_block", in_block, 1, 64},
             {"in_grid", in_grid, 2, 1},
             {"in_cluster", in_cluster, 2, 1},
             {"narrow_atomic", narrow_atomic, 2, 1},
             {"no_release", pass_message<false, true>, 2, 1},
             {"no_acquire", pass_message<true, false>, 2, 1},
             {"two_scopes", two_scopes, 2, 64},
             {"lock", lock, 2, 1},
             {"last_block", last_block, 20, 1},
             {"volatile_data", volatile_data, 2, 1},
             {"named_barrier", named_barrier, 1, 96},
             {"memory_barrier", memory_barrier, 1, 64},
             {"async_copy", async_copy, 1, 32},
             {"bulk_copy", bulk_copy, 1, 32},
             {"reused_storage", reused_storage, 1, 64},
             {"skipped_barrier", skipped_barrier, 1, 32}};
  int* cells = nullptr;
  cudaMalloc(&cells, 512);  // The cells.
  bool fixed = count > 2;
  void* values[] = {static_cast<void*>(&cells), &fixed};
  for (const auto& each : all) {
    for (int round = 0; round < 2 && each.name == arguments[1]; ++round) {
      cudaMemset(cells, 0, 512);
      each.name == "in_grid" ? cudaLaunchCooperativeKernel(each.kernel, each.blocks, each.threads, values)
                             : cudaLaunchKernel(each.kernel, each.blocks, each.threads, values);
    }
  }
  return cudaFree(cells);
}
