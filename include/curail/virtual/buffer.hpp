#pragma once

#include <curail/memory/basic_buffer.hpp>
#include <curail/virtual/mapped_range.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::inline CURAIL_DETAIL_TYPES {

/// A device_buffer that grows by mapping memory after its elements. Its address never changes, so views and graphs
/// survive growth, nothing is copied, and growing waits only for what it writes. Its capacity is in whole pages, of
/// 2 MiB on most devices. `shrink_to_fit` frees pages and waits for the device, and older views are then refused.
/// Only the kernels of its own device can reach it. Its constructors and destructor are as device_buffer's.
///
///     curail::virtual_buffer<float> samples;
template <class T>
class virtual_buffer : public detail::CURAIL_DETAIL_TYPES::basic_buffer<virtual_buffer<T>, T, cudaMemoryTypeDevice,
                                                                        detail::mapped_range> {
  using base = detail::basic_buffer<virtual_buffer<T>, T, cudaMemoryTypeDevice, detail::mapped_range>;

 public:
  /// Holds nothing, and makes no CUDA call.
  virtual_buffer() noexcept = default;

  /// Leaves the elements unwritten, and waits for nothing.
  virtual_buffer(detail::any_count count, uninitialized_t /*tag*/, source_location where = source_location::current())
      : base(count.value, where) {}

  /// Sets every byte to zero, and waits for that.
  explicit virtual_buffer(detail::any_count count, source_location where = source_location::current())
      : base(count.value, where) {
    this->zero(where);
  }

  /// Sets every element to `value`, and waits for that.
  virtual_buffer(detail::any_count count, const std::type_identity_t<T>& value,
                 source_location where = source_location::current())
      : base(count.value, where) {
    this->set_each(value, where);
  }

  /// Copies the values, and waits for that.
  CURAIL_DETAIL_LOCAL virtual_buffer(std::initializer_list<std::type_identity_t<T>> values,
                                     source_location where = source_location::current())
      : base(values.size(), where) {
    this->set_all(values, where);
  }

  /// Copies a host range, a view, or an owner of another kind, and waits for that.
  template <detail::contiguous_memory From>
    requires(!std::is_base_of_v<virtual_buffer, From>)
  CURAIL_DETAIL_LOCAL explicit virtual_buffer(const From& from, source_location where = source_location::current())
      : base(detail::size_of(from), where) {
    curail::memcpy(*this, from, where);
  }

  /// Does not compile, because other memory cannot grow in place.
  static virtual_buffer adopt(T* /*data*/, detail::any_count /*count*/) { return refuse_transfer(), virtual_buffer(); }
  /// Does not compile, because cudaFree cannot free mapped pages.
  T* release() { return refuse_transfer(), nullptr; }

 private:
  static void refuse_transfer() noexcept {
    static_assert(detail::never<T>,
                  "curail: a virtual_buffer cannot adopt or release memory; copy it, or use a device_buffer");
  }
};

/// Takes the element type from the source.
template <detail::contiguous_memory From>
virtual_buffer(const From&) -> virtual_buffer<detail::value_of<From>>;

}  // namespace curail::inline CURAIL_DETAIL_ABI::inline CURAIL_DETAIL_TYPES
