// What device_buffer, managed_buffer and pinned_buffer have in common.
#pragma once

#include <cstddef>
#include <curail/memory/allocation.hpp>
#include <curail/memory/fill.hpp>
#include <curail/memory/linear_owner.hpp>
#include <initializer_list>
#include <span>
#include <type_traits>

namespace curail::inline CURAIL_DETAIL_ABI::detail::inline CURAIL_DETAIL_MODE {

/// Constructors read as std::vector's do, allocate on the current device, and have finished when they return. They
/// throw usage_error for a negative or overflowing count, and out_of_memory. The destructor waits for the device.
template <class Buffer, class T, cudaMemoryType Type>
class basic_buffer : public linear_owner<Buffer, T> {
 public:
  static constexpr cudaMemoryType memory_type = Type;

  basic_buffer() noexcept = default;

  basic_buffer(any_count count, uninitialized_t /*tag*/, source_location where = source_location::current())
      : memory_(Type, count.value, sizeof(T), where) {}

  /// Every byte is zero.
  explicit basic_buffer(any_count count, source_location where = source_location::current())
      : basic_buffer(count, uninitialized, where) {
    zero_and_wait(data(), size() * sizeof(T), where);
  }

  basic_buffer(any_count count, const T& value, source_location where = source_location::current())
      : basic_buffer(count, uninitialized, where) {
    fill_and_wait(region_of(*this), &reinterpret_cast<const char&>(value), where);
  }

  basic_buffer(std::initializer_list<T> values, source_location where = source_location::current())
      : basic_buffer(std::span<const T>(values.begin(), values.size()), where) {}

  /// Copies a host range, a view, or an owner of another kind.
  template <contiguous_memory From>
    requires(!std::is_base_of_v<basic_buffer, From>)
  explicit basic_buffer(const From& from, source_location where = source_location::current())
      : basic_buffer(detail::size_of(from), uninitialized, where) {
    curail::memcpy(*this, from, where);
  }

  /// Takes over memory of this buffer's kind. Throws usage_error, and leaves it the caller's, if it is another kind.
  [[nodiscard]] static Buffer adopt(T* data, any_count count, source_location where = source_location::current()) {
    Buffer adopted;
    adopted.memory_ = allocation::adopt(Type, data, count.value, sizeof(T), where);
    return adopted;
  }

  /// The caller now frees the memory, and the buffer is empty.
  [[nodiscard]] T* release() noexcept { return static_cast<T*>(memory_.release()); }

  /// A copy on the same device.
  [[nodiscard]] Buffer clone(source_location where = source_location::current()) const {
    const device_scope scope(device_index(), where);
    return Buffer(this->span(), where);
  }

  void swap(Buffer& other) noexcept { memory_.swap(other.memory_); }
  friend void swap(Buffer& left, Buffer& right) noexcept { left.swap(right); }

  [[nodiscard]] T* data() noexcept { return static_cast<T*>(memory_.data()); }
  [[nodiscard]] const T* data() const noexcept { return static_cast<const T*>(memory_.data()); }
  [[nodiscard]] std::size_t size() const noexcept { return memory_.count(); }

  /// -1 when empty.
  [[nodiscard]] int device_index() const noexcept { return memory_.device(); }

 private:
  allocation memory_;
};

/// A buffer that is also a contiguous host range. Element access does not wait: wait for the kernels and copies first.
template <class Buffer, class T, cudaMemoryType Type>
class host_visible_buffer : public basic_buffer<Buffer, T, Type> {
 public:
  using basic_buffer<Buffer, T, Type>::basic_buffer;

  [[nodiscard]] T* begin() noexcept { return this->data(); }
  [[nodiscard]] T* end() noexcept { return this->data() + this->size(); }
  [[nodiscard]] const T* begin() const noexcept { return this->data(); }
  [[nodiscard]] const T* end() const noexcept { return this->data() + this->size(); }

  /// In checked mode, throws usage_error for an index past the end.
  T& operator[](subscript<1> at) noexcept(!is_checked) { return this->data()[checked_index(at)]; }
  const T& operator[](subscript<1> at) const noexcept(!is_checked) { return this->data()[checked_index(at)]; }

 private:
  template <class Subscript>
  [[nodiscard]] std::size_t checked_index(const Subscript& at) const {
    const std::size_t index = at.position.x;
    if constexpr (is_checked) {
      if (index >= this->size()) {
        refuse(text("index %td is outside extent %zu", as_written(index), this->size()), at.site);
      }
    }
    return index;
  }
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail::inline CURAIL_DETAIL_MODE
