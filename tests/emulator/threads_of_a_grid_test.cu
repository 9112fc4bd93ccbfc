// Threads that wait for each other: in a warp, a block, a cluster and a grid.
#include <cooperative_groups.h>
#include <cuda_pipeline_primitives.h>

#include <cuda/barrier>

#include "emulator/support.cuh"

namespace threads_of_a_grid_test {

namespace cg = cooperative_groups;
using plain::cells, plain::tabulate;

__global__ void count_under_lock(int* lock, volatile int* count) {
  while (atomicCAS(lock, 0, 1) != 0) continue;
  __threadfence();
  *count = *count + 1;
  __threadfence();
  atomicExch(lock, 0);
}

TEST_CASE("a spin lock inside a warp") {
  const cells<int> lock(1), count(1);
  count_under_lock<<<5, 70>>>(lock, count);
  CHECK(count.results()[0] == 350);
}

__global__ void wait_for_next_block(volatile int* values) {
  const unsigned own = blockIdx.x;
  while (values[own + 1] == 0) __syncthreads();
  values[own] = values[own + 1] + 1;
}

TEST_CASE("a block waits for one that starts later") {
  const cells<int> values(41);
  values[40] = 1;
  wait_for_next_block<<<40, 1>>>(values);
  CHECK(values.results() == tabulate(41, [](int i) { return 41 - i; }));
}

__device__ __noinline__ int from_neighbour(int value) { return __shfl_xor_sync(~0U, value, 1); }

__global__ void meet_apart(int* out) {
  const auto lane = static_cast<int>(threadIdx.x);
  if (lane >= 30) return;
  if (lane % 2 == 0) {
    out[lane] = from_neighbour(lane);
  } else {
    atomicAdd(&out[lane], __shfl_xor_sync(~0U, 100 + lane, 1));
  }
}

TEST_CASE("lanes meet at different shuffles, without those that have ended") {
  const cells<int> out(30);
  meet_apart<<<1, 32>>>(out);
  CHECK(out.results() == tabulate(30, [](int i) { return i % 2 == 0 ? 101 + i : i - 1; }));
}

__global__ void ask_the_warp(unsigned* out) {
  const unsigned lane = threadIdx.x, half = lane < 16 ? 0xFFFFU : 0xFFFF'0000U;
  int agreed = 0;
  out[lane] = __ballot_sync(half, lane % 3 == 0 ? 1 : 0);
  out[32 + lane] = __match_any_sync(~0U, (1ULL << 40) * (lane % 4));
  out[64 + lane] = __reduce_add_sync(half, lane);
  out[96 + lane] = __shfl_up_sync(~0U, lane, 3, 8);
  out[128 + lane] = __match_all_sync(half, lane < 20 ? 1 : 0, &agreed) + (agreed != 0 ? 1 : 0);
}

TEST_CASE("votes, matches, reductions and segments") {
  const cells<unsigned> out(160);
  ask_the_warp<<<1, 32>>>(out);
  CHECK(out.results() == tabulate(160, [](int i) {
          const unsigned lane = static_cast<unsigned>(i) % 32;
          const unsigned wanted[] = {lane < 16 ? 0x9249U : 0x4924'0000U, 0x1111'1111U << lane % 4,
                                     lane < 16 ? 120U : 376U, lane % 8 < 3 ? lane : lane - 3,
                                     lane < 16 ? 0x1'0000U : 0};
          return wanted[i / 32];
        }));
}

__global__ void hand_over(int* out) {
  __shared__ int message[32];
  const unsigned lane = threadIdx.x % 32;
  const int votes = __syncthreads_count(threadIdx.x % 5 == 0 ? 1 : 0) +
                    (100 * __syncthreads_and(threadIdx.x < 99 ? 1 : 0)) + (1000 * __syncthreads_or(lane == 40 ? 1 : 0));
  if (threadIdx.x / 32 == 2) {
    message[lane] = votes;
    asm volatile("bar.arrive 3, 64;" ::: "memory");
  } else if (threadIdx.x < 32) {
    asm volatile("bar.sync 3, 64;" ::: "memory");
    out[lane] = message[31 - lane];
  }
}

TEST_CASE("barriers that count, and named ones") {
  const cells<int> out(32);
  hand_over<<<1, 96>>>(out);
  CHECK(out.results() == std::vector(32, 120));
}

__global__ void copy_in_stages(const int* in, int* out) {
  using barrier = cuda::barrier<cuda::thread_scope_block>;
  alignas(barrier) __shared__ char storage[sizeof(barrier)];
  alignas(16) __shared__ int bulk[64];
  alignas(16) __shared__ int own[128];
  auto& arrived = *reinterpret_cast<barrier*>(storage);
  if (threadIdx.x == 0) init(&arrived, blockDim.x);
  __syncthreads();
  for (int stage = 0; stage < 3; ++stage) {
    cuda::memcpy_async(cg::this_thread_block(), bulk, in + (64 * stage), cuda::aligned_size_t<16>(sizeof bulk),
                       arrived);
    __pipeline_memcpy_async(&own[2 * threadIdx.x], in + 2, 8, 4);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    arrived.arrive_and_wait();
    out[threadIdx.x] += bulk[63 - threadIdx.x] + own[2 * threadIdx.x] + own[(2 * threadIdx.x) + 1];
    arrived.arrive_and_wait();
  }
}

TEST_CASE("asynchronous copies and their barriers") {
  const cells<int> in(192), out(64);
  for (int i = 0; i < 192; ++i) in[i] = i;
  copy_in_stages<<<1, 64>>>(in, out);
  CHECK(out.results() == tabulate(64, [](int i) { return (3 * (63 - i)) + 192 + 6; }));
}

__global__ void rotate_in_grid(int* values) {
  const cg::grid_group grid = cg::this_grid();
  for (int round = 0; round < 3; ++round) {
    const int next = values[(grid.thread_rank() + 64) % grid.size()];
    grid.sync();
    values[grid.thread_rank()] = next;
    grid.sync();
  }
}

TEST_CASE("a cooperative launch") {
  const cells<int> values(1280);
  for (int i = 0; i < 1280; ++i) values[i] = i;
  int* pointer = values;
  void* arguments[] = {&pointer};
  CHECK_OK(cudaLaunchCooperativeKernel(rotate_in_grid, 20, 64, arguments));
  CHECK(values.results() == tabulate(1280, [](int i) { return (i + 192) % 1280; }));
}

#ifdef __NVCC__  // The toolkit gives clang no cluster_group.
__global__ void __cluster_dims__(2, 2) read_next_block(int* out) {
  __shared__ int own;
  const cg::cluster_group cluster = cg::this_cluster();
  const unsigned block = (blockIdx.y * gridDim.x) + blockIdx.x;
  if (threadIdx.x == 0) own = static_cast<int>(block);
  cluster.sync();
  if (threadIdx.x == 40) out[block] = *cluster.map_shared_rank(&own, static_cast<int>(cluster.block_rank() + 1) % 4);
  cluster.sync();
}

TEST_CASE("a cluster shares its memory") {
  const cells<int> out(8);
  read_next_block<<<dim3(4, 2), 64>>>(out);
  CHECK(out.results() == std::vector{1, 4, 3, 6, 5, 0, 7, 2});
}
#endif

}  // namespace threads_of_a_grid_test
