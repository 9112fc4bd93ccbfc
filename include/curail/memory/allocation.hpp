// Untyped memory with one owner: what every buffer but stream_buffer is made of.
#pragma once

#include <cstddef>
#include <cstdint>
#include <curail/copy/region.hpp>
#include <curail/order/tracked_memory.hpp>
#include <curail/runtime/stream_ref.hpp>
#include <utility>

namespace curail::inline CURAIL_DETAIL_ABI {

/// The type of `uninitialized`.
struct uninitialized_t {
  explicit uninitialized_t() = default;
};
/// Asks an owner to leave its elements unwritten.
inline constexpr uninitialized_t uninitialized;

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
  if (status == cudaErrorMemoryAllocation && type != cudaMemoryTypeHost && this_thread.capture == nullptr &&
      succeeded(cudaMemGetInfo(&free, &total))) {
    reason = text("%s; the device has %zu bytes free of %zu", reason.c_str(), free, total);
  }
  fail(status, text("allocating %zu bytes of %s memory", bytes, memory_name(type)).c_str(), reason, where);
}

/// What an allocator must know of an element type.
struct element_layout {
  static constexpr std::size_t cudas_alignment = 256;

  template <class T>
  static constexpr element_layout of() noexcept {
    return {sizeof(T), alignof(T), detail::may_hold_addresses<T>};
  }

  /// The bytes to allocate besides the elements', so that the first can be aligned.
  [[nodiscard]] std::size_t padding() const noexcept { return alignment > cudas_alignment ? alignment : 0; }

  [[nodiscard]] void* first_in(void* block) const noexcept {
    return static_cast<char*>(block) + (-reinterpret_cast<std::uintptr_t>(block) % alignment);
  }

  std::size_t bytes;
  std::size_t alignment;
  bool may_hold_addresses;
};

/// With no elements, it holds nothing and makes no CUDA call.
class allocation {
 public:
  allocation() noexcept = default;

  [[gnu::noinline]] allocation(cudaMemoryType type, std::size_t count, element_layout element, source_location where,
                               const allocation* predecessor = nullptr) {
    const std::size_t bytes = byte_count(count, element.bytes, where);
    if (bytes == 0) return;
    const int device = prepare(where);
    const bool is_scanned = may_scan(type, element, device, where);
    tracked_ = {element.bytes, predecessor != nullptr ? &predecessor->tracked_ : nullptr, where};
    const std::size_t padded = bytes + element.padding();
    void* block = nullptr;
    cudaError_t status = cudaSuccess;
    switch (type) {
      case cudaMemoryTypeManaged: status = cudaMallocManaged(&block, padded, cudaMemAttachGlobal); break;
      case cudaMemoryTypeHost: status = cudaHostAlloc(&block, padded, cudaHostAllocPortable); break;
      default: status = cudaMalloc(&block, padded);
    }
    expect_allocated(status, bytes, type, where);
    own_ = {block, element.first_in(block), count, count, device, type};
    tracked_.place(own_.data, bytes, type != cudaMemoryTypeDevice, is_scanned);
  }

  /// Pitched device memory; sets `pitch`. Elements aligned beyond 256 bytes get unpadded rows.
  static allocation pitched(const triple& sides, element_layout element, std::size_t& pitch, source_location where) {
    const std::size_t count = element_count(sides, where);
    const std::size_t bytes = byte_count(count, element.bytes, where);
    allocation made;
    if (bytes == 0) return made;
    pitch = sides.x * element.bytes;
    if (element.padding() != 0) return {cudaMemoryTypeDevice, count, element, where};
    const int device = prepare(where);
    made.tracked_ = {element.bytes, nullptr, where};
    void* block = nullptr;
    expect_allocated(cudaMallocPitch(&block, &pitch, pitch, sides.y * sides.z), bytes, cudaMemoryTypeDevice, where);
    made.own_ = {block, block, count, count, device, cudaMemoryTypeDevice};
    made.tracked_.place(block, pitch * sides.y * sides.z, false, false);
    return made;
  }

  static allocation adopt(cudaMemoryType type, void* data, std::size_t count, element_layout element,
                          source_location where) {
    allocation adopted;
    const std::size_t bytes = byte_count(count, element.bytes, where);
    if (bytes == 0 && data == nullptr) return adopted;
    const cudaPointerAttributes found = attributes_of(data, where);
    if (found.type != type) {
      refuse(text("cannot adopt %p as %s memory: it is %s memory", data, memory_name(type), memory_name(found.type)),
             where);
    }
    const allocation_facts facts = facts_of(data);
    if (facts.bytes != 0 && (facts.bytes_from(data) != facts.bytes || bytes > facts.bytes)) {
      refuse(text("cannot adopt %zu bytes at %p: its allocation has %zu bytes and begins at %#zx; adopt takes a whole "
                  "allocation, and device_span borrows a part",
                  bytes, data, facts.bytes, facts.first),
             where);
    }
    if (element.first_in(data) != data) {
      refuse(text("cannot adopt %p: its elements must be aligned to %zu bytes", data, element.alignment), where);
    }
    adopted.tracked_ = {element.bytes, nullptr, where};
    adopted.tracked_.place(data, bytes, type != cudaMemoryTypeDevice, may_scan(type, element, found.device, where));
    adopted.tracked_.take_over_uses();
    adopted.own_ = {data, data, count, count, found.device, type};
    adopted.own_.is_stream_ordered = type == cudaMemoryTypeDevice && facts.is_from_malloc == 0;
    return adopted;
  }

  /// Unwritten memory to replace this, on the same device. Work that is still writing this has finished on return,
  /// even on a non-blocking stream.
  [[nodiscard]] allocation successor(cudaMemoryType type, std::size_t count, element_layout element,
                                     source_location where) const {
    const device_scope scope(own_.device, where);
    allocation next(type, count, element, where, this);
    if (count == 0) next.own_.device = own_.device;
    if (own_.count != 0) {
      wait_for_device_by_freeing("waiting to move a buffer", where);
      tracked_.wait_for_other_devices();
    }
    return next;
  }

  allocation(allocation&& other) noexcept { swap(other); }
  allocation& operator=(allocation&& other) noexcept {
    allocation(std::move(other)).swap(*this);
    return *this;
  }

  [[gnu::noinline]] ~allocation() {
    if (own_.block == nullptr) return;
    tracked_.wait_for_other_devices();
    tracked_.withdraw();
    if (own_.is_stream_ordered) release_on(own_.device, "waiting to free memory", wait_by_freeing);
    release_on(own_.device, "freeing memory",
               [this] { return own_.type == cudaMemoryTypeHost ? cudaFreeHost(own_.block) : cudaFree(own_.block); });
    note_device_wait(own_.device);
  }

  void swap(allocation& other) noexcept {
    std::swap(own_, other.own_);
    tracked_.swap(other.tracked_);
  }

  /// Throws usage_error if the first element is not where the allocation begins, since CUDA could not free it.
  [[nodiscard]] void* release() {
    if (own_.data != own_.block)
      refuse("cannot release elements that were moved up to align them beyond 256 bytes", {});
    tracked_.hand_over_uses();
    tracked_ = {};
    return std::exchange(own_, {}).data;
  }

  void set_count(std::size_t count) noexcept { own_.count = count; }

  [[nodiscard]] void* data() const noexcept { return own_.data; }
  [[nodiscard]] std::size_t count() const noexcept { return own_.count; }
  [[nodiscard]] std::size_t capacity() const noexcept { return own_.capacity; }
  [[nodiscard]] int device() const noexcept { return own_.block != nullptr ? own_.device : any_device; }
  [[nodiscard]] const tracked_memory& tracked() const noexcept { return tracked_; }

 private:
  static int prepare(source_location where) {
    require_default_stream("an allocation without a stream", where);
    watch_for_faults(where);  // The memory may go to a kernel that is launched with <<<>>>.
    return current_device(where);
  }

  /// Whether a launch looks for views in the elements. Without concurrent access, reading managed memory could crash.
  static bool may_scan(cudaMemoryType type, element_layout element, int device, source_location where) {
    if (!element.may_hold_addresses || type != cudaMemoryTypeManaged) return element.may_hold_addresses;
    return device_attribute(cudaDevAttrConcurrentManagedAccess, device, where) != 0;
  }

  struct owned {
    void* block = nullptr;
    void* data = nullptr;
    std::size_t count = 0;
    std::size_t capacity = 0;
    int device = any_device;
    cudaMemoryType type = cudaMemoryTypeDevice;
    bool is_stream_ordered = false;  ///< cudaFree does not wait for the kernels that use such memory.
  } own_;
  tracked_memory tracked_;
};

}  // namespace detail
}  // namespace curail::inline CURAIL_DETAIL_ABI
