// Untyped memory with one owner: what every buffer but stream_buffer is made of.
#pragma once

#include <cstddef>
#include <curail/memory/region.hpp>
#include <curail/runtime/faults.hpp>
#include <utility>

namespace curail::inline CURAIL_DETAIL_ABI {

/// Asks an owner to leave its elements unwritten.
inline constexpr struct uninitialized_t {
  explicit uninitialized_t() = default;
} uninitialized;

namespace detail {

constexpr const char* memory_name(cudaMemoryType type) noexcept {
  switch (type) {
    case cudaMemoryTypeDevice: return "device";
    case cudaMemoryTypeManaged: return "managed";
    case cudaMemoryTypeHost: return "pinned";
    default: return "ordinary host";
  }
}

[[gnu::noinline]] inline void expect_allocated(cudaError_t status, std::size_t bytes, cudaMemoryType type,
                                               source_location where) {
  if (succeeded(status)) return;
  text reason = explain(status);
  std::size_t free = 0;
  std::size_t total = 0;
  if (status == cudaErrorMemoryAllocation && type != cudaMemoryTypeHost && !inside_capture &&
      succeeded(cudaMemGetInfo(&free, &total))) {
    reason = text("%s; the device has %zu bytes free of %zu", reason.c_str(), free, total);
  }
  fail(status, text("allocating %zu bytes of %s memory", bytes, memory_name(type)).c_str(), reason, where);
}

/// Empty, and makes no CUDA call, when it has no elements.
class allocation {
 public:
  allocation() noexcept = default;

  [[gnu::noinline]] allocation(cudaMemoryType type, std::size_t count, std::size_t element_bytes, source_location where)
      : type_(type) {
    const std::size_t bytes = byte_count(count, element_bytes, where);
    if (bytes == 0) return;
    const int device = prepare(where);
    void* data = nullptr;
    cudaError_t status = cudaSuccess;
    switch (type) {
      case cudaMemoryTypeManaged: status = cudaMallocManaged(&data, bytes, cudaMemAttachGlobal); break;
      case cudaMemoryTypeHost: status = cudaHostAlloc(&data, bytes, cudaHostAllocPortable); break;
      default: status = cudaMalloc(&data, bytes);
    }
    expect_allocated(status, bytes, type, where);
    own(data, count, device);
  }

  /// Device memory in rows, whose distance CUDA chooses and writes to `pitch`.
  static allocation pitched(const triple& sides, std::size_t element_bytes, std::size_t& pitch, source_location where) {
    allocation made;
    const std::size_t count = element_count(sides, where);
    const std::size_t bytes = byte_count(count, element_bytes, where);
    if (bytes == 0) return made;
    const int device = prepare(where);
    void* data = nullptr;
    expect_allocated(cudaMallocPitch(&data, &pitch, sides.x * element_bytes, sides.y * sides.z), bytes, made.type_,
                     where);
    made.own(data, count, device);
    return made;
  }

  static allocation adopt(cudaMemoryType type, void* data, std::size_t count, std::size_t element_bytes,
                          source_location where) {
    allocation adopted;
    if (byte_count(count, element_bytes, where) == 0 && data == nullptr) return adopted;
    const cudaPointerAttributes found = attributes_of(data, where);
    if (found.type != type) {
      refuse(text("cannot adopt %p as %s memory: it is %s memory", data, memory_name(type), memory_name(found.type)),
             where);
    }
    adopted.type_ = type;
    adopted.own(data, count, found.device);
    return adopted;
  }

  allocation(allocation&& other) noexcept { swap(other); }
  allocation& operator=(allocation&& other) noexcept {
    allocation(std::move(other)).swap(*this);
    return *this;
  }

  [[gnu::noinline]] ~allocation() {
    if (data_ == nullptr) return;
    release_on(device_, "freeing memory",
               [this] { return type_ == cudaMemoryTypeHost ? cudaFreeHost(data_) : cudaFree(data_); });
  }

  void swap(allocation& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(count_, other.count_);
    std::swap(device_, other.device_);
    std::swap(type_, other.type_);
  }

  [[nodiscard]] void* release() noexcept {
    void* const data = data_;
    own(nullptr, 0, any_device);
    return data;
  }

  [[nodiscard]] void* data() const noexcept { return data_; }
  [[nodiscard]] std::size_t count() const noexcept { return count_; }
  [[nodiscard]] int device() const noexcept { return device_; }

 private:
  static int prepare(source_location where) {
    require_no_capture("an allocation without a stream", where);
    watch_for_faults(where);  // The memory may go to a kernel that is launched with <<<>>>.
    return current_device(where);
  }

  void own(void* data, std::size_t count, int device) noexcept {
    data_ = data;
    count_ = count;
    device_ = device;
  }

  void* data_ = nullptr;
  std::size_t count_ = 0;
  int device_ = any_device;
  cudaMemoryType type_ = cudaMemoryTypeDevice;
};

}  // namespace detail
}  // namespace curail::inline CURAIL_DETAIL_ABI
