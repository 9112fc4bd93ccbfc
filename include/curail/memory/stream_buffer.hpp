#pragma once

#include <cstddef>
#include <curail/memory/growable.hpp>
#include <curail/memory/pooled_allocation.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::inline CURAIL_DETAIL_MODE {

/// Owns device memory that is allocated, grown and freed in a stream's order, with no wait. The elements start
/// out unwritten. It keeps its pool alive, and its stream too unless that is a raw handle.
/// One that is made inside a capture belongs to the graph. Its destructor waits for the device in two cases: if it was
/// made before a capture and its stream is now capturing, or if it was made inside one and outlives it.
template <class T>
class stream_buffer : public detail::growable<stream_buffer<T>, T, detail::pooled_allocation> {
  using base = detail::growable<stream_buffer<T>, T, detail::pooled_allocation>;

 public:
  static constexpr cudaMemoryType memory_type = cudaMemoryTypeDevice;

  stream_buffer() noexcept = default;

  /// From default_pool() of the stream's device. Throws as device_buffer does.
  template <detail::stream_like Stream>
  stream_buffer(Stream&& on, detail::any_count count, source_location where = source_location::current())
      : stream_buffer(count.value, on, nullptr, where) {}

  /// Throws usage_error for a pool of another device.
  template <detail::stream_like Stream>
  stream_buffer(Stream&& on, detail::any_count count, const memory_pool& pool,
                source_location where = source_location::current())
      : stream_buffer(count.value, on, &detail::handle_of(pool), where) {}

  /// The same as stream_buffer(stream, count).
  stream_buffer(detail::any_count count, stream_ref on, source_location where = source_location::current())
      : stream_buffer(count.value, on, nullptr, where) {}

  /// The same as stream_buffer(stream, count, pool).
  stream_buffer(detail::any_count count, stream_ref on, const memory_pool& pool,
                source_location where = source_location::current())
      : stream_buffer(count.value, on, &detail::handle_of(pool), where) {}

  /// The stream in whose order the memory is allocated, grown and freed.
  [[nodiscard]] stream_ref stream() const noexcept { return this->memory_.stream(); }

  /// Call it after queueing the last use on another stream: the buffer's own stream, and so its release, waits for
  /// that.
  void release_after(stream_ref other, source_location where = source_location::current()) const {
    if (this->capacity() != 0) stream().wait(other, where);
  }

 private:
  stream_buffer(std::size_t count, stream_ref on, const detail::pool_handle* pool, source_location where)
      : base(std::in_place, count, detail::element_layout::of<T>(), on, pool, where) {}
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::inline CURAIL_DETAIL_MODE
