// Ends the threads of a checked launch that will not end by itself. A GPU can stop a whole launch only by losing the
// context, so each thread has to leave on its own, and must not strand those that wait for it.
#pragma once

#include <curail/checked/fault_channel.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail::inline CURAIL_DETAIL_MODE {

CURAIL_DETAIL_PER_FILE __device__ fault_channel this_files_channel;

#ifdef CURAIL_SIMULATOR

inline unsigned warp_place() noexcept {
  return static_cast<unsigned>((sim::detail::flatten(blockIdx, gridDim) * 1024) + sim::detail::thread_rank());
}

inline bool should_poll_abort() noexcept { return false; }

inline void end_thread(launch_tables& /*tables*/, unsigned /*block*/) noexcept {
  sim::detail::end_launch("ran away, with one bad access after another");
}

#else

__device__ inline unsigned warp_place() noexcept {
  unsigned multiprocessor, warp;
  asm volatile("mov.u32 %0, %%smid; mov.u32 %1, %%warpid;" : "=r"(multiprocessor), "=r"(warp));
  return (multiprocessor * 64) + warp;
}

/// True for 256 cycles in every 65,536: often enough for a thread that spins, and seldom enough for one that works.
__device__ inline bool should_poll_abort() noexcept {
  unsigned cycles;
  asm volatile("mov.u32 %0, %%clock;" : "=r"(cycles));
  return (cycles & 0xFF00) == 0;
}

/// How many more barriers an ended block arrives at.
inline constexpr unsigned farewell_barriers = 1 << 14;

/// A cluster's other blocks may use this block's shared memory until their last barrier, and lose the context if it has
/// exited. So its last thread keeps arriving at cluster barriers, which cost nothing once the others finish.
__device__ inline void outstay_cluster([[maybe_unused]] launch_tables& tables,
                                       [[maybe_unused]] unsigned block) noexcept {
#if __CUDA_ARCH__ >= 900
  unsigned blocks;
  asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(blocks));
  if (blocks == 1) return;
  unsigned long long* const ended = &tables.counts.ended_threads[block % launch_tables::blocks];
  const unsigned long long before = *static_cast<volatile unsigned long long*>(ended);
  if (before >> 32 != block) atomicCAS(ended, before, static_cast<unsigned long long>(block) << 32);
  if (static_cast<unsigned>(atomicAdd(ended, 1ULL)) + 1 != blockDim.x * blockDim.y * blockDim.z) return;
  CURAIL_DETAIL_ROLLED
  for (unsigned round = 0; round < farewell_barriers; ++round) {
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;");
  }
#endif
}

/// A block's first thread arrives at the grid barrier for the block, so it keeps arriving until the barrier times out.
/// As in <cooperative_groups.h>, the barrier is a word whose top bit flips when every block has added its share.
__device__ inline void outstay_grid() noexcept {
  unsigned high, low;
  asm("mov.u32 %0, %%envreg1; mov.u32 %1, %%envreg2;" : "=r"(high), "=r"(low));
  if ((high | low) == 0 || (threadIdx.x | threadIdx.y | threadIdx.z) != 0) return;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): two registers hold the address.
  unsigned* const barrier = reinterpret_cast<unsigned*>((static_cast<unsigned long long>(high) << 32) | low) + 1;
  const bool is_first = (blockIdx.x | blockIdx.y | blockIdx.z) == 0;
  const unsigned share = is_first ? 0x8000'0001U - (gridDim.x * gridDim.y * gridDim.z) : 1;
  CURAIL_DETAIL_ROLLED
  for (unsigned round = 0; round < farewell_barriers; ++round) {
    const unsigned before = atomicAdd(barrier, share);
    CURAIL_DETAIL_ROLLED
    for (unsigned looks = 0; (before ^ *static_cast<volatile unsigned*>(barrier)) >> 31 == 0; ++looks) {
      if (looks == 1 << 23) {  // Some two seconds. The next launch must find the barrier as it was.
        atomicSub(barrier, share);
        return;
      }
    }
  }
}

__device__ inline void end_thread(launch_tables& tables, unsigned block) noexcept {
  outstay_grid();
  outstay_cluster(tables, block);
  asm volatile("exit;");
}

#endif

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail::inline CURAIL_DETAIL_MODE
