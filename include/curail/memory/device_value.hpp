#pragma once

#include <cstddef>
#include <curail/memory/device_buffer.hpp>
#include <span>

namespace curail::inline CURAIL_DETAIL_ABI::inline CURAIL_DETAIL_TYPES {

/// Owns one T in device memory, such as a kernel's result. `launch` gives it to a kernel as a `T*`, and a copy takes it
/// as a range of one element. The destructor waits for the device.
///
///     curail::device_value<int> total;
///     curail::launch<4, 32>(count_threads, total);
///     const int threads = total.get();
template <class T>
class device_value {
 public:
  using value_type = T;  ///< The type of the value.
  static constexpr detail::role curail_role = detail::role::owner;
  static constexpr cudaMemoryType memory_type = cudaMemoryTypeDevice;

  /// Sets every byte of the value to zero, and waits for that.
  device_value(source_location where = source_location::current()) : cell_(1, where) {}

  /// Uploads the value, and waits for that.
  explicit device_value(const T& value, source_location where = source_location::current())
      : cell_(1, uninitialized, where) {
    set(value, where);
  }

  /// Downloads the value. It waits and throws as `memcpy` does.
  [[nodiscard]] T get(source_location where = source_location::current()) const {
    detail::blank<T> result;
    curail::memcpy(std::span<T>(&result.value(), 1), cell_, where);
    return result.value();
  }

  /// Uploads a value. It waits and throws as `memcpy` does.
  void set(const T& value, source_location where = source_location::current()) {
    curail::memcpy(cell_, std::span<const T>(&value, 1), where);
  }

  /// The value's device address.
  [[nodiscard]] T* data() noexcept { return cell_.data(); }
  /// The value's device address, for reading.
  [[nodiscard]] const T* data() const noexcept { return cell_.data(); }
  /// 1, or 0 after a move.
  [[nodiscard]] std::size_t size() const noexcept { return cell_.size(); }
  /// The device that holds the value, or -1 after a move.
  [[nodiscard]] int device_index() const noexcept { return cell_.device_index(); }
  [[nodiscard]] detail::view_tag curail_tag() const noexcept { return cell_.curail_tag(); }
  [[nodiscard]] T* curail_data() noexcept { return cell_.curail_data(); }
  [[nodiscard]] const T* curail_data() const noexcept { return cell_.curail_data(); }

 private:
  device_buffer<T> cell_;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::inline CURAIL_DETAIL_TYPES
