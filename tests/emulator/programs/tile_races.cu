// Missing waits around tile copies and warpgroup products. `tile_races NAME` has the bug, and `tile_races NAME fixed`
// does not. The status is 1 if the result is wrong.
#include <curail/tile_map.hpp>
#include <string_view>

namespace cr = curail;

namespace {

using map = cr::tile_map<int, 64>;

__global__ void load(const __grid_constant__ map tiles, cr::device_span<int> seen, bool fixed) {
  __shared__ map::tile tile;
  __shared__ cr::shared_array<cuda::barrier<cuda::thread_scope_block>, 1> barriers;
  auto& arrived = barriers[0];
  if (threadIdx.x == 0) init(&arrived, 64), tile.load_async(tiles, {0}, arrived);
  __syncthreads();
  if (fixed) arrived.arrive_and_wait();
  seen[threadIdx.x] = tile(threadIdx.x);
}

__global__ void store(const __grid_constant__ map tiles, bool fixed) {
  __shared__ map::tile tile;
  tile(threadIdx.x) = 1;
  cuda::ptx::fence_proxy_async();
  __syncthreads();
  if (threadIdx.x == 0) {
    cuda::ptx::cp_async_bulk_tensor(cuda::ptx::space_global, cuda::ptx::space_shared, tiles.get(), {0}, tile.data());
    cuda::ptx::cp_async_bulk_commit_group();
    if (fixed) cuda::ptx::cp_async_bulk_wait_group_read(cuda::ptx::n32_t<0>());
  }
  __syncthreads();
  tile(threadIdx.x) = 2;
}

__global__ void product([[maybe_unused]] bool fences, [[maybe_unused]] bool waits) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  __shared__ __align__(128) int zeros[128];
  zeros[threadIdx.x] = 0;
  if (fences) cuda::ptx::fence_proxy_async();
  __syncthreads();
  float d[4]{};
  asm volatile(
      "wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n8k8.f32.tf32.tf32 {%0, %1, %2, %3}, %4, %4, 1, 1, 1;"
      "wgmma.commit_group.sync.aligned;"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
      : "l"((__cvta_generic_to_shared(zeros) & 0x3'FFFF) >> 4)
      : "memory");
  if (waits) asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
  __syncthreads();
  zeros[threadIdx.x] = 1;
#endif
}

}  // namespace

int main(int count, char** arguments) {
  const std::string_view name = arguments[1];
  const bool fixed = count > 2;
  cr::device_tensor<int, 1> ones({64}), result({64});
  cr::fill(ones, 1);
  if (name == "load") cr::launch<1, 64>(load, ones, result, fixed);
  if (name == "store") cr::launch<1, 64>(store, result, fixed);
  if (name == "product_fence") cr::launch<1, 128>(product, fixed, true);
  if (name == "product_wait") cr::launch<1, 128>(product, true, fixed);
  return result.to_vector() == ones.to_vector() || name.starts_with("product") ? 0 : 1;
}
