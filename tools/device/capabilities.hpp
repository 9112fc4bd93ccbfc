// One device's attributes, primary context and memory use.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>

namespace curail::tools::device {

/// The numbers are those of cudaDeviceAttr.
enum class capability : int {
  block_threads = 1,
  block_x = 2,
  block_y = 3,
  block_z = 4,
  grid_x = 5,
  grid_y = 6,
  grid_z = 7,
  block_shared_bytes = 8,
  constant_bytes = 9,
  warp_threads = 10,
  pitch_bytes = 11,
  block_registers = 12,
  multiprocessors = 16,
  l2_bytes = 38,
  multiprocessor_threads = 39,
  unified_addressing = 41,
  major_version = 75,
  minor_version = 76,
  multiprocessor_shared_bytes = 81,
  managed_memory = 83,
  pageable_access = 88,
  concurrent_managed_access = 89,
  cooperative_launch = 95,
  optin_shared_bytes = 97,
  multiprocessor_blocks = 106,
  persisting_l2_bytes = 108,
  policy_window_bytes = 109,
  read_only_pinning = 113,
  memory_pools = 115,
  cluster_launch = 120,
};

/// The numbers are those of cudaLimit.
enum class limit : int { stack = 0, printf_fifo = 1, heap = 2, pending_launches = 4, l2_fetch = 5, persisting_l2 = 6 };

/// What lasts until cudaDeviceReset.
struct context {
  std::map<limit, std::size_t> limits{{limit::stack, 1024},   {limit::printf_fifo, 1 << 20},
                                      {limit::heap, 8 << 20}, {limit::pending_launches, 2048},
                                      {limit::l2_fetch, 64},  {limit::persisting_l2, 0}};
  unsigned flags = 0;
  int cache_preference = 0;
  std::set<int> peers{};
  std::map<const void*, int> dynamic_shared_limits{}, carveouts{};  ///< By kernel.
  std::set<const void*> large_clusters{};  ///< The kernels that may have more than 8 blocks in one.
  std::map<std::uint64_t, std::shared_ptr<const void>> heap{}, texture_objects{};  ///< By address.
  std::size_t heap_bytes = 0;
};

/// The part of a device that a test may change. The defaults describe a small H100.
struct device_settings {
  std::size_t memory_bytes = std::size_t{8} << 30;
  std::map<capability, int> capabilities{
      {capability::block_threads, 1024},
      {capability::block_x, 1024},
      {capability::block_y, 1024},
      {capability::block_z, 64},
      {capability::grid_x, 2147483647},
      {capability::grid_y, 65535},
      {capability::grid_z, 65535},
      {capability::block_shared_bytes, 49152},
      {capability::constant_bytes, 65536},
      {capability::warp_threads, 32},
      {capability::pitch_bytes, 2147483647},
      {capability::block_registers, 65536},
      {capability::multiprocessors, 4},  // An H100 has 132, but each resident thread costs the host a stack.
      {capability::l2_bytes, 50 << 20},
      {capability::multiprocessor_threads, 2048},
      {capability::unified_addressing, 1},
      {capability::major_version, 9},
      {capability::minor_version, 0},
      {capability::multiprocessor_shared_bytes, 233472},
      {capability::managed_memory, 1},
      {capability::pageable_access, 0},
      {capability::concurrent_managed_access, 1},
      {capability::cooperative_launch, 1},
      {capability::optin_shared_bytes, 232448},
      {capability::multiprocessor_blocks, 32},
      {capability::persisting_l2_bytes, 30 << 20},
      {capability::policy_window_bytes, 128 << 20},
      {capability::read_only_pinning, 1},
      {capability::memory_pools, 1},
      {capability::cluster_launch, 1},
  };
  context primary{};
};

struct memory_use {
  std::size_t allocated = 0;       ///< Includes the pools' reserved memory.
  std::size_t graph_held = 0;      ///< Allocated by a replay, and not freed by it.
  std::size_t graph_reserved = 0;  ///< The most that graphs have needed since the last trim.
  std::uint64_t resets = 0;
};

}  // namespace curail::tools::device
