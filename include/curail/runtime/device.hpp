#pragma once

#include <cstddef>
#include <curail/runtime/stream_ref.hpp>
#include <string>
#include <vector>

namespace curail::inline CURAIL_DETAIL_ABI {

/// Waits for all work on the current device. Throws `error` if that work failed, and `kernel_fault` if a checked kernel
/// made a bad access. If another thread is inside `capture`, it first waits for that capture to end.
///
///     curail::launch<1, 32>(twice, buffer);
///     curail::synchronize();
inline void synchronize(source_location where = source_location::current()) {
  const char* const action = "waiting for the device";
  detail::require_no_capture(action, where);
  const detail::capture_sync_lock held(detail::capture_sync_lock::to_wait_for_device);
  detail::wait_for_device([] { return cudaDeviceSynchronize(); }, action, where);
}

/// The facts about a GPU that programs most often need. `device::attribute` gives the others.
struct device_properties {
  std::string name;                    ///< Such as "NVIDIA H100 80GB HBM3".
  int compute_capability;              ///< Ten times the major number plus the minor: 90 for 9.0.
  int multiprocessors;                 ///< The number of streaming multiprocessors.
  int threads_per_multiprocessor;      ///< The most threads that are resident on one of them.
  std::size_t memory_bytes;            ///< The size of global memory.
  std::size_t l2_cache_bytes;          ///< The size of the L2 cache.
  std::size_t shared_bytes_per_block;  ///< The most shared memory that `launch` can give a block.
  bool cooperative_launch;             ///< Whether a kernel can synchronise its whole grid.
  bool cluster_launch;                 ///< Whether blocks can form clusters.
  bool memory_pools;                   ///< Whether stream_buffer and memory_pool work.
  bool concurrent_managed_access;      ///< Whether the host may use managed memory while kernels run.
  bool pageable_memory_access;         ///< Whether kernels can reach ordinary host memory.
};

/// How much of a device's memory is free.
struct memory_info {
  std::size_t free_bytes;   ///< What no process has allocated.
  std::size_t total_bytes;  ///< The size of global memory.
};

/// Names one GPU. No member but make_current changes the caller's current device.
class device {
 public:
  /// Names the GPU with this index. Throws `usage_error` if there is no such GPU, and `error` if there is none at all.
  explicit device(int index, source_location where = source_location::current()) : index_(index) {
    int count = 0;
    detail::expect(cudaGetDeviceCount(&count), "counting the devices", where);
    if (index < 0 || index >= count) {
      detail::refuse(detail::text("there is no device %d; the devices are 0 to %d", index, count - 1), where);
    }
  }

  /// The calling thread's current device.
  [[nodiscard]] static device current(source_location where = source_location::current()) {
    return device(detail::current_device(where), where);
  }

  /// CUDA's number for the device.
  [[nodiscard]] int index() const noexcept { return index_; }

  /// The value of one of CUDA's device attributes. Throws `error` for an attribute that CUDA does not know.
  [[nodiscard]] int attribute(cudaDeviceAttr which, source_location where = source_location::current()) const {
    return detail::device_attribute(which, index_, where);
  }

  /// The device's name, size and abilities.
  [[nodiscard]] device_properties properties(source_location where = source_location::current()) const {
    cudaDeviceProp raw{};
    detail::expect(cudaGetDeviceProperties(&raw, index_), "reading a device's properties", where);
    return {raw.name,
            (raw.major * 10) + raw.minor,
            raw.multiProcessorCount,
            raw.maxThreadsPerMultiProcessor,
            raw.totalGlobalMem,
            static_cast<std::size_t>(raw.l2CacheSize),
            raw.sharedMemPerBlockOptin,
            raw.cooperativeLaunch != 0,
            raw.clusterLaunch != 0,
            raw.memoryPoolsSupported != 0,
            raw.concurrentManagedAccess != 0,
            raw.pageableMemoryAccess != 0};
  }

  /// How much memory is free at this moment.
  [[nodiscard]] memory_info memory(source_location where = source_location::current()) const {
    const detail::device_scope scope(index_, where);
    memory_info info{};
    detail::expect(cudaMemGetInfo(&info.free_bytes, &info.total_bytes), "reading a device's free memory", where);
    return info;
  }

  /// Makes this the calling thread's current device. A device_guard also switches back.
  void make_current(source_location where = source_location::current()) const {
    detail::expect(cudaSetDevice(index_), "switching devices", where);
  }

  /// Waits for all work on this device, and throws what went wrong in it.
  void synchronize(source_location where = source_location::current()) const {
    const detail::device_scope scope(index_, where);
    curail::synchronize(where);
  }

  /// Whether this device's kernels could use the peer's memory, after `enable_access_to`.
  [[nodiscard]] bool can_access(device peer, source_location where = source_location::current()) const {
    if (peer == *this) return true;
    int can = 0;
    detail::expect(cudaDeviceCanAccessPeer(&can, index_, peer.index_), "asking about peer access", where);
    return can != 0;
  }

  /// Lets this device's kernels use the peer's buffers, except those from a pool. Copies work without it, and a second
  /// call does nothing. Throws `usage_error` unless `can_access(peer)`.
  void enable_access_to(device peer, source_location where = source_location::current()) const {
    if (peer == *this) return;
    if (!can_access(peer, where)) {
      detail::refuse(detail::text("device %d has no path to the memory of device %d", index_, peer.index_), where);
    }
    const detail::device_scope scope(index_, where);
    const cudaError_t status = cudaDeviceEnablePeerAccess(peer.index_, 0);
    if (!detail::succeeded(status) && status != cudaErrorPeerAccessAlreadyEnabled) {
      detail::fail(status, "enabling peer access", where);
    }
  }

  /// Whether both name the same GPU.
  friend bool operator==(device, device) noexcept = default;

 private:
  int index_;
};

/// Every GPU. The list is empty when there is no driver or no device.
[[nodiscard]] inline std::vector<device> devices(source_location where = source_location::current()) {
  const int count = device_count(where);
  std::vector<device> all;
  all.reserve(static_cast<std::size_t>(count));
  for (int index = 0; index < count; ++index) all.emplace_back(index, where);
  return all;
}

/// Makes a device current for a scope, then restores the one before.
class [[nodiscard]] device_guard {
 public:
  /// Switches the calling thread to the device.
  explicit device_guard(device target, source_location where = source_location::current())
      : previous_(detail::current_device(where)) {
    if (target.index() != previous_) target.make_current(where);
  }
  /// Switches to the device with this index. Throws `usage_error` if there is none.
  explicit device_guard(int index, source_location where = source_location::current())
      : device_guard(device(index, where), where) {}

  ~device_guard() {
    int current = detail::any_device;  // The scope may have switched again.
    if (!detail::succeeded(cudaGetDevice(&current)) || current != previous_) detail::return_to_device(previous_);
  }

  device_guard(const device_guard&) = delete;
  device_guard& operator=(const device_guard&) = delete;

 private:
  int previous_;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI
