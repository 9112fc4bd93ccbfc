// Events that one process records and another waits for.
#pragma once

#include <bit>
#include <curail/ipc/handle.hpp>
#include <curail/ipc/shared_ranges.hpp>
#include <curail/runtime/event.hpp>

namespace curail::inline CURAIL_DETAIL_ABI {
namespace detail {

/// Owns the event that make(cudaEvent_t*) creates.
template <class Make>
event event_from(Make make, source_location where) {
  const auto made = shared_handle<cudaEvent_t>::create("creating an event for processes to share", where, make);
  event owner = event::adopt(made.get(), where);
  static_cast<void>(shared_handle<cudaEvent_t>(made).release());
  return owner;
}

}  // namespace detail

/// An event without timing that other processes can open. A record follows all the work so far on this process's
/// ipc_buffers and imported_buffers, and all later work on them follows a stream's wait, on whatever stream. A wait
/// covers the records made before it, so tell the other process after you record.
class ipc_event : public event {
 public:
  /// Makes one on the current device.
  explicit ipc_event(source_location where = source_location::current())
      : event(detail::event_from(
            [](cudaEvent_t* made) {
              return cudaEventCreateWithFlags(made, cudaEventDisableTiming | cudaEventInterprocess);
            },
            where)) {
    order_memory_ = detail::shared_ranges::order_on;
  }

  /// What another process gives to `imported_event`. It does not wait.
  [[nodiscard]] ipc_handle handle(source_location where = source_location::current()) const {
    cudaIpcEventHandle_t native{};
    detail::expect(cudaIpcGetEventHandle(&native, curail_handle(where)), "sharing an event", where);
    detail::ipc_message message{detail::ipc_message::of_event, std::to_array(native.reserved)};
    message.seal(device_index(), where);
    return {message};
  }
};

/// Another process's ipc_event, to wait for or to record like any event. If that process ends before it
/// reaches a record, the event never becomes done, so poll it where the process may be killed.
class imported_event : public event {
 public:
  /// Opens it on its own device. Throws `usage_error` for a handle that is damaged, is a buffer's or was made by this
  /// process, and `error` if its maker has ended.
  explicit imported_event(const ipc_handle& handle, source_location where = source_location::current())
      : event(open(handle.curail_message, where)) {
    order_memory_ = detail::shared_ranges::order_on;
  }

 private:
  static event open(const detail::ipc_message& message, source_location where) {
    message.verify(detail::ipc_message::of_event, where);
    const detail::device_scope scope(message.local_device(where), where);
    const auto make = [&](cudaEvent_t* made) {
      message.expect_opened(cudaIpcOpenEventHandle(made, std::bit_cast<cudaIpcEventHandle_t>(message.native)), where);
      return cudaSuccess;
    };
    return detail::event_from(make, where);
  }
};

}  // namespace curail::inline CURAIL_DETAIL_ABI
