// What device_buffer, managed_buffer, pinned_buffer and virtual_buffer have in common.
#pragma once

#include <cstddef>
#include <curail/memory/growable.hpp>
#include <span>

namespace curail::inline CURAIL_DETAIL_ABI::detail::inline CURAIL_DETAIL_TYPES {

/// Each buffer declares its own constructors, since nvcc 13.0 crashes on an inherited one with a default argument.
template <class Buffer, class T, cudaMemoryType Type, class Storage = allocation>
class basic_buffer : public growable<Buffer, T, Storage> {
 public:
  static constexpr cudaMemoryType memory_type = Type;

  /// Takes over an allocation of this buffer's kind of memory. Throws `usage_error`, and leaves it the caller's, if it
  /// is of another kind, does not begin at `data`, or has fewer elements. Memory from cudaMallocAsync is accepted too,
  /// and the destructor then waits for the device before it frees it.
  [[nodiscard]] static Buffer adopt(T* data, any_count count, source_location where = source_location::current()) {
    Buffer adopted;
    adopted.memory_ = allocation::adopt(Type, data, count.value, element_layout::of<T>(), where);
    return adopted;
  }

  /// Gives up the memory, which the caller must then free, and leaves the buffer empty. Throws `usage_error` if
  /// elements that are aligned to more than 256 bytes do not lie at the start of their allocation.
  [[nodiscard]] T* release() noexcept(alignof(T) <= element_layout::cudas_alignment) {
    return static_cast<T*>(this->memory_.release());
  }

  /// Returns a copy on the same device, and waits for it as `memcpy` does.
  [[nodiscard]] Buffer clone(source_location where = source_location::current()) const {
    const device_scope scope(this->device_index(), where);
    return Buffer(this->span(), where);
  }

 protected:
  basic_buffer() noexcept = default;

  basic_buffer(std::size_t count, source_location where)
      : growable<Buffer, T, Storage>(std::in_place, Type, count, element_layout::of<T>(), where) {}

  void zero(source_location where) { zero_and_wait(this->curail_data(), this->size_bytes(), where); }
  /// Bypasses memcpy, so that the file need not compile its search for __device__ variables.
  CURAIL_DETAIL_LOCAL void set_all(std::span<const T> values, source_location where) {
    copy_and_wait(region_of(*this), region_of(values), where);
  }
  void set_each(const T& value, source_location where) {
    fill_and_wait(region_of(*this), &reinterpret_cast<const char&>(value), where);
  }
};

/// A buffer that is also a contiguous host range. Access through a const buffer waits for the work that writes any of
/// it, and other access for the work that reads it too. Both throw what went wrong in that work, and never wait inside
/// a host function.
template <class Buffer, class T, cudaMemoryType Type>
class host_visible_buffer : public basic_buffer<Buffer, T, Type> {
 public:
  /// The first element's address. It waits for the work that reads or writes the buffer.
  [[nodiscard]] T* begin() { return this->memory_.tracked().for_host(this->curail_data()); }
  /// The address after the last element. It waits as `begin` does.
  [[nodiscard]] T* end() { return begin() + this->size(); }
  /// The first element's address, for reading. It waits for the work that writes the buffer.
  [[nodiscard]] const T* begin() const { return this->memory_.tracked().for_host(this->curail_data()); }
  /// The address after the last element, for reading. It waits as `begin` does.
  [[nodiscard]] const T* end() const { return begin() + this->size(); }

  /// The element at an index. It waits as `begin` does. In checked mode, throws `usage_error` for an index past the
  /// end.
  T& operator[](subscript<1> at) { return begin()[checked_index(at)]; }
  /// The element at an index, for reading. It waits for the work that writes the buffer.
  const T& operator[](subscript<1> at) const { return begin()[checked_index(at)]; }

 protected:
  host_visible_buffer() noexcept = default;
  host_visible_buffer(std::size_t count, source_location where) : basic_buffer<Buffer, T, Type>(count, where) {}

 private:
  template <class Subscript>
  [[nodiscard]] std::size_t checked_index(const Subscript& at) const {
    const std::size_t index = at.position.x;
    if constexpr (is_checked) {
      if (index >= this->size()) {
        refuse(text("index %td is outside extent %zu", to_signed(index), this->size()), at.site);
      }
    }
    return index;
  }
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail::inline CURAIL_DETAIL_TYPES
