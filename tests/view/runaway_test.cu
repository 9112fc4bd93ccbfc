// Checked kernels that make bad accesses without end. The GPU build runs with -rdc=true as well.
#define CURAIL_CHECKED 1

#include <cooperative_groups.h>

#include "support/support.cuh"

namespace runaway_test {

constexpr int never_guessed = 1'234'567'890;

__global__ void overrun(cr::device_span<int> cells, int times) {
  for (int i = 0; i < times; ++i) cells[cells.size() + threadIdx.x] = i;
}

TEST_CASE("a checked kernel launches with 1024 threads") {
  cr::device_buffer<int> cell(1);
  cr::launch<1, 1024>(overrun, cell, 1);
  CHECK_SAYS(cr::kernel_fault, cr::synchronize(), "overrun");
}

__global__ void fill_two_tiles(cr::device_span<float> out) {
  __shared__ cr::shared_array<float, 6144> first, second;
  first[threadIdx.x] = second[threadIdx.x] = 2;
  __syncthreads();
  out[0] = first[out.size()] + second[out.size()];
}

TEST_CASE("checked shared arrays take no more room than unchecked ones") {
  cr::device_buffer<float> out(1);
  cr::launch<1, 2>(fill_two_tiles, out);
  CHECK(out.to_vector()[0] == 4);
}

/// Each block's first thread searches for `wanted`, or else makes `times` bad accesses, while it holds the lock.
__global__ void under_raw_lock(cr::device_span<const int> cells, int wanted, int times, int* lock, int* finished) {
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  int sum = 0;
  for (int i = 0; i < times; ++i) sum += cells[i + 1];
  for (std::size_t i = 0; times == 0 && cells[i] != wanted;) ++i;
  atomicAdd(finished, sum != never_guessed ? 1 : 0);
  __threadfence();
  atomicExch(lock, 0);
}

TEST_CASE("one launch's bad accesses do not count against the next") {
  cr::device_buffer<int> cell(1);
  cr::device_value<int> lock, finished;
  cr::launch<64, 1024>(overrun, cell, 20);
  cr::launch<4, 1>(under_raw_lock, cell, 0, 1, lock, finished);
  CHECK_SAYS(cr::kernel_fault, cr::synchronize(), "overrun");
  CHECK(finished.get() == 4);
}

TEST_CASE("a thread that holds a lock gets through millions of bad accesses, or a search for a small number") {
  cr::device_buffer<int> cell(1);
  cr::device_value<int> lock, finished;
  cr::launch<2, 1>(under_raw_lock, cell, 0, 1'200'000, lock, finished);
  CHECK_SAYS(cr::kernel_fault, cr::synchronize(), "index 1", "under_raw_lock");
  cr::launch<3, 1>(under_raw_lock, cell, -42, 0, lock, finished);
  CHECK_SAYS(cr::kernel_fault, cr::synchronize(), "index 1");
  CHECK(finished.get() == 5);
}

enum class company { lock, grid, cluster };

__global__ void run_away(company kind, cr::device_span<const int> cells, cr::device_span<int> lock, int* sink) {
  __shared__ int own;
  own = 1;
  if (kind == company::lock) {
    // NOLINTNEXTLINE(readability-container-data-pointer): a checked access is where a spinning thread can be ended.
    while (atomicCAS(&lock[0], 0, 1) != 0) {
    }
  }
  if (blockIdx.x == 1 || kind == company::lock) {
    for (std::size_t i = 0; cells[i] != never_guessed;) ++i;
  }
  if (kind == company::grid) {
    for (int round = 0; round < 3; ++round) cooperative_groups::this_grid().sync();
  }
#if __CUDA_ARCH__ >= 900 || defined(CURAIL_SIMULATOR)
  if (kind == company::cluster) {
    const auto cluster = cooperative_groups::this_cluster();
    cluster.sync();
    for (int wait = 0; wait < 100; ++wait) __nanosleep(10'000);
    *sink = *cluster.map_shared_rank(&own, 1);
    cluster.sync();
  }
#endif
  *sink = own;
}

__global__ void count_after_barrier(int* before, int* wrong) {
  atomicAdd(before, 1);
  cooperative_groups::this_grid().sync();
  if (atomicAdd(before, 0) != static_cast<int>(gridDim.x * blockDim.x)) atomicAdd(wrong, 1);
}

TEST_CASE("a runaway ends its launch whole, and the device goes on") {
  cr::device_buffer<int> cell(1), lock(1);
  cr::device_value<int> sink, before, wrong;
  cr::launch<4, 64>(run_away, company::lock, cell, lock, sink);
  CHECK_SAYS(cr::kernel_fault, cr::synchronize(), "run_away");
  cr::launch(cr::config<4, 64>().cooperative(), run_away, company::grid, cell, lock, sink);
  CHECK_SAYS(cr::kernel_fault, cr::synchronize(), "run_away");
  if (cr::device::current().properties().cluster_launch) {
    cr::launch(cr::config<4, 64>().cluster<2>(), run_away, company::cluster, cell, lock, sink);
    CHECK_SAYS(cr::kernel_fault, cr::synchronize(), "run_away");
  }
  cr::launch(cr::config<4, 64>().cooperative(), count_after_barrier, before, wrong);
  CHECK((wrong.get() == 0 && before.get() == 256));
}

}  // namespace runaway_test
