// Allocating, freeing and describing memory.
#pragma once

#include <cstddef>
#include <cstring>
#include <curail/sim/model/allocations.hpp>
#include <curail/sim/runtime/calls.hpp>
#include <span>

namespace curail::sim::detail {

inline void allocate_into(void** pointer, std::size_t bytes, memory_kind kind, origin from) {
  void*& result = output(pointer);
  result = allocate(bytes, kind, from);
}

/// A device, or -1 for the host.
inline int hinted_place(cudaMemLocation location) {
  demand(location.type == cudaMemLocationTypeDevice || location.type == cudaMemLocationTypeHost);
  const bool on_device = location.type == cudaMemLocationTypeDevice;
  demand(capability_of(capability::concurrent_managed_access, on_device ? location.id : caller.device) != 0,
         status::invalid_device);
  return on_device ? location.id : cudaCpuDeviceId;
}

inline void advise(memory_advice& advice, cudaMemoryAdvise given, int place) {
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

inline void read_advice(const memory_advice& advice, cudaMemRangeAttribute which, std::span<int> values) {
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

/// A __device__, __constant__ or __managed__ variable that has been listed.
inline allocation& variable_at(const void* symbol) {
  const std::shared_ptr<allocation> memory = allocation_holding(symbol);
  demand(memory != nullptr && memory->from == origin::variable, status::invalid_symbol);
  return *memory;
}

/// The driver's cuPointerGetAttributes, for an allocation's number, its range, and whether cudaMalloc made it. The
/// runtime has no such call.
inline int driver_pointer_attributes(unsigned count, const int* wanted, void** results, unsigned long long address) {
  const machine_lock lock;
  const auto memory = held_allocation(reinterpret_cast<const void*>(address));  // NOLINT(performance-no-int-to-ptr)
  for (unsigned index = 0; index < count; ++index) {
    std::uint64_t value = 0;
    switch (wanted[index]) {
      case 7: value = memory != nullptr ? memory->id : 0; break;
      case 10: value = memory != nullptr && memory->from == origin::device ? 1 : 0; break;
      case 11: value = memory != nullptr ? address_of(memory->data) : 0; break;
      case 12: value = memory != nullptr ? memory->bytes : 0; break;
      default: return static_cast<int>(status::not_supported);
    }
    std::memcpy(results[index], &value, sizeof value);
  }
  return 0;
}

/// The driver's cuCtxGetCurrent. A context's handle is its device's index plus one.
inline int driver_current_context(std::uintptr_t* context) {
  *context = static_cast<std::uintptr_t>(caller.device) + 1;
  return 0;
}

/// The driver's cuCtxGetId, whose result changes when the device is reset.
inline int driver_context_id(std::uintptr_t context, unsigned long long* id) {
  const machine_lock lock;
  if (context == 0) driver_current_context(&context);
  *id = (machine().use[static_cast<int>(context - 1)].resets << 8) + context;
  return 0;
}

inline void* driver_entry_point(std::string_view name) noexcept {
  if (name == "cuPointerGetAttributes") return reinterpret_cast<void*>(driver_pointer_attributes);
  if (name == "cuCtxGetCurrent") return reinterpret_cast<void*>(driver_current_context);
  return name == "cuCtxGetId" ? reinterpret_cast<void*>(driver_context_id) : nullptr;
}

namespace api {

inline cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned /*version*/,
                                                    unsigned long long /*flags*/,
                                                    cudaDriverEntryPointQueryResult* found = nullptr) {
  *function = driver_entry_point(name);
  const bool known = *function != nullptr;
  if (found != nullptr) *found = known ? cudaDriverEntryPointSuccess : cudaDriverEntryPointSymbolNotFound;
  return cudaSuccess;
}

inline cudaError_t cudaMalloc(void** pointer, std::size_t bytes) {
  return call("cudaMalloc", [=] { allocate_into(pointer, bytes, memory_kind::device, origin::device); });
}

inline cudaError_t cudaMallocManaged(void** pointer, std::size_t bytes, unsigned flags = cudaMemAttachGlobal) {
  return call("cudaMallocManaged", [=] {
    demand(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost);
    allocate_into(pointer, bytes, memory_kind::managed, origin::managed);
  });
}

inline cudaError_t cudaHostAlloc(void** pointer, std::size_t bytes, unsigned flags) {
  return call("cudaHostAlloc", [=] {
    demand_flags(flags, cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined);
    allocate_into(pointer, bytes, memory_kind::pinned, origin::pinned);
  });
}

inline cudaError_t cudaMallocHost(void** pointer, std::size_t bytes) {
  return call("cudaMallocHost", [=] { allocate_into(pointer, bytes, memory_kind::pinned, origin::pinned); });
}

inline cudaError_t cudaMallocPitch(void** pointer, std::size_t* pitch, std::size_t row_bytes, std::size_t rows) {
  return call("cudaMallocPitch", [=] {
    std::size_t bytes = 0;
    const std::size_t padded = (row_bytes + 511) / 512 * 512;
    demand(padded >= row_bytes);
    demand(!__builtin_mul_overflow(padded, rows, &bytes), status::out_of_memory);
    output(pitch) = bytes != 0 ? padded : 0;
    allocate_into(pointer, bytes, memory_kind::device, origin::device);
  });
}

inline cudaError_t cudaFree(void* pointer) {
  return call<call_kind::release>("cudaFree", [=] {
    const auto is_kind = [](origin from) {
      return from == origin::device || from == origin::managed || from == origin::pool || from == origin::graph;
    };
    if (pointer != nullptr) release(releasable(pointer, is_kind));
  });
}

inline cudaError_t cudaFreeHost(void* pointer) {
  return call<call_kind::release>("cudaFreeHost", [=] {
    if (pointer != nullptr) release(releasable(pointer, [](origin from) { return from == origin::pinned; }));
  });
}

inline cudaError_t cudaHostRegister(void* pointer, std::size_t bytes, unsigned flags) {
  return call("cudaHostRegister", [=] {
    demand_flags(flags, cudaHostRegisterPortable | cudaHostRegisterMapped | cudaHostRegisterReadOnly);
    pin(pointer, bytes, (flags & cudaHostRegisterReadOnly) != 0);
  });
}

inline cudaError_t cudaHostUnregister(void* pointer) {
  return call<call_kind::release>("cudaHostUnregister", [=] {
    refuse_unsafe_call();
    const std::shared_ptr<allocation> memory = held_allocation(pointer);
    const bool is_registered = memory != nullptr && memory->data == pointer && memory->from == origin::registered;
    if (!is_registered) ++machine().bad_releases;
    demand(is_registered, memory != nullptr || pointer == nullptr ? status::invalid_value : status::not_registered);
    release(memory);
  });
}

inline cudaError_t cudaHostGetDevicePointer(void** on_device, void* on_host, unsigned flags) {
  return call("cudaHostGetDevicePointer", [=] {
    demand_flags(flags, 0);
    const std::shared_ptr<allocation> memory = allocation_holding(on_host);
    demand(memory != nullptr && memory->kind == memory_kind::pinned);
    output(on_device) = on_host;
  });
}

inline cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return call<call_kind::query>("cudaPointerGetAttributes", [=] {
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

inline cudaError_t cudaMemPrefetchAsync(const void* pointer, std::size_t bytes, cudaMemLocation location,
                                        unsigned flags, cudaStream_t handle = nullptr) {
  return call("cudaMemPrefetchAsync", [=] {
    const stream_pointer stream = stream_for(handle);
    refuse_if_capturing(*stream);
    demand_flags(flags, 0);
    managed_range(pointer, bytes);
    hinted_place(location);
    enqueue(stream, {});
  });
}

inline cudaError_t cudaMemAdvise(const void* pointer, std::size_t bytes, cudaMemoryAdvise advice,
                                 cudaMemLocation location) {
  return call("cudaMemAdvise", [=] {
    refuse_unsafe_call();
    const cudaMemLocation place{location.type, advice <= cudaMemAdviseUnsetReadMostly ? caller.device : location.id};
    demand(place.type != cudaMemLocationTypeDevice || is_device(place.id));
    advise(managed_range(pointer, bytes).advice, advice, hinted_place(place));
  });
}

inline cudaError_t cudaMemRangeGetAttribute(void* values, std::size_t value_bytes, cudaMemRangeAttribute which,
                                            const void* pointer, std::size_t bytes) {
  return call("cudaMemRangeGetAttribute", [=] {
    demand(value_bytes % sizeof(int) == 0);
    read_advice(managed_range(pointer, bytes).advice, which,
                {&output(static_cast<int*>(values)), value_bytes / sizeof(int)});
  });
}

inline cudaError_t cudaGetSymbolAddress(void** address, const void* symbol) {
  return call("cudaGetSymbolAddress", [=] {
    const void* const on_device = machine().kernels->variable(symbol);
    variable_at(on_device);
    output(address) = const_cast<void*>(on_device);
  });
}

inline cudaError_t cudaGetSymbolSize(std::size_t* bytes, const void* symbol) {
  return call("cudaGetSymbolSize", [=] { output(bytes) = variable_at(machine().kernels->variable(symbol)).bytes; });
}

}  // namespace api
}  // namespace curail::sim::detail
