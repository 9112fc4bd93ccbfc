// A vector of trivially copyable elements whose first few need no allocation, so that a launch makes none.
#pragma once

#include <cstddef>
#include <cstring>
#include <curail/config.hpp>
#include <new>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// Moves `bytes` to a block twice as large, and frees the old one unless it is `local`.
[[gnu::cold, gnu::noinline]] inline void* doubled(void* block, std::size_t bytes, const void* local) {
  void* const larger = std::memcpy(::operator new(2 * bytes), block, bytes);
  if (block != local) ::operator delete(block);
  return larger;
}

template <class T, std::size_t Local = 4>
class small_vector {
 public:
  small_vector() noexcept : data_(reinterpret_cast<T*>(local_)) {}
  ~small_vector() {
    if (capacity_ != Local) ::operator delete(static_cast<void*>(data_));
  }
  small_vector(const small_vector&) = delete;
  small_vector& operator=(const small_vector&) = delete;

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
  [[nodiscard]] bool is_full() const noexcept { return size_ == capacity_; }
  [[nodiscard]] T* begin() const noexcept { return data_; }
  [[nodiscard]] T* end() const noexcept { return data_ + size_; }
  [[nodiscard]] T& back() const noexcept { return data_[size_ - 1]; }
  T& operator[](std::size_t index) const noexcept { return data_[index]; }

  /// `value` must not alias an element.
  void push_back(const T& value) {
    if (size_ == capacity_) [[unlikely]] {
      data_ = static_cast<T*>(doubled(static_cast<void*>(data_), capacity_ * element_bytes, local_));
      capacity_ *= 2;
    }
    new (static_cast<void*>(data_ + size_++)) T(value);
  }

  T pop_back() noexcept { return data_[--size_]; }
  void truncate(std::size_t size) noexcept { size_ = size; }
  void clear() noexcept { size_ = 0; }

  template <class Test>
  void erase_if(Test test) {
    std::size_t kept = 0;
    for (const T& value : *this) {
      if (!test(value)) data_[kept++] = value;
    }
    size_ = kept;
  }

 private:
  static constexpr std::size_t element_bytes = sizeof(T);  // NOLINT(bugprone-sizeof-expression): T may be a pointer.

  T* data_;
  std::size_t size_ = 0;
  std::size_t capacity_ = Local;
  alignas(T) unsigned char local_[Local * element_bytes];
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
