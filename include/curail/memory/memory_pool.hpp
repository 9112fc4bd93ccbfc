#pragma once

#include <cstddef>
#include <cstdint>
#include <curail/core/count.hpp>
#include <curail/core/threading.hpp>
#include <curail/runtime/device.hpp>
#include <utility>

namespace curail::inline CURAIL_DETAIL_ABI {

class memory_pool;

namespace detail {
using pool_handle = shared_handle<cudaMemPool_t>;
inline const pool_handle& handle_of(const memory_pool& pool) noexcept;
}  // namespace detail

/// How much memory a pool holds.
struct pool_usage {
  std::size_t used_bytes;       ///< What live buffers take.
  std::size_t reserved_bytes;   ///< What the pool has taken from the device.
  std::size_t peak_used_bytes;  ///< The most that live buffers have taken at once.
};

/// Serves stream_buffers on the device that was current when it was made. It keeps freed memory until trim, unlike
/// CUDA's default pool, which gives it back at every wait.
class memory_pool {
 public:
  /// Makes an empty pool on the current device. Throws `error` if the device has no pools.
  memory_pool(source_location where = source_location::current()) {
    const char* const action = "creating a memory pool";
    const detail::relaxed_capture_mode relaxed;
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = detail::current_device(where);
    handle_ = detail::pool_handle::create(action, where,
                                          [&](cudaMemPool_t* made) { return cudaMemPoolCreate(made, &properties); });
    std::uint64_t keep_all = UINT64_MAX;
    detail::expect(cudaMemPoolSetAttribute(get(), cudaMemPoolAttrReleaseThreshold, &keep_all), action, where);
  }

  /// Takes the other's pool. Using the other then throws `usage_error`.
  memory_pool(memory_pool&&) noexcept = default;
  /// Takes the other's pool. The earlier one lasts as long as its buffers do.
  memory_pool& operator=(memory_pool&&) noexcept = default;

  /// Takes over a pool of the current device as it is. If this throws, the handle is still the caller's.
  [[nodiscard]] static memory_pool adopt(cudaMemPool_t handle, source_location where = source_location::current()) {
    return memory_pool(detail::pool_handle::adopt(handle, where));
  }

  /// Gives up the handle, which the caller must then destroy.
  [[nodiscard]] cudaMemPool_t release() noexcept { return handle_.release(); }

  /// CUDA's handle, which this still owns. It is null after a move.
  [[nodiscard]] cudaMemPool_t get() const noexcept { return handle_.get(); }
  /// The device that the pool belongs to, or -1 after a move.
  [[nodiscard]] int device_index() const noexcept { return handle_.device(); }

  /// Gives unused memory back to the device, down to `keep_bytes`. A buffer counts as used until its stream has been
  /// waited for. What the device has kept for the stream_buffers of graphs goes back too, unless a replay is using it.
  void trim(detail::any_count keep_bytes = 0, source_location where = source_location::current()) const {
    detail::require_no_capture("trimming a pool", where);
    const std::size_t bytes = detail::byte_count(keep_bytes.value, 1, where);
    const detail::relaxed_capture_mode relaxed;
    detail::expect(cudaMemPoolTrimTo(handle_.require("pool", where), bytes), "trimming a pool", where);
    detail::expect(cudaDeviceGraphMemTrim(device_index()), "trimming a pool", where);
  }

  /// How much memory the pool holds at this moment. It does not wait.
  [[nodiscard]] pool_usage usage(source_location where = source_location::current()) const {
    const detail::relaxed_capture_mode relaxed;
    const auto read = [&](cudaMemPoolAttr attribute) {
      std::uint64_t bytes = 0;
      detail::expect(cudaMemPoolGetAttribute(handle_.require("pool", where), attribute, &bytes),
                     "reading a pool's usage", where);
      return bytes;
    };
    return {read(cudaMemPoolAttrUsedMemCurrent), read(cudaMemPoolAttrReservedMemCurrent),
            read(cudaMemPoolAttrUsedMemHigh)};
  }

 private:
  friend const detail::pool_handle& detail::handle_of(const memory_pool& pool) noexcept;

  explicit memory_pool(detail::pool_handle handle) noexcept : handle_(std::move(handle)) {}

  detail::pool_handle handle_;
};

namespace detail {

inline const pool_handle& handle_of(const memory_pool& pool) noexcept { return pool.handle_; }

/// Never destroyed, so that a global stream_buffer may outlive everything else.
CURAIL_DETAIL_PROCESS_WIDE inline atomic<memory_pool*> default_pools[most_devices];

}  // namespace detail

/// The current device's pool for stream_buffers that name none. It is made on first use, and lasts until exit.
[[nodiscard]] inline const memory_pool& default_pool(source_location where = source_location::current()) {
  detail::atomic<memory_pool*>& installed = detail::default_pools[detail::current_device(where)];
  if (installed.load() == nullptr) {
    auto* const made = new memory_pool(where);
    if (!installed.replace(nullptr, made)) delete made;
  }
  return *installed.load();
}

}  // namespace curail::inline CURAIL_DETAIL_ABI
