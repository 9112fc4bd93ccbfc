#pragma once

#include <curail/memory/basic_buffer.hpp>

namespace curail::inline CURAIL_DETAIL_ABI {

/// Tells the driver how a managed_buffer will be used. The device is the one that the buffer was allocated on.
enum class advice {
  none,                ///< Withdraws all advice.
  read_mostly,         ///< Each processor that reads a page may keep a copy of it.
  prefer_device,       ///< The pages should stay on the device.
  prefer_host,         ///< The pages should stay on the host.
  accessed_by_device,  ///< The device keeps the pages mapped, wherever they are.
  accessed_by_host,    ///< The host keeps the pages mapped, wherever they are.
};

namespace detail {

/// Windows, WSL and Jetson have managed memory but refuse prefetches and advice.
inline bool takes_hints(int device, source_location where) {
  return device_attribute(cudaDevAttrConcurrentManagedAccess, device, where) != 0;
}

inline cudaMemLocation location_of(bool on_host, int device) noexcept {
  cudaMemLocation location{};
  location.type = on_host ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice;
  location.id = on_host ? 0 : device;
  return location;
}

/// Blocks if `stream` is null, even where the prefetch itself does nothing.
inline void prefetch(const region& memory, int home, bool to_host, const stream_ref* stream, source_location where) {
  if (memory.count() == 0) return;
  const char* const action = "a prefetch";
  access_list accesses;
  accesses.add(memory.kind.tag, memory.touched(), false, false, where);
  static_cast<void>(holds_addresses(*accesses.begin()->record));  // A later scan would migrate pages back.
  const auto move_pages = [&](cudaStream_t queue) {
    const int device = current_device(where);
    // A prefetch cannot be captured, and the graph is correct without it.
    if (!takes_hints(device, where) || is_capturing(queue, where)) return;
    expect(cudaMemPrefetchAsync(memory.data, memory.bytes(), location_of(to_host, device), 0, queue), action, where);
  };
  if (stream != nullptr) {
    stream_call call(*stream, accesses, action, where, home);
    move_pages(call.stream());
    call.finish();
  } else {
    const blocking_call call(accesses, home, action, where);
    move_pages(call.stream());
    call.finish();
  }
}

inline void advise(const region& memory, int device, advice hint, source_location where) {
  if (memory.count() == 0) return;
  require_no_capture("advice", where);
  if (!takes_hints(device, where)) return;
  const auto give = [&](cudaMemoryAdvise raw, bool about_host) {
    expect(cudaMemAdvise(memory.data, memory.bytes(), raw, location_of(about_host, device)), "giving advice", where);
  };
  switch (hint) {
    case advice::read_mostly: give(cudaMemAdviseSetReadMostly, false); break;
    case advice::prefer_device: give(cudaMemAdviseSetPreferredLocation, false); break;
    case advice::prefer_host: give(cudaMemAdviseSetPreferredLocation, true); break;
    case advice::accessed_by_device: give(cudaMemAdviseSetAccessedBy, false); break;
    case advice::accessed_by_host: give(cudaMemAdviseSetAccessedBy, true); break;
    case advice::none:
      give(cudaMemAdviseUnsetReadMostly, false);
      give(cudaMemAdviseUnsetPreferredLocation, false);
      give(cudaMemAdviseUnsetAccessedBy, false);
      give(cudaMemAdviseUnsetAccessedBy, true);
  }
}

}  // namespace detail

inline namespace CURAIL_DETAIL_TYPES {

/// Owns elements that move between the host and the device on demand. It grows as a std::vector does.
/// Where a device has no concurrent managed access, prefetches move nothing and advice does nothing.
/// Constructors allocate on the current device, and throw usage_error for a negative or overflowing count and
/// out_of_memory for one that does not fit. The destructor waits for the device.
template <class T>
class managed_buffer
    : public detail::CURAIL_DETAIL_TYPES::host_visible_buffer<managed_buffer<T>, T, cudaMemoryTypeManaged> {
  using base = detail::host_visible_buffer<managed_buffer<T>, T, cudaMemoryTypeManaged>;

 public:
  /// Holds nothing, and makes no CUDA call.
  managed_buffer() noexcept = default;

  /// Leaves the elements unwritten, and waits for nothing.
  managed_buffer(detail::any_count count, uninitialized_t /*tag*/, source_location where = source_location::current())
      : base(count.value, where) {}

  /// Sets every byte to zero, and waits for that.
  explicit managed_buffer(detail::any_count count, source_location where = source_location::current())
      : base(count.value, where) {
    this->zero(where);
  }

  /// Sets every element to `value`, and waits for that.
  managed_buffer(detail::any_count count, const std::type_identity_t<T>& value,
                 source_location where = source_location::current())
      : base(count.value, where) {
    this->set_each(value, where);
  }

  /// Copies the values, and waits for that.
  CURAIL_DETAIL_LOCAL managed_buffer(std::initializer_list<std::type_identity_t<T>> values,
                                     source_location where = source_location::current())
      : base(values.size(), where) {
    this->set_all(values, where);
  }

  /// Copies a host range, a view, or an owner of another kind, and waits for that.
  template <detail::contiguous_memory From>
    requires(!std::is_base_of_v<managed_buffer, From>)
  CURAIL_DETAIL_LOCAL explicit managed_buffer(const From& from, source_location where = source_location::current())
      : base(detail::size_of(from), where) {
    curail::memcpy(*this, from, where);
  }

  /// Moves the pages to the buffer's device, and waits as `memcpy` does.
  void prefetch_to_device(source_location where = source_location::current()) const { prefetch(false, nullptr, where); }
  /// Moves the pages to the host, and waits as `memcpy` does.
  void prefetch_to_host(source_location where = source_location::current()) const { prefetch(true, nullptr, where); }

  /// Queues a move of the pages to the stream's device. A capture leaves it out, since a graph cannot hold one.
  void prefetch_to_device_async(stream_ref stream, source_location where = source_location::current()) const {
    prefetch(false, &stream, where);
  }
  /// Queues a move of the pages to the host. A capture leaves it out, since a graph cannot hold one.
  void prefetch_to_host_async(stream_ref stream, source_location where = source_location::current()) const {
    prefetch(true, &stream, where);
  }

  /// Tells the driver how the elements will be used, until they next move. It does not wait.
  void advise(advice hint, source_location where = source_location::current()) const {
    detail::advise(detail::region_of(*this), this->device_index(), hint, where);
  }

 private:
  void prefetch(bool to_host, const stream_ref* stream, source_location where) const {
    detail::prefetch(detail::region_of(*this), this->device_index(), to_host, stream, where);
  }
};

/// Takes the element type from the source.
template <detail::contiguous_memory From>
managed_buffer(const From&) -> managed_buffer<detail::value_of<From>>;

}  // namespace CURAIL_DETAIL_TYPES
}  // namespace curail::inline CURAIL_DETAIL_ABI
