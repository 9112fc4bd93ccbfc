#pragma once

#include <cstddef>
#include <curail/runtime/stream_ref.hpp>
#include <string>
#include <vector>

namespace curail::inline CURAIL_DETAIL_ABI {

/// Waits for all work on the current device, and throws what went wrong in it. While another thread is inside
/// capture, it first waits for that capture to end.
inline void synchronize(source_location where = source_location::current()) {
  const char* const action = "waiting for the device";
  detail::require_no_capture(action, where);
  const detail::turn turn(detail::turn::to_wait_for_device);
  detail::finish_wait(cudaDeviceSynchronize(), {detail::awaited::whole_device}, action, where);
}

struct device_properties {
  std::string name;
  int compute_capability;  ///< 90 for 9.0.
  int multiprocessors;
  int threads_per_multiprocessor;
  std::size_t memory_bytes;
  std::size_t l2_cache_bytes;
  std::size_t shared_bytes_per_block;  ///< With opting in, which launch does.
  bool cooperative_launch;
  bool cluster_launch;
  bool memory_pools;
  bool concurrent_managed_access;
  bool pageable_memory_access;
};

struct memory_info {
  std::size_t free_bytes;
  std::size_t total_bytes;
};

/// Names one GPU. No member but make_current changes the caller's current device.
class device {
 public:
  /// Throws usage_error unless there is such a device, or error if there is none at all.
  explicit device(int index, source_location where = source_location::current()) : index_(index) {
    int count = 0;
    detail::expect(cudaGetDeviceCount(&count), "counting the devices", where);
    if (index < 0 || index >= count) {
      detail::refuse(detail::text("there is no device %d; the devices are 0 to %d", index, count - 1), where);
    }
  }

  [[nodiscard]] static device current(source_location where = source_location::current()) {
    return device(detail::current_device(where), where);
  }

  [[nodiscard]] int index() const noexcept { return index_; }

  [[nodiscard]] int attribute(cudaDeviceAttr which, source_location where = source_location::current()) const {
    return detail::device_attribute(which, index_, where);
  }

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

  [[nodiscard]] memory_info memory(source_location where = source_location::current()) const {
    const detail::device_scope scope(index_, where);
    memory_info info{};
    detail::expect(cudaMemGetInfo(&info.free_bytes, &info.total_bytes), "reading a device's free memory", where);
    return info;
  }

  /// For the calling thread.
  void make_current(source_location where = source_location::current()) const {
    detail::expect(cudaSetDevice(index_), "switching devices", where);
  }

  void synchronize(source_location where = source_location::current()) const {
    const detail::device_scope scope(index_, where);
    curail::synchronize(where);
  }

  [[nodiscard]] bool can_access(device peer, source_location where = source_location::current()) const {
    if (peer == *this) return true;
    int can = 0;
    detail::expect(cudaDeviceCanAccessPeer(&can, index_, peer.index_), "asking about peer access", where);
    return can != 0;
  }

  /// Lets this device's kernels use the peer's buffers; calling it again does nothing. Copies work without it.
  /// Throws usage_error unless can_access(peer).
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

  friend bool operator==(device, device) noexcept = default;

 private:
  int index_;
};

/// Empty when there is no driver or no device.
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
  explicit device_guard(device target, source_location where = source_location::current())
      : previous_(detail::current_device(where)) {
    if (target.index() != previous_) target.make_current(where);
  }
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
