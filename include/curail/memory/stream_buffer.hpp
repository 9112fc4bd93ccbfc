#pragma once

#include <cstddef>
#include <curail/memory/allocation.hpp>
#include <curail/memory/linear_owner.hpp>
#include <curail/memory/memory_pool.hpp>
#include <utility>

namespace curail::inline CURAIL_DETAIL_ABI::inline CURAIL_DETAIL_MODE {

/// Owns device memory that is allocated and freed in a stream's order, with no wait at either end. The elements start
/// out unwritten. It keeps its pool alive, and its stream too unless that is a raw handle.
template <class T>
class stream_buffer : public detail::linear_owner<stream_buffer<T>, T> {
 public:
  static constexpr cudaMemoryType memory_type = cudaMemoryTypeDevice;

  stream_buffer() noexcept = default;

  /// From default_pool() of the stream's device. Throws as device_buffer does.
  stream_buffer(detail::any_count count, stream_ref on, source_location where = source_location::current())
      : stream_buffer(count.value, on, nullptr, where) {}

  /// Throws usage_error for a pool of another device.
  stream_buffer(detail::any_count count, stream_ref on, const memory_pool& pool,
                source_location where = source_location::current())
      : stream_buffer(count.value, on, &pool, where) {}

  stream_buffer(stream_buffer&& other) noexcept { swap(other); }
  stream_buffer& operator=(stream_buffer&& other) noexcept {
    stream_buffer(std::move(other)).swap(*this);
    return *this;
  }

  ~stream_buffer() {
    if (data_ == nullptr) return;
    detail::release_on(device_index(), "freeing pool memory", [this] { return cudaFreeAsync(data_, stream_.get()); });
  }

  void swap(stream_buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(stream_, other.stream_);
    std::swap(stream_keeper_, other.stream_keeper_);
    std::swap(pool_, other.pool_);
  }
  friend void swap(stream_buffer& left, stream_buffer& right) noexcept { left.swap(right); }

  [[nodiscard]] T* data() noexcept { return data_; }
  [[nodiscard]] const T* data() const noexcept { return data_; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] int device_index() const noexcept { return pool_.device(); }
  [[nodiscard]] stream_ref stream() const noexcept { return stream_; }

  /// Call it after queueing the last use on another stream: the buffer's own stream, and so its release, waits for
  /// that.
  void release_after(stream_ref other, source_location where = source_location::current()) const {
    if (data_ != nullptr) stream_.wait(other, where);
  }

 private:
  stream_buffer(std::size_t count, stream_ref on, const memory_pool* pool, source_location where)
      : stream_(on), stream_keeper_(detail::keep_alive(on)) {
    const std::size_t bytes = detail::byte_count(count, sizeof(T), where);
    if (bytes == 0) return;
    const detail::device_scope scope = detail::enter_stream(on, "an allocation", where);
    pool_ = detail::handle_of(pool != nullptr ? *pool : default_pool(where));
    cudaMemPool_t source = pool_.require("pool", where);
    if (const int device = detail::current_device(where); device != pool_.device()) {
      detail::refuse(detail::text("a pool of device %d cannot serve a stream of device %d", pool_.device(), device),
                     where);
    }
    detail::watch_for_faults(where);
    void* data = nullptr;
    detail::expect_allocated(cudaMallocFromPoolAsync(&data, bytes, source, on.get()), bytes, memory_type, where);
    data_ = static_cast<T*>(data);
    size_ = count;
  }

  T* data_ = nullptr;
  std::size_t size_ = 0;
  stream_ref stream_;
  detail::stream_handle stream_keeper_;
  detail::pool_handle pool_;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::inline CURAIL_DETAIL_MODE
