// The driver's calls that reserve addresses and map memory.
#include "device/virtual_memory.hpp"

#include <span>

#include "api/toolkit/driver.hpp"

namespace curail::tools::api {
namespace {

int device_at_location(const CUmemLocation& location) {
  demand(location.type != CU_MEM_LOCATION_TYPE_INVALID);
  demand_modelled(location.type == CU_MEM_LOCATION_TYPE_DEVICE, "a location that is no device");
  demand(is_device(location.id), status::invalid_device);
  return location.id;
}

}  // namespace
}  // namespace curail::tools::api

using namespace curail::tools::api;

CUresult cuMemGetAllocationGranularity(std::size_t* bytes, const CUmemAllocationProp* kind,
                                       CUmemAllocationGranularity_flags which) {
  return call_driver(__func__, [=] {
    demand(kind != nullptr && which <= CU_MEM_ALLOC_GRANULARITY_RECOMMENDED);
    output(bytes) = mapping_granularity;
  });
}

/// The wanted address is a hint, which may go unmet.
CUresult cuMemAddressReserve(CUdeviceptr* first, std::size_t bytes, std::size_t alignment, CUdeviceptr /*wanted*/,
                             unsigned long long flags) {
  return call_driver(__func__, [=] {
    demand(first != nullptr && flags == 0);
    output(first) = reserve_addresses(bytes, alignment);
  });
}

CUresult cuMemAddressFree(CUdeviceptr first, std::size_t bytes) {
  return call_driver<call_kind::release>(__func__, [=] { free_addresses(first, bytes); });
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, std::size_t bytes, const CUmemAllocationProp* kind,
                     unsigned long long flags) {
  return call_driver(__func__, [=] {
    demand(handle != nullptr && output(kind).type == CU_MEM_ALLOCATION_TYPE_PINNED && flags == 0);
    output(handle) = create_physical(bytes, device_at_location(output(kind).location));
  });
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  return call_driver<call_kind::release>(__func__, [=] { release_physical(handle); });
}

CUresult cuMemMap(CUdeviceptr first, std::size_t bytes, std::size_t offset, CUmemGenericAllocationHandle handle,
                  unsigned long long flags) {
  return call_driver(__func__, [=] {
    demand(flags == 0);
    demand(offset == 0, status::not_supported);
    map_physical(first, bytes, handle);
  });
}

CUresult cuMemUnmap(CUdeviceptr first, std::size_t bytes) {
  return call_driver<call_kind::release>(__func__, [=] { unmap_physical(first, bytes); });
}

CUresult cuMemSetAccess(CUdeviceptr first, std::size_t bytes, const CUmemAccessDesc* rights, std::size_t count) {
  return call_driver(__func__, [=] {
    demand(rights != nullptr && count != 0);
    for (const CUmemAccessDesc& each : std::span(rights, count)) {
      demand(each.flags <= CU_MEM_ACCESS_FLAGS_PROT_READ || each.flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
      set_rights(first, bytes, device_at_location(each.location), static_cast<page_rights>(each.flags));
    }
  });
}
