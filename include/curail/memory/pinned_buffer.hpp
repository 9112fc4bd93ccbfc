// Page-locked host memory, which asynchronous copies need in order to overlap other work.
#pragma once

#include <curail/memory/basic_buffer.hpp>
#include <utility>

namespace curail::inline CURAIL_DETAIL_ABI {
inline namespace CURAIL_DETAIL_MODE {

/// Owns page-locked elements, which kernels can also reach over the link. The members are in basic_buffer.hpp.
template <class T>
class pinned_buffer : public detail::host_visible_buffer<pinned_buffer<T>, T, cudaMemoryTypeHost> {
 public:
  using detail::host_visible_buffer<pinned_buffer<T>, T, cudaMemoryTypeHost>::host_visible_buffer;
};

template <detail::contiguous_memory From>
pinned_buffer(const From&) -> pinned_buffer<detail::value_of<From>>;

}  // namespace CURAIL_DETAIL_MODE

/// Page-locks a host range for a scope. The range must stay where it is, and copies must have finished, until the end.
class [[nodiscard]] scoped_pin {
 public:
  template <detail::host_range Range>
  explicit scoped_pin(Range&& range, source_location where = source_location::current()) {
    static_assert(detail::lasting<Range>, "curail: a temporary is gone before it can be used pinned; name it");
    const detail::region memory = detail::region_of(range);
    if (memory.count() == 0) return;
    detail::require_no_capture("pinning", where);
    device_ = detail::current_device(where);
    detail::expect(cudaHostRegister(memory.data, memory.bytes(), cudaHostRegisterPortable), "pinning a range", where);
    data_ = memory.data;
  }

  scoped_pin(scoped_pin&& other) noexcept : data_(std::exchange(other.data_, nullptr)), device_(other.device_) {}
  scoped_pin& operator=(scoped_pin other) noexcept {
    std::swap(data_, other.data_);
    std::swap(device_, other.device_);
    return *this;
  }

  ~scoped_pin() {
    if (data_ != nullptr)
      detail::release_on(device_, "unpinning a range", [this] { return cudaHostUnregister(data_); });
  }

 private:
  void* data_ = nullptr;
  int device_ = detail::any_device;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI
