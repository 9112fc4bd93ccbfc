#pragma once

#include <cstddef>
#include <curail/memory/device_buffer.hpp>
#include <span>

namespace curail::inline CURAIL_DETAIL_ABI::inline CURAIL_DETAIL_MODE {

/// Owns one T in device memory, and reaches a kernel as T*. To a copy it is a range of one element.
template <class T>
class device_value {
 public:
  using value_type = T;
  static constexpr detail::role curail_role = detail::role::owner;
  static constexpr cudaMemoryType memory_type = cudaMemoryTypeDevice;

  /// Every byte is zero.
  device_value(source_location where = source_location::current()) : cell_(1, where) {}

  explicit device_value(const T& value, source_location where = source_location::current())
      : cell_(1, uninitialized, where) {
    set(value, where);
  }

  /// Waits, as memcpy does.
  [[nodiscard]] T get(source_location where = source_location::current()) const {
    detail::blank<T> result;
    curail::memcpy(std::span<T>(&result.value(), 1), cell_, where);
    return result.value();
  }

  /// Waits, as memcpy does.
  void set(const T& value, source_location where = source_location::current()) {
    curail::memcpy(cell_, std::span<const T>(&value, 1), where);
  }

  [[nodiscard]] T* data() noexcept { return cell_.data(); }
  [[nodiscard]] const T* data() const noexcept { return cell_.data(); }
  /// 0 once moved from.
  [[nodiscard]] std::size_t size() const noexcept { return cell_.size(); }
  [[nodiscard]] int device_index() const noexcept { return cell_.device_index(); }
  [[nodiscard]] detail::view_tag curail_tag() const noexcept { return cell_.curail_tag(); }

 private:
  device_buffer<T> cell_;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::inline CURAIL_DETAIL_MODE
