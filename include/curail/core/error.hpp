// The exception types. They stand outside the inline namespaces, so any file catches what any other throws.
#pragma once

#include <cstddef>
#include <curail/core/bad_access.hpp>
#include <curail/core/source_location.hpp>
#include <stdexcept>

namespace curail {

/// The base of every exception that curail throws. `what()` is one sentence with the cause and the caller's line.
class CURAIL_DETAIL_PROCESS_WIDE error : public std::runtime_error {
 public:
  /// Makes an error with a copy of the message.
  error(cudaError_t code, const char* message, source_location where = source_location::current())
      : std::runtime_error(message), code_(code), where_(where) {}

  /// CUDA's status. It is cudaErrorInvalidValue if curail itself found the mistake and the context is still usable.
  [[nodiscard]] cudaError_t code() const noexcept { return code_; }

  /// The call that threw. Its line is 0 where there was none, as in a destructor.
  [[nodiscard]] source_location where() const noexcept { return where_; }

  /// Whether the CUDA context is lost, so that every later call in this process fails.
  [[nodiscard]] bool is_sticky() const noexcept { return is_sticky(code_); }

  /// Whether this status means that the CUDA context is lost.
  [[nodiscard]] static constexpr bool is_sticky(cudaError_t code) noexcept {
    const int number = code;  // CUDA 12.4 has no names for 226 and 721.
    return number == 226 || number == 700 || number == 702 || number == 710 || (number >= 714 && number <= 719) ||
           number == 721 || number == 810 || number == 911;
  }

 private:
  cudaError_t code_;
  source_location where_;
};

/// An allocation failed. The device stays usable.
class CURAIL_DETAIL_PROCESS_WIDE out_of_memory : public error {
 public:
  /// Makes an error whose code is cudaErrorMemoryAllocation.
  explicit out_of_memory(const char* message, source_location where = source_location::current())
      : error(cudaErrorMemoryAllocation, message, where) {}
};

/// The call was refused before any work reached CUDA; nothing changed.
class CURAIL_DETAIL_PROCESS_WIDE usage_error : public error {
 public:
  /// Makes an error whose code is cudaErrorInvalidValue.
  explicit usage_error(const char* message, source_location where = source_location::current())
      : error(cudaErrorInvalidValue, message, where) {}
};

/// Kernels appended more elements than a buffer had room for. Nothing was written past its capacity.
class CURAIL_DETAIL_PROCESS_WIDE capacity_error : public error {
 public:
  /// Makes an error that reports `needed` as the capacity to reserve.
  capacity_error(std::size_t needed, const char* message, source_location where)
      : error(cudaErrorInvalidValue, message, where), needed_(needed) {}

  /// The capacity that would have held every element, the earlier ones included.
  [[nodiscard]] std::size_t needed() const noexcept { return needed_; }

 private:
  std::size_t needed_;
};

/// A checked kernel went out of bounds. The access was diverted, and the device stays
/// usable unless is_sticky().
class CURAIL_DETAIL_PROCESS_WIDE kernel_fault : public error {
 public:
  /// Makes an error that keeps a copy of the access.
  kernel_fault(const bad_access& access, const char* message, source_location where,
               cudaError_t code = cudaErrorInvalidValue)
      : error(code, message, where), access_(access) {}

  /// Where the access happened, and with which index.
  [[nodiscard]] const bad_access& access() const noexcept { return access_; }

 private:
  bad_access access_;
};

}  // namespace curail
