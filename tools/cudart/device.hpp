// The emulated GPU, beyond what the runtime model knows of one.
#pragma once

#include <cuda_runtime_api.h>

#include <curail/sim/model/allocations.hpp>
#include <map>

#include "cudart/address_space.hpp"
#include "state/memory.hpp"

namespace curail::emulator {

/// An H100's, but with no textures, surfaces or sharing between processes. Any other attribute is the model's, or 0.
inline constexpr std::pair<cudaDeviceAttr, int> more_attributes[] = {
    {cudaDevAttrMultiProcessorCount, 132},
    {cudaDevAttrClockRate, 1'980'000},
    {cudaDevAttrMemoryClockRate, 2'619'000},
    {cudaDevAttrGlobalMemoryBusWidth, 5120},
    {cudaDevAttrTextureAlignment, 512},
    {cudaDevAttrTexturePitchAlignment, 32},
    {cudaDevAttrSurfaceAlignment, 512},
    {cudaDevAttrGpuOverlap, 1},
    {cudaDevAttrCanMapHostMemory, 1},
    {cudaDevAttrConcurrentKernels, 1},
    {cudaDevAttrAsyncEngineCount, 3},
    {cudaDevAttrStreamPrioritiesSupported, 1},
    {cudaDevAttrGlobalL1CacheSupported, 1},
    {cudaDevAttrLocalL1CacheSupported, 1},
    {cudaDevAttrMaxRegistersPerMultiprocessor, 65536},
    {cudaDevAttrSingleToDoublePrecisionPerfRatio, 2},
    {cudaDevAttrComputePreemptionSupported, 1},
    {cudaDevAttrCanUseHostPointerForRegisteredMem, 1},
    {cudaDevAttrHostRegisterSupported, 1},
    {cudaDevAttrReservedSharedMemoryPerBlock, reserved_shared_bytes},
    {cudaDevAttrMemSyncDomainCount, 4},
    {cudaDevAttrNumaId, -1}};

inline void describe_as_h100(model::device_settings& device, int number) {
  for (int each = 1; each < cudaDevAttrMax; ++each) device.capabilities.try_emplace(model::capability{each}, 0);
  for (const auto& [which, value] : more_attributes) device.capabilities[static_cast<model::capability>(which)] = value;
  device.capabilities[static_cast<model::capability>(cudaDevAttrPciBusId)] = number + 1;
}

/// What lasts until cudaDeviceReset.
struct context {
  std::map<cudaLimit, std::size_t> limits{
      {cudaLimitStackSize, 1024},           {cudaLimitPrintfFifoSize, 1 << 20},
      {cudaLimitMallocHeapSize, 8 << 20},   {cudaLimitDevRuntimePendingLaunchCount, 2048},
      {cudaLimitMaxL2FetchGranularity, 64}, {cudaLimitPersistingL2CacheSize, 0}};
  unsigned flags = cudaDeviceMapHost;
  cudaFuncCache cache_preference = cudaFuncCachePreferNone;
  std::map<const void*, int> carveouts{};  ///< By kernel.
  std::map<u64, std::shared_ptr<const void>> heap{};
  std::size_t heap_bytes = 0;
};

/// The model must be locked.
inline context& context_of(int device) {
  static auto& all = *new std::map<int, context>;
  model::device_at(device);
  return all[device];
}

inline region region_of(const model::allocation& memory) noexcept {
  return {model::address_of(memory.data), memory.bytes,
          reinterpret_cast<std::byte*>(model::contents_at(memory, memory.data)), 0, !memory.read_only};
}

/// Memory that the program cannot free itself. The model must be locked, also when the keeper goes.
inline device_memory::held_region private_memory(std::size_t bytes, model::memory_kind kind, int device) {
  const auto memory = model::new_storage(std::max<std::size_t>(bytes, 1), kind, model::origin::variable, device);
  model::make_fresh(*memory);
  return {region_of(*memory), {memory.get(), [memory](const void* /*same*/) { model::unlist(*memory); }}};
}

/// The model's memory, as one device's kernels see it.
class modelled_memory final : public device_memory {
 public:
  explicit modelled_memory(int device) noexcept : device_(device) {}

  held_region find(u64 address) override {
    const model::machine_lock lock;
    const auto memory = model::allocation_below(address);
    const bool is_found = memory != nullptr && region_of(*memory).holds(address) && memory->usable &&
                          model::is_reachable(*memory, device_);
    return is_found ? held_region{region_of(*memory), memory} : held_region{};
  }

  std::string describe(u64 address) override {
    constexpr u64 near = address_space::gap / 2;
    if (address < near) return "at or near null";
    const model::machine_lock lock;
    auto memory = model::allocation_below(address);
    if (memory == nullptr || !region_of(*memory).holds(address))
      memory = model::allocation_below(address + (address_space::holds(address) ? near : 0));
    const region where = memory != nullptr ? region_of(*memory) : region();
    if (memory == nullptr ||
        (address > where.first && address - where.first > where.bytes + (address_space::holds(address) ? near : 256))) {
      return address_space::holds(address) ? "in no live allocation" : "not in device, managed or pinned memory";
    }
    std::string text = "at byte " + std::to_string(static_cast<s64>(address - where.first)) + " of an allocation of " +
                       std::to_string(where.bytes) + " bytes";
    if (!memory->usable) return text + " that is free at this point in its stream";
    if (!model::is_reachable(*memory, device_))
      return text + " on device " + std::to_string(memory->device) + ", without peer access";
    return memory->read_only ? text + " that is read-only" : text;
  }

  u64 allocate(u64 bytes) override {
    const model::machine_lock lock;
    context& owner = context_of(device_);
    const std::size_t limit = owner.limits[cudaLimitMallocHeapSize];
    if (bytes > limit || owner.heap_bytes + charge_for(bytes) > limit) return 0;
    try {
      const held_region made = private_memory(bytes, model::memory_kind::device, device_);
      owner.heap[made.where.first] = made.keeper;
      owner.heap_bytes += charge_for(bytes);
      return made.where.first;
    } catch (const model::refusal&) {
      return 0;
    }
  }

  bool release(u64 address) override {
    const model::machine_lock lock;
    context& owner = context_of(device_);
    if (!owner.heap.contains(address)) return false;
    owner.heap_bytes -= charge_for(model::allocation_below(address)->bytes);
    return owner.heap.erase(address) == 1;
  }

 private:
  static u64 charge_for(u64 bytes) noexcept { return round_up<u64>(std::max<u64>(bytes, 1), 16); }

  int device_;
};

}  // namespace curail::emulator
