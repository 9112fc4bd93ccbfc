// Device memory that one process allocates and others open.
#pragma once

#include <curail/copy/fill.hpp>
#include <curail/core/type_name.hpp>
#include <curail/ipc/mapping.hpp>
#include <curail/memory/linear_owner.hpp>
#include <typeinfo>

namespace curail::inline CURAIL_DETAIL_ABI {
namespace detail::inline CURAIL_DETAIL_TYPES {

/// What ipc_buffer and imported_buffer have in common.
template <class Owner, class T, class Storage>
class ipc_owner : public linear_owner<Owner, T> {
 public:
  static constexpr cudaMemoryType memory_type = cudaMemoryTypeDevice;

  /// Takes the other's memory, and leaves it empty.
  ipc_owner(ipc_owner&&) noexcept = default;
  /// Gives up this memory, and takes the other's.
  ipc_owner& operator=(ipc_owner&&) noexcept = default;

  /// The address of the first element in this process, for raw work, as a device_buffer's `data` is.
  [[nodiscard]] T* data() noexcept { return given_out(*this); }
  /// The address of the first element in this process, for reading.
  [[nodiscard]] const T* data() const noexcept { return given_out(*this); }
  /// The number of elements.
  [[nodiscard]] std::size_t size() const noexcept { return memory_ ? memory_->count() : 0; }
  /// The device that holds the memory, or -1 if there is none.
  [[nodiscard]] int device_index() const noexcept { return memory_ ? memory_->device() : any_device; }
  [[nodiscard]] view_tag curail_tag() const noexcept { return memory_ ? memory_->tracked().tag() : view_tag(); }
  [[nodiscard]] T* curail_data() noexcept { return static_cast<T*>(memory_ ? memory_->data() : nullptr); }
  [[nodiscard]] const T* curail_data() const noexcept { return static_cast<T*>(memory_ ? memory_->data() : nullptr); }

 protected:
  ipc_owner() noexcept = default;

  static std::string element_name() { return portable_name(typeid(T).name()); }

  std::shared_ptr<const Storage> memory_;
};

}  // namespace detail::inline CURAIL_DETAIL_TYPES

inline namespace CURAIL_DETAIL_TYPES {

/// Owns a fixed number of elements in device memory that other processes can open with `imported_buffer`. The ordering
/// rule holds within each process; between them, use an ipc_event or a message. The destructor waits for the device.
///
///     curail::ipc_buffer<float> results(1000);
template <class T>
class ipc_buffer : public detail::CURAIL_DETAIL_TYPES::ipc_owner<ipc_buffer<T>, T, detail::allocation> {
 public:
  /// Holds nothing, and makes no CUDA call.
  ipc_buffer() noexcept = default;

  /// Allocates on the current device, and leaves the elements unwritten. Throws `usage_error` for a negative or
  /// overflowing count, and `out_of_memory` for one that does not fit.
  ipc_buffer(detail::any_count count, uninitialized_t /*tag*/, source_location where = source_location::current()) {
    // CUDA shares whole pages, so no other allocation may lie in them.
    constexpr std::size_t page = 2 << 20;
    const std::size_t pages = detail::divide_rounding_up(detail::byte_count(count.value, sizeof(T), where), page);
    if (pages == 0) return;
    const auto made = std::make_shared<detail::allocation>(cudaMemoryTypeDevice, pages * page / sizeof(T),
                                                           detail::element_layout::of<T>(), where);
    made->set_count(count.value);
    detail::shared_ranges::add(made->tracked());
    this->memory_ = made;
  }

  /// Sets every byte to zero, and waits for that.
  explicit ipc_buffer(detail::any_count count, source_location where = source_location::current())
      : ipc_buffer(count, uninitialized, where) {
    detail::zero_and_wait(this->curail_data(), this->size_bytes(), where);
  }

  /// What another process gives to `imported_buffer`. It first waits for the work that uses the buffer, so that process
  /// sees the results, and throws what went wrong in that work.
  [[nodiscard]] ipc_handle handle(source_location where = source_location::current()) const& {
    detail::ipc_message message{detail::ipc_message::of_buffer};
    if (!this->empty()) {
      detail::access_list all;
      all.add(this->curail_tag(), detail::area_of(*this), true, false, where);
      const detail::blocking_call call(all, this->device_index(), "sharing a buffer", where);
      call.finish();
      cudaIpcMemHandle_t native{};
      detail::expect(cudaIpcGetMemHandle(&native, this->memory_->data()), "sharing a buffer", where);
      message.native = std::to_array(native.reserved);
    }
    const std::string name = this->element_name();
    name.copy(message.element_name.data(), message.element_name.size() - 1);
    message.element_digest = detail::digest_of(name);
    message.element_bytes = sizeof(T);
    message.count = this->size();
    message.seal(this->device_index(), where);
    return {message};
  }

  /// Does not compile, because a temporary's memory is about to be freed.
  [[nodiscard]] ipc_handle handle() const&& { return detail::refuse_temporary_owner<ipc_buffer>(), ipc_handle(); }
};

/// Another process's ipc_buffer, used like any buffer of a fixed size. The memory stays valid until this is destroyed,
/// even if that process frees it, exits or is killed. The destructor waits for the device.
///
///     const curail::imported_buffer<float> results(handle);
template <class T>
class imported_buffer : public detail::CURAIL_DETAIL_TYPES::ipc_owner<imported_buffer<T>, T, detail::ipc_mapping> {
 public:
  /// Holds nothing, and makes no CUDA call.
  imported_buffer() noexcept = default;

  /// Opens it on its own device. Throws `usage_error` for a handle that is damaged, has other elements or was made by
  /// this process, and `error` if its buffer has been freed or its maker has ended.
  explicit imported_buffer(const ipc_handle& handle, source_location where = source_location::current()) {
    const detail::ipc_message& message = handle.curail_message;
    message.verify(detail::ipc_message::of_buffer, where);
    const std::string name = this->element_name();
    if (message.element_digest != detail::digest_of(name) || message.element_bytes != sizeof(T)) {
      detail::refuse(detail::text("cannot open the ipc_handle: its elements are %.119s of %zu bytes, not %.200s of %zu",
                                  message.element_name.data(), message.element_bytes, name.c_str(), sizeof(T)),
                     where);
    }
    if (message.count != 0) this->memory_ = detail::ipc_mapping::open(message, detail::element_layout::of<T>(), where);
  }
};

}  // namespace CURAIL_DETAIL_TYPES
}  // namespace curail::inline CURAIL_DETAIL_ABI
