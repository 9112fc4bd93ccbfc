// The launch attributes that change only how fast a kernel runs. Give them to launch_config::with.
#pragma once

#include <curail/core/traits.hpp>
#include <curail/runtime/stream.hpp>

namespace curail::inline CURAIL_DETAIL_ABI {

/// How much of a multiprocessor's L1 cache the kernel would like as shared memory, from 0 to 100 percent. CUDA keeps
/// this preference with the kernel, so it holds for later launches too.
struct shared_memory_carveout {
  int percent;  ///< From 0 to 100.
};

/// How the L2 cache treats a range while the kernel runs: a fraction of its accesses get `hits`, and the others stream
/// through. Lines persist only in the room that cudaLimitPersistingL2CacheSize sets aside.
struct l2_policy {
  /// Applies to all of a buffer or a span. `launch` refuses a range that is larger than the device allows, and a
  /// fraction outside 0 to 1.
  template <detail::dense_device_memory Memory>
  explicit l2_policy(const Memory& memory, float fraction = 1,
                     cudaAccessProperty hits = cudaAccessPropertyPersisting) noexcept
      : window{const_cast<void*>(static_cast<const volatile void*>(memory.curail_data())),
               memory.size() * sizeof(detail::element_of<const Memory>), fraction, hits, cudaAccessPropertyStreaming} {}

  cudaAccessPolicyWindow window;  ///< What CUDA is given.
};

/// The type of `overlap_previous`.
struct overlap_previous_t {
  explicit overlap_previous_t() = default;
};
/// Programmatic dependent launch, from compute capability 9.0: the kernel may start before the one ahead of it in the
/// stream has finished, and calls cudaGridDependencySynchronize() before it uses that one's results.
inline constexpr overlap_previous_t overlap_previous;

namespace detail {

struct launch_hints {
  void set(stream_priority given) noexcept {
    has_priority = true;
    priority = static_cast<int>(given);
  }
  void set(shared_memory_carveout given) noexcept {
    has_carveout = true;
    carveout = given.percent;
  }
  void set(const l2_policy& given) noexcept { window = given.window; }
  void set(overlap_previous_t /*tag*/) noexcept { overlaps = true; }

  [[nodiscard]] bool is_set() const noexcept {
    return has_priority || has_carveout || overlaps || window.num_bytes != 0;
  }

  bool has_priority = false;
  bool has_carveout = false;
  bool overlaps = false;
  int priority = 0;
  int carveout = 0;
  cudaAccessPolicyWindow window{};
};

}  // namespace detail
}  // namespace curail::inline CURAIL_DETAIL_ABI
