// Page-locked host memory, which asynchronous copies need in order to overlap other work.
#pragma once

#include <curail/memory/basic_buffer.hpp>
#include <utility>

namespace curail::inline CURAIL_DETAIL_ABI {
inline namespace CURAIL_DETAIL_TYPES {

/// Owns page-locked elements, which kernels can also reach over the link. It grows as a std::vector does.
/// Constructors allocate on the current device, and throw usage_error for a negative or overflowing count and
/// out_of_memory for one that does not fit. The destructor waits for the device.
template <class T>
class pinned_buffer : public detail::CURAIL_DETAIL_TYPES::host_visible_buffer<pinned_buffer<T>, T, cudaMemoryTypeHost> {
  using base = detail::host_visible_buffer<pinned_buffer<T>, T, cudaMemoryTypeHost>;

 public:
  /// Holds nothing, and makes no CUDA call.
  pinned_buffer() noexcept = default;

  /// Leaves the elements unwritten, and waits for nothing.
  pinned_buffer(detail::any_count count, uninitialized_t /*tag*/, source_location where = source_location::current())
      : base(count.value, where) {}

  /// Sets every byte to zero, and waits for that.
  explicit pinned_buffer(detail::any_count count, source_location where = source_location::current())
      : base(count.value, where) {
    this->zero(where);
  }

  /// Sets every element to `value`, and waits for that.
  pinned_buffer(detail::any_count count, const std::type_identity_t<T>& value,
                source_location where = source_location::current())
      : base(count.value, where) {
    this->set_each(value, where);
  }

  /// Copies the values, and waits for that.
  CURAIL_DETAIL_LOCAL pinned_buffer(std::initializer_list<std::type_identity_t<T>> values,
                                    source_location where = source_location::current())
      : base(values.size(), where) {
    this->set_all(values, where);
  }

  /// Copies a host range, a view, or an owner of another kind, and waits for that.
  template <detail::contiguous_memory From>
    requires(!std::is_base_of_v<pinned_buffer, From>)
  CURAIL_DETAIL_LOCAL explicit pinned_buffer(const From& from, source_location where = source_location::current())
      : base(detail::size_of(from), where) {
    curail::memcpy(*this, from, where);
  }
};

/// Takes the element type from the source.
template <detail::contiguous_memory From>
pinned_buffer(const From&) -> pinned_buffer<detail::value_of<From>>;

}  // namespace CURAIL_DETAIL_TYPES

/// Page-locks a host range for a scope. The range must stay where it is until the end, which waits for the
/// copies that use it and for the device. It may be read-only, as a mapped file is.
class [[nodiscard]] scoped_pin {
 public:
  /// Page-locks the range. Throws `error` if CUDA cannot, as when it is already pinned.
  template <detail::host_range Range>
  explicit scoped_pin(Range&& range, source_location where = source_location::current()) {
    static_assert(detail::lasting<Range>, "curail: a temporary is gone before it can be used pinned; name it");
    const detail::region memory = detail::region_of(range);
    if (memory.count() == 0) return;
    detail::require_no_capture("pinning", where);
    device_ = detail::current_device(where);
    const detail::relaxed_capture_mode relaxed;
    cudaError_t status = cudaHostRegister(memory.data, memory.bytes(), cudaHostRegisterPortable);
    if (status == cudaErrorInvalidValue && !detail::succeeded(status)) {  // Such as a file that is mapped read-only.
      status = cudaHostRegister(memory.data, memory.bytes(), cudaHostRegisterPortable | cudaHostRegisterReadOnly);
    }
    if (!detail::succeeded(status)) {
      detail::fail(status, "pinning a range",
                   status == cudaErrorNotSupported ? "it is not writable, and this device cannot pin read-only memory"
                                                   : detail::explain(status),
                   where);
    }
    data_ = memory.data;
    bytes_ = memory.bytes();
  }

  /// Takes over the other's range.
  scoped_pin(scoped_pin&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)), bytes_(other.bytes_), device_(other.device_) {}
  /// Unlocks this range, and takes over the other's.
  scoped_pin& operator=(scoped_pin other) noexcept {
    std::swap(data_, other.data_);
    std::swap(bytes_, other.bytes_);
    std::swap(device_, other.device_);
    return *this;
  }

  ~scoped_pin() {
    if (data_ == nullptr) return;
    detail::wait_before_release({}, detail::area::from(data_, bytes_));
    detail::release_on(device_, "unpinning a range", [this] { return cudaHostUnregister(data_); });
  }

 private:
  void* data_ = nullptr;
  std::size_t bytes_ = 0;
  int device_ = detail::any_device;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI
