// Allocating, freeing and describing memory.
#include <span>

#include "api/calls.hpp"
#include "device/allocations.hpp"

namespace curail::tools::api {
namespace {

void allocate_into(void** pointer, std::size_t bytes, memory_kind kind, origin from) {
  void*& result = output(pointer);
  result = allocate(bytes, kind, from);
}

/// A device, or -1 for the host.
int hinted_place(cudaMemLocation location) {
  demand(location.type == cudaMemLocationTypeDevice || location.type == cudaMemLocationTypeHost);
  const bool on_device = location.type == cudaMemLocationTypeDevice;
  demand(capability_of(capability::concurrent_managed_access, on_device ? location.id : caller.device) != 0,
         status::invalid_device);
  return on_device ? location.id : cudaCpuDeviceId;
}

void advise(memory_advice& advice, cudaMemoryAdvise given, int place) {
  switch (given) {
    case cudaMemAdviseSetReadMostly: advice.read_mostly = true; break;
    case cudaMemAdviseUnsetReadMostly: advice.read_mostly = false; break;
    case cudaMemAdviseSetPreferredLocation: advice.preferred = place; break;
    case cudaMemAdviseUnsetPreferredLocation: advice.preferred = cudaInvalidDeviceId; break;
    case cudaMemAdviseSetAccessedBy: advice.accessed_by.insert(place); break;
    case cudaMemAdviseUnsetAccessedBy: advice.accessed_by.erase(place); break;
    default: demand(false);
  }
}

void read_advice(const memory_advice& advice, cudaMemRangeAttribute which, std::span<int> values) {
  demand(values.size() == 1 || (which == cudaMemRangeAttributeAccessedBy && !values.empty()));
  auto place = advice.accessed_by.begin();
  switch (which) {
    case cudaMemRangeAttributeReadMostly: values[0] = advice.read_mostly ? 1 : 0; break;
    case cudaMemRangeAttributePreferredLocation: values[0] = advice.preferred; break;
    case cudaMemRangeAttributeAccessedBy:
      for (int& value : values) value = place != advice.accessed_by.end() ? *place++ : cudaInvalidDeviceId;
      break;
    default: demand(static_cast<unsigned>(which) - 1 < 8), demand_modelled(false, "this attribute");
  }
}

}  // namespace
}  // namespace curail::tools::api

using namespace curail::tools::api;

cudaError_t cudaMalloc(void** pointer, std::size_t bytes) {
  return call(__func__, [=] { allocate_into(pointer, bytes, memory_kind::device, origin::device); });
}

cudaError_t cudaMallocManaged(void** pointer, std::size_t bytes, unsigned flags) {
  return call(__func__, [=] {
    demand(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost);
    allocate_into(pointer, bytes, memory_kind::managed, origin::managed);
  });
}

cudaError_t cudaHostAlloc(void** pointer, std::size_t bytes, unsigned flags) {
  return call(__func__, [=] {
    demand_flags(flags, cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined);
    allocate_into(pointer, bytes, memory_kind::pinned, origin::pinned);
  });
}

cudaError_t cudaMallocHost(void** pointer, std::size_t bytes) {
  return call(__func__, [=] { allocate_into(pointer, bytes, memory_kind::pinned, origin::pinned); });
}

cudaError_t cudaMallocPitch(void** pointer, std::size_t* pitch, std::size_t row_bytes, std::size_t rows) {
  return call(__func__, [=] {
    std::size_t bytes = 0;
    const std::size_t padded = (row_bytes + 511) / 512 * 512;
    demand(padded >= row_bytes);
    demand(!__builtin_mul_overflow(padded, rows, &bytes), status::out_of_memory);
    output(pitch) = bytes != 0 ? padded : 0;
    allocate_into(pointer, bytes, memory_kind::device, origin::device);
  });
}

cudaError_t cudaFree(void* pointer) {
  return call<call_kind::release>(__func__, [=] {
    const auto is_kind = [](origin from) {
      return from == origin::device || from == origin::managed || from == origin::pool || from == origin::graph;
    };
    if (pointer != nullptr) release(releasable(pointer, is_kind));
  });
}

cudaError_t cudaFreeHost(void* pointer) {
  return call<call_kind::release>(__func__, [=] {
    if (pointer != nullptr) release(releasable(pointer, [](origin from) { return from == origin::pinned; }));
  });
}

cudaError_t cudaHostRegister(void* pointer, std::size_t bytes, unsigned flags) {
  return call(__func__, [=] {
    demand_flags(flags, cudaHostRegisterPortable | cudaHostRegisterMapped | cudaHostRegisterReadOnly);
    pin(pointer, bytes, (flags & cudaHostRegisterReadOnly) != 0);
  });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return call<call_kind::release>(__func__, [=] {
    refuse_unsafe_call();
    const std::shared_ptr<allocation> memory = held_allocation(pointer);
    const bool is_registered = memory != nullptr && memory->data == pointer && memory->from == origin::registered;
    if (!is_registered) ++machine().bad_releases;
    demand(is_registered, memory != nullptr || pointer == nullptr ? status::invalid_value : status::not_registered);
    release(memory);
  });
}

cudaError_t cudaHostGetDevicePointer(void** on_device, void* on_host, unsigned flags) {
  return call(__func__, [=] {
    demand_flags(flags, 0);
    const std::shared_ptr<allocation> memory = allocation_holding(on_host);
    demand(memory != nullptr && memory->kind == memory_kind::pinned);
    output(on_device) = on_host;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return call<call_kind::query>(__func__, [=] {
    void* const address = const_cast<void*>(pointer);
    const std::shared_ptr<allocation> memory = held_allocation(pointer);
    const memory_kind kind = memory != nullptr ? memory->kind : memory_kind::pageable;
    output(attributes) = {};
    attributes->type = static_cast<cudaMemoryType>(kind);
    attributes->device = memory != nullptr ? memory->device : cudaInvalidDeviceId;
    attributes->devicePointer = memory != nullptr && is_reachable(*memory) ? address : nullptr;
    attributes->hostPointer = kind != memory_kind::device ? address : nullptr;
  });
}

cudaError_t cudaMemPrefetchAsync(const void* pointer, std::size_t bytes, cudaMemLocation location, unsigned flags,
                                 cudaStream_t handle) {
  return call(__func__, [=] {
    const stream_pointer stream = stream_for(handle);
    refuse_if_capturing(*stream);
    demand_flags(flags, 0);
    managed_range(pointer, bytes);
    hinted_place(location);
    enqueue(stream, {});
  });
}

cudaError_t cudaMemAdvise(const void* pointer, std::size_t bytes, cudaMemoryAdvise advice, cudaMemLocation location) {
  return call(__func__, [=] {
    refuse_unsafe_call();
    const cudaMemLocation place{location.type, advice <= cudaMemAdviseUnsetReadMostly ? caller.device : location.id};
    demand(place.type != cudaMemLocationTypeDevice || is_device(place.id));
    advise(managed_range(pointer, bytes).advice, advice, hinted_place(place));
  });
}

cudaError_t cudaMemRangeGetAttribute(void* values, std::size_t value_bytes, cudaMemRangeAttribute which,
                                     const void* pointer, std::size_t bytes) {
  return call(__func__, [=] {
    demand(value_bytes % sizeof(int) == 0);
    read_advice(managed_range(pointer, bytes).advice, which,
                {&output(static_cast<int*>(values)), value_bytes / sizeof(int)});
  });
}

cudaError_t cudaGetSymbolAddress(void** address, const void* symbol) {
  return call(__func__, [=] {
    const void* const on_device = machine().kernels->variable(symbol);
    variable_at(on_device);
    output(address) = const_cast<void*>(on_device);
  });
}

cudaError_t cudaGetSymbolSize(std::size_t* bytes, const void* symbol) {
  return call(__func__, [=] { output(bytes) = variable_at(machine().kernels->variable(symbol)).bytes; });
}
