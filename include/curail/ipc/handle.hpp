// What one process sends to another, and the checks that it passes there.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <curail/core/system.hpp>
#include <curail/runtime/current_device.hpp>
#include <random>
#include <string_view>

namespace curail::inline CURAIL_DETAIL_ABI {
namespace detail {

/// FNV-1a, since std::hash differs between libraries.
constexpr std::uint64_t digest_of(std::string_view bytes) noexcept {
  std::uint64_t digest = 0xCBF2'9CE4'8422'2325;
  for (const char byte : bytes) digest = (digest ^ static_cast<unsigned char>(byte)) * 0x100'0000'01B3;
  return digest;
}

/// Differs even between containers whose processes have one number.
CURAIL_DETAIL_PROCESS_WIDE inline std::uint64_t process_identity() {
  static const std::uint64_t drawn = std::random_device()();
  return drawn << 32 | static_cast<std::uint32_t>(os::getpid());
}

using device_uuid = std::array<char, 16>;

inline device_uuid uuid_of(int device, source_location where) {
  cudaDeviceProp properties{};
  expect(cudaGetDeviceProperties(&properties, device), "identifying a device", where);
  return std::to_array(properties.uuid.bytes);
}

/// Has no padding, so that every byte is checked.
struct ipc_message {
  using format = std::array<char, 16>;
  static constexpr format of_buffer{"curail buffer 1"}, of_event{"curail event 1"};

  [[nodiscard]] std::uint64_t digest() const noexcept {
    return digest_of({reinterpret_cast<const char*>(this), offsetof(ipc_message, checksum)});
  }

  /// Sets the sender and the checksum, once the rest is set.
  void seal(int device, source_location where) {
    if (device != any_device) gpu = uuid_of(device, where);
    sender = process_identity();
    checksum = digest();
  }

  /// Throws usage_error unless this is a whole message of that kind, from another process.
  void verify(const format& wanted, source_location where) const {
    const char* problem = nullptr;
    if (kind != of_buffer && kind != of_event) {
      problem = "it is empty, or was not made by this version of curail's handle()";
    } else if (checksum != digest()) {
      problem = "it has been cut short or changed; send all sizeof(ipc_handle) bytes";
    } else if (kind != wanted) {
      problem = kind == of_event ? "it is an event's; open it with imported_event"
                                 : "it is a buffer's; open it with imported_buffer";
    } else if (sender == process_identity()) {
      problem = "this process made it, and CUDA opens it only in another; use the original here";
    }
    if (problem != nullptr) refuse(text("cannot open the ipc_handle: %s", problem), where);
  }

  /// The sender's device, by this process's numbering.
  [[nodiscard]] int local_device(source_location where) const {
    for (int device = 0; device < device_count(where); ++device) {
      if (uuid_of(device, where) == gpu) return device;
    }
    refuse("cannot open the ipc_handle: its GPU is another machine's, or CUDA_VISIBLE_DEVICES hides it here", where);
  }

  void expect_opened(cudaError_t status, source_location where) const {
    if (succeeded(status)) return;
    const bool has_gone = status == cudaErrorInvalidValue || status == cudaErrorInvalidResourceHandle ||
                          status == cudaErrorDeviceUninitialized || status == cudaErrorMapBufferObjectFailed;
    fail(status, "opening an ipc_handle",
         has_gone ? text("process %u has destroyed what it shared, has ended, or is out of reach",
                         static_cast<unsigned>(sender))
                  : explain(status),
         where);
  }

  format kind{};
  std::array<char, CUDA_IPC_HANDLE_SIZE> native{};
  device_uuid gpu{};
  std::uint64_t sender = 0, count = 0, element_bytes = 0, element_digest = 0;
  std::array<char, 120> element_name{};  ///< Its start, for messages.
  std::uint64_t checksum = 0;
};

}  // namespace detail

/// Names an ipc_buffer or an ipc_event to another process on this machine. It is trivially copyable: send its bytes
/// through a pipe, a socket or a file.
struct ipc_handle {
  detail::ipc_message curail_message;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI
