// Counts the devices, and switches the current device for a scope.
#pragma once

#include <curail/runtime/capture_state.hpp>

namespace curail::inline CURAIL_DETAIL_ABI {

/// The number of GPUs. It is 0, and nothing is thrown, when there is no driver or no device.
[[nodiscard]] inline int device_count(source_location where = source_location::current()) {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (detail::succeeded(status)) return count;
  if (status == cudaErrorNoDevice || status == cudaErrorInsufficientDriver || status == cudaErrorStubLibrary) return 0;
  detail::fail(status, "counting the devices", where);
}

namespace detail {

/// Stands for "whichever device is current".
inline constexpr int any_device = -1;

/// When false, no call has to ask which device is current. A simulator's count can change, so it is not cached.
[[gnu::noinline]] inline bool may_have_several_devices() noexcept {
  static const bool several = [] {
    int count = 0;
    return CURAIL_DETAIL_DEVICE_COUNT_CAN_CHANGE || !succeeded(cudaGetDeviceCount(&count)) || count > 1;
  }();
  return several;
}

[[gnu::noinline]] inline int current_device(source_location where) {
  int index = 0;
  if (may_have_several_devices()) expect(cudaGetDevice(&index), "finding the current device", where);
  return index;
}

inline int device_attribute(cudaDeviceAttr attribute, int device, source_location where) {
  int value = 0;
  expect(cudaDeviceGetAttribute(&value, attribute, device), "reading a device attribute", where);
  return value;
}

/// Retries once, or later work uses the wrong device.
[[gnu::noinline]] inline void return_to_device(int device) noexcept {
  if (!succeeded(cudaSetDevice(device)))
    expect_in_destructor(cudaSetDevice(device), "switching back to the caller's device");
}

/// Makes a device current for a scope. Skips cudaSetDevice, which creates a context, if it is current already.
class device_scope {
 public:
  device_scope(int device, source_location where) { expect(enter(device), "switching devices", where); }

  /// For destructors: a failure goes to the failure handler.
  explicit device_scope(int device) noexcept { expect_in_destructor(enter(device), "switching devices"); }

  ~device_scope() {
    if (previous_ != any_device) return_to_device(previous_);
  }

  device_scope(const device_scope&) = delete;
  device_scope& operator=(const device_scope&) = delete;

 private:
  [[gnu::noinline]] cudaError_t enter(int device) noexcept {
    if (device == any_device || !may_have_several_devices()) return cudaSuccess;
    int current = 0;
    cudaError_t status = cudaGetDevice(&current);
    if (status != cudaSuccess || current == device) return status;
    status = cudaSetDevice(device);
    if (status == cudaSuccess) previous_ = current;
    return status;
  }

  int previous_ = any_device;
};

/// How every destructor frees: on the owner's device, without throwing and without breaking a capture.
template <class Call>
void release_on(int device, const char* action, Call call) noexcept {
  const relaxed_capture_mode relaxed;
  const device_scope scope(device);
  expect_in_destructor(call(), action);
}

}  // namespace detail
}  // namespace curail::inline CURAIL_DETAIL_ABI
