#pragma once

#include <cstddef>
#include <curail/memory/growable.hpp>
#include <curail/memory/pooled_allocation.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::inline CURAIL_DETAIL_TYPES {

/// Owns device memory that is allocated, grown and freed in a stream's order, without waiting. Any stream may use it:
/// it is freed, and grows, after them all. It keeps its pool alive, and its stream too unless that is a raw handle.
/// One that is made inside a capture belongs to the graph. The destructor waits for the device in two cases: if the
/// buffer was made before a capture and its stream is now capturing, or if it was made inside one and outlives it.
///
///     curail::stream_buffer<float> scratch(stream, 1000);
template <class T>
class stream_buffer : public detail::CURAIL_DETAIL_TYPES::growable<stream_buffer<T>, T, detail::pooled_allocation> {
  using base = detail::growable<stream_buffer<T>, T, detail::pooled_allocation>;

 public:
  static constexpr cudaMemoryType memory_type = cudaMemoryTypeDevice;

  /// Holds nothing, and makes no CUDA call.
  stream_buffer() noexcept = default;

  /// Allocates from the `default_pool()` of the stream's device, and sets every byte to zero. Throws `usage_error` for
  /// a negative or overflowing count. If the count does not fit, it trims the pool and throws `out_of_memory`.
  template <detail::stream_like Stream>
  stream_buffer(Stream&& on, detail::any_count count, source_location where = source_location::current())
      : stream_buffer(count.value, on, nullptr, true, where) {}

  /// Allocates from a pool of yours. It also throws `usage_error` for a pool of another device.
  template <detail::stream_like Stream>
  stream_buffer(Stream&& on, detail::any_count count, const memory_pool& pool,
                source_location where = source_location::current())
      : stream_buffer(count.value, on, &detail::handle_of(pool), true, where) {}

  /// Allocates from the `default_pool()`, and leaves the elements unwritten.
  template <detail::stream_like Stream>
  stream_buffer(Stream&& on, detail::any_count count, uninitialized_t /*tag*/,
                source_location where = source_location::current())
      : stream_buffer(count.value, on, nullptr, false, where) {}

  /// Allocates from a pool of yours, and leaves the elements unwritten.
  template <detail::stream_like Stream>
  stream_buffer(Stream&& on, detail::any_count count, uninitialized_t /*tag*/, const memory_pool& pool,
                source_location where = source_location::current())
      : stream_buffer(count.value, on, &detail::handle_of(pool), false, where) {}

  /// The stream in whose order the memory is allocated, grown and freed.
  [[nodiscard]] stream_ref stream() const noexcept { return this->memory_.stream(); }

  /// Makes the buffer's own stream, and so its release, wait for the work queued on `other` so far. Only raw work
  /// on another stream needs it. The host does not wait.
  void release_after(stream_ref other, source_location where = source_location::current()) const {
    if (this->capacity() != 0) stream().wait(other, where);
  }

 private:
  stream_buffer(std::size_t count, stream_ref on, const detail::pool_handle* pool, bool is_zeroed,
                source_location where)
      : base(std::in_place, count, detail::element_layout::of<T>(), on, pool, is_zeroed, where) {}
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::inline CURAIL_DETAIL_TYPES
