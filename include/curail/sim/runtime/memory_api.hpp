// Allocating, freeing and describing memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <curail/sim/runtime/allocations.hpp>

namespace curail::sim::detail {

template <class T>
void allocate_into(T** pointer, std::size_t bytes, cudaMemoryType type, origin from) {
  refuse_unsafe_call();
  T*& result = output(pointer);
  result = bytes == 0 ? nullptr : static_cast<T*>(allocate(bytes, type, from, caller.device)->storage);
}

/// Waits for the device first, as a GPU does. What that work finds is kept for the next real wait.
inline void free_memory_at(void* pointer, origin one_kind, origin other_kind, cudaError_t otherwise) {
  refuse_unsafe_call();
  const allocation* const memory = allocation_holding(pointer);
  demand_releasable(
      memory != nullptr && memory->data == pointer && (memory->from == one_kind || memory->from == other_kind),
      otherwise);
  if (memory->type == cudaMemoryTypeDevice) {
    run_device(memory->device);
  } else {
    run_everything();
  }
  machine().allocations.erase(address_of(pointer));
}

inline void demand_hints(const void* pointer, std::size_t bytes, cudaMemLocation location) {
  const allocation* const memory = allocation_holding(pointer);
  demand(memory != nullptr && memory->type == cudaMemoryTypeManaged && bytes != 0 &&
         bytes <= address_of(memory->data) + memory->bytes - address_of(pointer));
  const int device = location.type == cudaMemLocationTypeDevice ? location.id : caller.device;
  demand(attribute(cudaDevAttrConcurrentManagedAccess, device) != 0, cudaErrorInvalidDevice);
}

namespace api {

template <class T>
cudaError_t cudaMalloc(T** pointer, std::size_t bytes) {
  return call([=] { allocate_into(pointer, bytes, cudaMemoryTypeDevice, origin::device); }, "cudaMalloc");
}

template <class T>
cudaError_t cudaMallocManaged(T** pointer, std::size_t bytes, unsigned /*flags*/ = cudaMemAttachGlobal) {
  return call([=] { allocate_into(pointer, bytes, cudaMemoryTypeManaged, origin::managed); }, "cudaMallocManaged");
}

template <class T>
cudaError_t cudaHostAlloc(T** pointer, std::size_t bytes, unsigned /*flags*/) {
  return call([=] { allocate_into(pointer, bytes, cudaMemoryTypeHost, origin::pinned); }, "cudaHostAlloc");
}

template <class T>
cudaError_t cudaMallocHost(T** pointer, std::size_t bytes, unsigned flags = 0) {
  return cudaHostAlloc(pointer, bytes, flags);
}

template <class T>
cudaError_t cudaMallocPitch(T** pointer, std::size_t* pitch, std::size_t row_bytes, std::size_t rows) {
  return call(
      [=] {
        std::size_t bytes = 0;
        const std::size_t padded = (row_bytes + 511) / 512 * 512;
        demand(padded >= row_bytes && !__builtin_mul_overflow(padded, rows, &bytes), cudaErrorMemoryAllocation);
        output(pitch) = padded;
        allocate_into(pointer, bytes, cudaMemoryTypeDevice, origin::device);
      },
      "cudaMallocPitch");
}

inline cudaError_t cudaFree(void* pointer) {
  return release_call([=] {
    if (pointer != nullptr) free_memory_at(pointer, origin::device, origin::managed, cudaErrorInvalidValue);
  });
}

inline cudaError_t cudaFreeHost(void* pointer) {
  return release_call([=] {
    if (pointer != nullptr) free_memory_at(pointer, origin::pinned, origin::pinned, cudaErrorInvalidValue);
  });
}

inline cudaError_t cudaHostRegister(void* pointer, std::size_t bytes, unsigned /*flags*/) {
  return call([=] {
    refuse_unsafe_call();
    demand(pointer != nullptr && bytes != 0);
    if (const allocation* const last = allocation_below(address_of(pointer) + bytes - 1)) {
      demand(address_of(last->data) + last->bytes <= address_of(pointer),
             last->from == origin::registered ? cudaErrorHostMemoryAlreadyRegistered : cudaErrorInvalidValue);
    }
    list_memory(pointer, bytes, cudaMemoryTypeHost, origin::registered, caller.device);
  });
}

inline cudaError_t cudaHostUnregister(void* pointer) {
  return release_call(
      [=] { free_memory_at(pointer, origin::registered, origin::registered, cudaErrorHostMemoryNotRegistered); });
}

template <class T>
cudaError_t cudaHostGetDevicePointer(T** on_device, void* on_host, unsigned /*flags*/) {
  return call(
      [=] {
        const allocation* const memory = allocation_holding(on_host);
        demand(memory != nullptr && memory->type == cudaMemoryTypeHost);
        output(on_device) = static_cast<T*>(on_host);
      },
      "cudaHostGetDevicePointer");
}

inline cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return query_call([=] {
    void* const address = const_cast<void*>(pointer);
    output(attributes) = {cudaMemoryTypeUnregistered, -2, nullptr, address};
    const allocation* const memory = allocation_holding(pointer);
    if (memory == nullptr || (memory->from == origin::graph && !memory->usable)) return;
    const auto& peers = device_at(caller.device).peers;
    const bool on_device = memory->type == cudaMemoryTypeDevice;
    const bool by_peer =
        memory->from == origin::device && std::find(peers.begin(), peers.end(), memory->device) != peers.end();
    const bool reachable = !on_device || memory->device == caller.device || by_peer;
    *attributes = {memory->type, memory->device, reachable ? address : nullptr, on_device ? nullptr : address};
  });
}

inline cudaError_t cudaMemPrefetchAsync(const void* pointer, std::size_t bytes, cudaMemLocation location,
                                        unsigned /*flags*/, cudaStream_t stream = nullptr) {
  return call([=] {
    demand_hints(pointer, bytes, location);
    submit(stream_for(stream), {operation_kind::other, {}});
  });
}

inline cudaError_t cudaMemAdvise(const void* pointer, std::size_t bytes, cudaMemoryAdvise /*advice*/,
                                 cudaMemLocation location) {
  return call([=] { demand_hints(pointer, bytes, location); });
}

template <class T>
cudaError_t cudaGetSymbolAddress(void** address, const T& variable) {
  return call([&] { output(address) = device_variable(&variable, sizeof variable); }, "cudaGetSymbolAddress");
}

template <class T>
cudaError_t cudaGetSymbolSize(std::size_t* bytes, const T& variable) {
  return call(
      [&] {
        device_variable(&variable, sizeof variable);
        output(bytes) = sizeof variable;
      },
      "cudaGetSymbolSize");
}

}  // namespace api
}  // namespace curail::sim::detail
