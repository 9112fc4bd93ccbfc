// A range of device addresses that stays in place, and the memory mapped at its start.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <curail/memory/allocation.hpp>
#include <utility>
#include <vector>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

struct virtual_memory_calls {
  static const virtual_memory_calls& get() {
    static const virtual_memory_calls found;
    return found;
  }

  decltype(&cuMemGetAllocationGranularity) granularity = driver_entry{"cuMemGetAllocationGranularity"};
  decltype(&cuMemAddressReserve) reserve = driver_entry{"cuMemAddressReserve"};
  decltype(&cuMemAddressFree) free = driver_entry{"cuMemAddressFree"};
  decltype(&cuMemCreate) create = driver_entry{"cuMemCreate"};
  decltype(&cuMemRelease) release = driver_entry{"cuMemRelease"};
  decltype(&cuMemMap) map = driver_entry{"cuMemMap"};
  decltype(&cuMemUnmap) unmap = driver_entry{"cuMemUnmap"};
  decltype(&cuMemSetAccess) set_access = driver_entry{"cuMemSetAccess"};
};

/// virtual_buffer's storage. It reserves addresses for all of the device's memory when it first grows.
class mapped_range {
 public:
  mapped_range() noexcept = default;

  mapped_range(cudaMemoryType /*device*/, std::size_t count, element_layout element, source_location where)
      : mapped_range() {
    grow(count, false, element, where);
    own_.count = count;
  }

  mapped_range(mapped_range&& other) noexcept { swap(other); }
  mapped_range& operator=(mapped_range&& other) noexcept {
    mapped_range(std::move(other)).swap(*this);
    return *this;
  }

  ~mapped_range() {
    if (own_.first == 0) return;
    tracked_.wait_for_other_devices();
    tracked_.withdraw();
    if (mapped() != 0) release_on(own_.device, "waiting to free memory", wait_by_freeing);  // Unmapping does not wait.
    unmap_from(0);
    release_on(own_.device, "freeing addresses",
               [this] { return static_cast<cudaError_t>(own_.driver->free(own_.first, own_.reserved)); });
  }

  void swap(mapped_range& other) noexcept {
    std::swap(own_, other.own_);
    tracked_.swap(other.tracked_);
  }

  /// Maps memory for `count` elements, waiting for nothing. Mapping is slow, so it may add a 32nd part for later.
  [[gnu::noinline]] void grow(std::size_t count, bool adds_room, element_layout element, source_location where) {
    if (count <= capacity()) return;
    const std::size_t bytes = byte_count(count, element.bytes, where);
    require_default_stream("an allocation without a stream", where);
    const relaxed_capture_mode relaxed;
    const device_scope scope(own_.device, where);
    if (own_.first == 0) reserve_addresses(element, where);
    const std::size_t roomy = mapped() + (mapped() / 32);
    CUresult status = adds_room && roomy > bytes ? map_up_to(roomy) : CUDA_ERROR_OUT_OF_MEMORY;
    if (status == CUDA_ERROR_OUT_OF_MEMORY) status = map_up_to(bytes);
    if (status == CUDA_ERROR_OUT_OF_MEMORY)
      expect_allocated(cudaErrorMemoryAllocation, bytes, cudaMemoryTypeDevice, where);
    expect(status, "mapping memory", where);
  }

  /// Frees the pieces that hold no element. If there are any, it first waits for the device, and older views go stale.
  void shrink(source_location where) {
    const std::size_t used = own_.count * own_.element.bytes;
    if (own_.pieces.empty() || own_.pieces.back().first < used) return;
    require_default_stream("freeing memory without a stream", where);
    const device_scope scope(own_.device, where);
    tracked_memory renewed(own_.element.bytes, &tracked_, where);
    wait_for_device_by_freeing("waiting to shrink a buffer", where);
    tracked_.wait_for_other_devices();
    const bool is_exposed = tracked_.record()->is_exposed.load(),
               holds_addresses = tracked_.record()->holds_addresses.load();
    track(std::move(renewed));
    if (is_exposed) expose(*tracked_.record());
    tracked_.record()->holds_addresses.store(holds_addresses);
    unmap_from(used);
  }

  void set_count(std::size_t count) noexcept { own_.count = count; }

  [[nodiscard]] void* data() const noexcept {
    return reinterpret_cast<void*>(own_.first);  // NOLINT(performance-no-int-to-ptr)
  }
  [[nodiscard]] std::size_t count() const noexcept { return own_.count; }
  [[nodiscard]] std::size_t capacity() const noexcept { return mapped() / own_.element.bytes; }
  [[nodiscard]] int device() const noexcept { return own_.device; }
  [[nodiscard]] const tracked_memory& tracked() const noexcept { return tracked_; }

 private:
  /// Only whole pieces can be unmapped, so this bounds what shrink leaves over.
  static constexpr std::size_t largest_piece = std::size_t{128} << 20;

  struct piece {
    std::size_t first, end;
  };

  [[nodiscard]] std::size_t mapped() const noexcept { return own_.pieces.empty() ? 0 : own_.pieces.back().end; }

  [[nodiscard]] std::size_t in_pages(std::size_t bytes) const noexcept {
    return divide_rounding_up(bytes, own_.page) * own_.page;
  }

  void track(tracked_memory record) noexcept {
    tracked_ = std::move(record);
    tracked_.place(data(), own_.reserved, false, own_.element.may_hold_addresses);
  }

  void reserve_addresses(element_layout element, source_location where) {
    const char* const action = "reserving addresses for a virtual_buffer";
    watch_for_faults(where);
    std::size_t free = 0, total = 0;
    expect(cudaMemGetInfo(&free, &total), action, where);
    tracked_memory record(element.bytes, nullptr, where);
    own_.driver = &virtual_memory_calls::get();
    own_.element = element;
    own_.kind.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    own_.kind.location = {CU_MEM_LOCATION_TYPE_DEVICE, current_device(where)};
    expect(own_.driver->granularity(&own_.page, &own_.kind, CU_MEM_ALLOC_GRANULARITY_RECOMMENDED), action, where);
    own_.reserved = in_pages(total);
    CUdeviceptr first = 0;
    const CUresult status = own_.driver->reserve(&first, own_.reserved, 0, 0, 0);
    if (status == CUDA_ERROR_OUT_OF_MEMORY) {
      fail(cudaErrorMemoryAllocation, action,
           text("each takes %zu bytes of addresses, and the process has too few left", own_.reserved), where);
    }
    expect(status, action, where);
    own_.first = first;
    own_.device = own_.kind.location.id;
    track(std::move(record));
  }

  /// Maps all of it or none.
  CUresult map_up_to(std::size_t bytes) {
    if (bytes > own_.reserved) return CUDA_ERROR_OUT_OF_MEMORY;
    const std::size_t start = mapped(), end = in_pages(bytes);
    CUresult status = CUDA_SUCCESS;
    while (status == CUDA_SUCCESS && mapped() < end)
      status = map_piece(smaller(end - mapped(), in_pages(largest_piece)));
    const CUmemAccessDesc rights{own_.kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    if (status == CUDA_SUCCESS) status = own_.driver->set_access(own_.first + start, end - start, &rights, 1);
    if (status != CUDA_SUCCESS) unmap_from(start);
    return status;
  }

  CUresult map_piece(std::size_t bytes) {
    const std::size_t start = mapped();
    own_.pieces.push_back({start, start + bytes});
    CUmemGenericAllocationHandle memory = 0;
    CUresult status = own_.driver->create(&memory, bytes, &own_.kind, 0);
    if (status == CUDA_SUCCESS) {
      status = own_.driver->map(own_.first + start, bytes, 0, memory, 0);
      own_.driver->release(memory);  // The mapping keeps it.
    }
    if (status != CUDA_SUCCESS) own_.pieces.pop_back();
    return status;
  }

  void unmap_from(std::size_t offset) noexcept {
    for (; !own_.pieces.empty() && own_.pieces.back().first >= offset; own_.pieces.pop_back()) {
      const piece last = own_.pieces.back();
      release_on(own_.device, "freeing memory", [&] {
        return static_cast<cudaError_t>(own_.driver->unmap(own_.first + last.first, last.end - last.first));
      });
    }
  }

  struct owned {
    const virtual_memory_calls* driver = nullptr;
    CUdeviceptr first = 0;
    std::size_t reserved = 0, page = 1, count = 0;
    int device = any_device;
    element_layout element{1, 1, false};
    CUmemAllocationProp kind{};
    std::vector<piece> pieces;
  } own_;
  tracked_memory tracked_;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
