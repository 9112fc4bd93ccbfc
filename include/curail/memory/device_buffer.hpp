#pragma once

#include <curail/memory/basic_buffer.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::inline CURAIL_DETAIL_TYPES {

/// Owns elements in device memory, which the host reaches only by copying. It grows as a std::vector does, and can be
/// moved but not copied. `launch` gives it to a kernel as a device_span or a pointer.
/// Constructors allocate on the current device. They throw `usage_error` for a negative or overflowing count, and
/// `out_of_memory` for one that does not fit. The destructor waits for the device.
///
///     curail::device_buffer<float> zeros(1000);
///     curail::device_buffer<float> uploaded(host_vector);
template <class T>
class device_buffer : public detail::CURAIL_DETAIL_TYPES::basic_buffer<device_buffer<T>, T, cudaMemoryTypeDevice> {
  using base = detail::basic_buffer<device_buffer<T>, T, cudaMemoryTypeDevice>;

 public:
  /// Holds nothing, and makes no CUDA call.
  device_buffer() noexcept = default;

  /// Leaves the elements unwritten, and waits for nothing.
  device_buffer(detail::any_count count, uninitialized_t /*tag*/, source_location where = source_location::current())
      : base(count.value, where) {}

  /// Sets every byte to zero, and waits for that.
  explicit device_buffer(detail::any_count count, source_location where = source_location::current())
      : base(count.value, where) {
    this->zero(where);
  }

  /// Sets every element to `value`, and waits for that.
  device_buffer(detail::any_count count, const std::type_identity_t<T>& value,
                source_location where = source_location::current())
      : base(count.value, where) {
    this->set_each(value, where);
  }

  /// Copies the values, and waits for that.
  CURAIL_DETAIL_LOCAL device_buffer(std::initializer_list<std::type_identity_t<T>> values,
                                    source_location where = source_location::current())
      : base(values.size(), where) {
    this->set_all(values, where);
  }

  /// Copies a host range, a view, or an owner of another kind, and waits for that.
  template <detail::contiguous_memory From>
    requires(!std::is_base_of_v<device_buffer, From>)
  CURAIL_DETAIL_LOCAL explicit device_buffer(const From& from, source_location where = source_location::current())
      : base(detail::size_of(from), where) {
    curail::memcpy(*this, from, where);
  }
};

/// Takes the element type from the source.
template <detail::contiguous_memory From>
device_buffer(const From&) -> device_buffer<detail::value_of<From>>;

}  // namespace curail::inline CURAIL_DETAIL_ABI::inline CURAIL_DETAIL_TYPES
