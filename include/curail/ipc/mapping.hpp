// Another process's allocation, mapped into this one.
#pragma once

#include <bit>
#include <curail/ipc/handle.hpp>
#include <curail/ipc/shared_ranges.hpp>
#include <curail/memory/allocation.hpp>
#include <map>
#include <memory>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

class ipc_mapping {
 public:
  /// CUDA maps a handle once however often it is opened, so all who open it share one record for the ordering rule.
  static std::shared_ptr<const ipc_mapping> open(const ipc_message& message, element_layout element,
                                                 source_location where) {
    registry& known = opened();
    const lock held(known.guard);
    std::erase_if(known.mappings, [](const auto& entry) { return entry.second.expired(); });
    std::weak_ptr<const ipc_mapping>& entry = known.mappings[message.native];
    std::shared_ptr<const ipc_mapping> found = entry.lock();
    if (found != nullptr) return found;
    entry = found = std::make_shared<const ipc_mapping>(message, element, where);
    shared_ranges::add(found->tracked_);
    return found;
  }

  ipc_mapping(const ipc_message& message, element_layout element, source_location where)
      : count_(message.count), device_(message.local_device(where)), tracked_(element.bytes, nullptr, where) {
    require_default_stream("opening an ipc_handle", where);
    const relaxed_capture_mode relaxed;
    const device_scope scope(device_, where);
    watch_for_faults(where);
    message.expect_opened(
        cudaIpcOpenMemHandle(&data_, std::bit_cast<cudaIpcMemHandle_t>(message.native), cudaIpcMemLazyEnablePeerAccess),
        where);
    tracked_.place(data_, count_ * element.bytes, false, false);
  }

  ~ipc_mapping() {
    tracked_.wait_for_other_devices();
    tracked_.withdraw();
    release_on(device_, "waiting to close shared memory", wait_by_freeing);
    release_on(device_, "closing shared memory", [this] { return cudaIpcCloseMemHandle(data_); });
  }

  ipc_mapping(const ipc_mapping&) = delete;
  ipc_mapping& operator=(const ipc_mapping&) = delete;

  [[nodiscard]] void* data() const noexcept { return data_; }
  [[nodiscard]] std::size_t count() const noexcept { return count_; }
  [[nodiscard]] int device() const noexcept { return device_; }
  [[nodiscard]] const tracked_memory& tracked() const noexcept { return tracked_; }

 private:
  struct registry {
    mutex guard;
    std::map<decltype(ipc_message::native), std::weak_ptr<const ipc_mapping>> mappings;
  };

  CURAIL_DETAIL_PROCESS_WIDE static registry& opened() {
    static registry all;
    return all;
  }

  void* data_ = nullptr;
  std::size_t count_;
  int device_;
  tracked_memory tracked_;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
