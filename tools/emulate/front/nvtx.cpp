// --nvtx: receives what a program says of its memory through NVTX's extension, which CUDA 13 ships.
#include <cuda_runtime_api.h>
#if CUDART_VERSION >= 13000

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExtMem.h>

#include <span>

#include "emulate/front/reporter.hpp"
#include "emulate/watch/annotations.hpp"

namespace curail::tools::emulate {
namespace {

/// An annotation holds for the work that is queued after it, so earlier work runs first.
template <class Change>
void annotate(Change change) {
  const device::machine_lock lock;
  while (!device::caller.in_kernel_or_callback && !device::machine().unfinished.empty()) {
    device::advance_to(device::task_pointer(device::machine().unfinished.begin()->second), device::machine().finding);
  }
  annotations& all = annotated_memory();
  const std::lock_guard changing(all.mutex);
  change(all);
}

void require(bool is_supported, const char* what) {
  if (!is_supported) give_up(std::string("--nvtx does not support ") + what);
}

std::span<const nvtxMemVirtualRangeDesc_t> ranges_in(std::uint32_t type, const void* first, std::size_t count) {
  require(type == NVTX_MEM_TYPE_VIRTUAL_ADDRESS, "memory that has no address");
  return {static_cast<const nvtxMemVirtualRangeDesc_t*>(first), count};
}

/// The handle of a pool or a region is its address.
template <class Handle>
Handle handle_for(const void* first) noexcept {
  return static_cast<Handle>(const_cast<void*>(first));
}

void erase_within(annotations::ranges& from, u64 first, u64 bytes) {
  from.erase(from.lower_bound(first), from.lower_bound(first + bytes));
}

nvtxMemHeapHandle_t register_heap(nvtxDomainHandle_t /*domain*/, const nvtxMemHeapDesc_t* heap) {
  const nvtxMemVirtualRangeDesc_t range = ranges_in(heap->type, heap->typeSpecificDesc, 1)[0];
  if (heap->usage == NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR) {
    annotate([&](annotations& all) { all.pools[device::address_of(range.ptr)] = {range.size}; });
  }
  return handle_for<nvtxMemHeapHandle_t>(range.ptr);
}

template <bool Unregisters>
void reset_heap(nvtxDomainHandle_t /*domain*/, nvtxMemHeapHandle_t heap) {
  annotate([=](annotations& all) {
    const auto pool = all.pools.find(device::address_of(heap));
    if (pool == all.pools.end()) return;
    erase_within(all.regions, pool->first, pool->second.bytes);
    erase_within(all.limits, pool->first, pool->second.bytes);
    if (Unregisters) all.pools.erase(pool);
  });
}

void set_regions(std::span<const nvtxMemVirtualRangeDesc_t> ranges) {
  annotate([=](annotations& all) {
    for (const nvtxMemVirtualRangeDesc_t& each : ranges) all.regions[device::address_of(each.ptr)] = {each.size};
  });
}

void register_regions(nvtxDomainHandle_t /*domain*/, const nvtxMemRegionsRegisterBatch_t* batch) {
  const auto ranges = ranges_in(batch->regionType, batch->regionDescElements, batch->regionCount);
  set_regions(ranges);
  for (std::size_t index = 0; batch->regionHandleElementsOut != nullptr && index < ranges.size(); ++index) {
    batch->regionHandleElementsOut[index] = handle_for<nvtxMemRegionHandle_t>(ranges[index].ptr);
  }
}

void resize_regions(nvtxDomainHandle_t /*domain*/, const nvtxMemRegionsResizeBatch_t* batch) {
  set_regions(ranges_in(batch->regionType, batch->regionDescElements, batch->regionDescCount));
}

void unregister_regions(nvtxDomainHandle_t /*domain*/, const nvtxMemRegionsUnregisterBatch_t* batch) {
  annotate([=](annotations& all) {
    for (const nvtxMemRegionRef_t& each : std::span(batch->refElements, batch->refCount)) {
      all.regions.erase(device::address_of(each.pointer));
      all.limits.erase(device::address_of(each.pointer));
    }
  });
}

/// Names whole allocations only, since reports do not name a pool's regions.
void name_regions(nvtxDomainHandle_t /*domain*/, const nvtxMemRegionsNameBatch_t* batch) {
  annotate([=](const annotations& all) {
    for (const nvtxMemRegionNameDesc_t& each : std::span(batch->regionElements, batch->regionCount)) {
      require(each.nameType == NVTX_MESSAGE_TYPE_ASCII, "a name that is wide or registered");
      const std::shared_ptr<device::allocation> memory = device::allocation_holding(each.region.pointer);
      if (memory == nullptr || all.regions.contains(device::address_of(each.region.pointer))) continue;
      reporter::instance().watch(*memory)->label.name = memory->name =
          each.name.ascii != nullptr ? each.name.ascii : "";
    }
  });
}

void assign_permissions(nvtxDomainHandle_t /*domain*/, const nvtxMemPermissionsAssignBatch_t* batch) {
  annotate([=](annotations& all) {
    for (const nvtxMemPermissionsAssignRegionDesc_t& each : std::span(batch->regionElements, batch->regionCount)) {
      const u64 first = device::address_of(each.region.pointer);
      const std::shared_ptr<device::allocation> memory = device::allocation_holding(each.region.pointer);
      if ((each.flags & NVTX_MEM_PERMISSIONS_REGION_FLAGS_RESET) != 0) {
        all.limits.erase(first);
      } else if (all.regions.contains(first)) {
        all.limits[first] = {all.regions[first].bytes, each.flags};
      } else if (memory != nullptr) {
        all.limits[first] = {device::address_of(memory->data) + memory->bytes - first, each.flags};
      }
    }
  });
}

void reset_permissions(nvtxDomainHandle_t /*domain*/, nvtxMemPermissionsHandle_t /*process_wide*/) {
  annotate([](annotations& all) { all.limits.clear(); });
}

void refuse_call() { require(false, "sets of permissions but the process's, or marking memory as initialized"); }

void attach(const nvtxExtModuleInfo_t& extension) {
  if (extension.moduleId != NVTX_EXT_MODULEID_MEM) return;
  require(extension.compatId == NVTX_EXT_COMPATID_MEM, "this version of NVTX");
  const auto set = [&](std::size_t slot, auto* function) {
    extension.segments->functionSlots[slot] = reinterpret_cast<std::intptr_t>(function);
  };
  for (std::size_t slot = 0; slot < extension.segments->slotCount; ++slot) set(slot, refuse_call);
  set(NVTX3EXT_CBID_nvtxMemHeapRegister, register_heap);
  set(NVTX3EXT_CBID_nvtxMemHeapUnregister, reset_heap<true>);
  set(NVTX3EXT_CBID_nvtxMemHeapReset, reset_heap<false>);
  set(NVTX3EXT_CBID_nvtxMemRegionsRegister, register_regions);
  set(NVTX3EXT_CBID_nvtxMemRegionsResize, resize_regions);
  set(NVTX3EXT_CBID_nvtxMemRegionsUnregister, unregister_regions);
  set(NVTX3EXT_CBID_nvtxMemRegionsName, name_regions);
  set(NVTX3EXT_CBID_nvtxMemPermissionsAssign, assign_permissions);
  set(NVTX3EXT_CBID_nvtxMemPermissionsReset, reset_permissions);
  set(NVTX3EXT_CBID_nvtxMemCudaGetProcessWidePermissions, +[]() -> nvtxMemPermissionsHandle_t { return nullptr; });
}

}  // namespace

extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtxExtension(const nvtxExtModuleInfo_t* extension) {
  attach(*extension);
  return 1;
}

}  // namespace curail::tools::emulate

#endif
