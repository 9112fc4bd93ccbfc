// The allocations and copies that the simulator lacks.
#pragma once

#include "cudart/offer.hpp"

// clang-format off
#define CURAIL_MEMORY_CALLS(row) \
  row(cudaDeviceGetMemPool) row(cudaMalloc3D) row(cudaMemPoolGetAccess) row(cudaMemPoolSetAccess) \
  row(cudaMemcpy3DPeer) row(cudaMemcpy3DPeerAsync) row(cudaMemcpyFromSymbolAsync) row(cudaMemcpyPeer) \
  row(cudaMemcpyPeerAsync) row(cudaMemset3D) row(cudaMemset3DAsync) row(cudaStreamAttachMemAsync)
// clang-format on

namespace curail::emulator::runtime_api {

inline cudaError_t cudaMalloc3D(cudaPitchedPtr* memory, cudaExtent sides) {
  std::size_t rows = 0;
  if (memory == nullptr || __builtin_mul_overflow(sides.height, sides.depth, &rows))
    return offer(__func__, [] { demand(false); });
  *memory = {nullptr, 0, sides.width, sides.height};
  return model::api::cudaMallocPitch(&memory->ptr, &memory->pitch, sides.width, rows);
}

inline void set_box(const cudaPitchedPtr& to, int value, cudaExtent sides, cudaStream_t stream, bool synchronous) {
  demand(sides.depth <= 1 || sides.height <= to.ysize);
  model::set(model::box_at(to, {}), value, {sides.width, sides.height, sides.depth}, stream_for(stream), synchronous);
}

inline cudaError_t cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent sides) {
  return offer(__func__, [=] { set_box(to, value, sides, nullptr, true); });
}

inline cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent sides, cudaStream_t stream) {
  return offer(__func__, [=] { set_box(to, value, sides, stream, false); });
}

inline cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, std::size_t bytes, std::size_t offset,
                                             cudaMemcpyKind kind, cudaStream_t stream) {
  return offer(__func__, [=] {
    model::copy(to, model::part_of_variable(symbol, offset, bytes, kind, cudaMemcpyDeviceToHost), bytes, kind, stream,
                false);
  });
}

/// Without a stream, it follows all the work of both devices, and the current one's.
inline void copy_between(int to_device, int from_device, const cudaMemcpy3DParms& copied,
                         std::optional<cudaStream_t> stream) {
  for (const int device : {to_device, from_device, caller.device}) {
    model::device_at(device);
    if (!stream) model::run_device(device);
  }
  model::copy(copied, stream.value_or(nullptr), false);
  if (!stream) model::run_device(caller.device);
}

inline cudaMemcpy3DParms one_row(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) noexcept {
  return {nullptr,       {},  {const_cast<void*>(from), bytes, bytes, 1}, nullptr, {}, {to, bytes, bytes, 1},
          {bytes, 1, 1}, kind};
}

inline void copy_between(const cudaMemcpy3DPeerParms& given, std::optional<cudaStream_t> stream) {
  demand_modelled(given.srcArray == nullptr && given.dstArray == nullptr, "an array");
  copy_between(given.dstDevice, given.srcDevice,
               {nullptr, given.srcPos, given.srcPtr, nullptr, given.dstPos, given.dstPtr, given.extent,
                cudaMemcpyDeviceToDevice},
               stream);
}

inline cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device, std::size_t bytes) {
  return offer(__func__,
               [=] { copy_between(to_device, from_device, one_row(to, from, bytes, cudaMemcpyDeviceToDevice), {}); });
}

inline cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device, std::size_t bytes,
                                       cudaStream_t stream) {
  return offer(__func__, [=] {
    copy_between(to_device, from_device, one_row(to, from, bytes, cudaMemcpyDeviceToDevice), stream);
  });
}

inline cudaError_t cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms* copied) {
  return offer(__func__, [=] { copy_between(output(copied), {}); });
}

inline cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* copied, cudaStream_t stream) {
  return offer(__func__, [=] { copy_between(output(copied), stream); });
}

inline cudaError_t cudaStreamAttachMemAsync(cudaStream_t handle, void* memory, std::size_t bytes, unsigned flags) {
  return offer(__func__, [=] {
    const model::stream_pointer stream = stream_for(handle);
    const model::allocation& whole = model::managed_range(memory, 1);
    demand(whole.data == memory && (bytes == 0 || bytes == whole.bytes));
    demand(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost ||
           (flags == cudaMemAttachSingle && !stream->legacy));
    model::refuse_if_capturing(*stream);
    model::enqueue(stream, {});
  });
}

/// cudaDeviceSetMemPool is not supported, so this is always the default one.
inline cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) {
  return offer(__func__, [=] {
    demand(model::is_device(device));
    model::output_handle(pool, [=] { return model::default_pool_of(device); });
  });
}

inline int device_in(const cudaMemLocation& location, status otherwise = status::invalid_value) {
  demand(location.type != cudaMemLocationTypeInvalid);
  demand_modelled(location.type == cudaMemLocationTypeDevice, "a location that is no device");
  demand(model::is_device(location.id), otherwise);
  return location.id;
}

inline cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  const cudaError_t result = offer(__func__, [=] {
    device_in(output(properties).location);
    demand_modelled(properties->maxSize == 0, "a maximum size");
  });
  return result != cudaSuccess ? result : model::api::cudaMemPoolCreate(pool, properties);
}

/// A pool here reuses only what stream order makes safe, which any of the policies allows.
inline cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr which, void* value) {
  if (which < cudaMemPoolReuseFollowEventDependencies || which > cudaMemPoolReuseAllowInternalDependencies)
    return model::api::cudaMemPoolSetAttribute(pool, which, value);
  return offer(__func__,
               [=] { demand(machine().pools.at(pool, status::invalid_value) != nullptr && value != nullptr); });
}

inline cudaError_t cudaMemPoolSetAccess(cudaMemPool_t handle, const cudaMemAccessDesc* changes, std::size_t count) {
  return offer(__func__, [=] {
    model::pool_state& pool = *machine().pools.at(handle, status::invalid_value);
    for (const cudaMemAccessDesc& each : std::span(changes, count)) {
      demand_modelled(each.flags != cudaMemAccessFlagsProtRead, "read-only access");
      const int device = device_in(each.location, status::invalid_device);
      demand(device != pool.device || each.flags == cudaMemAccessFlagsProtReadWrite, status::invalid_device);
      if (each.flags == cudaMemAccessFlagsProtNone) model::run_device(device);
      pool.peers.erase(device);
      if (each.flags == cudaMemAccessFlagsProtReadWrite) pool.peers.insert(each.location.id);
    }
  });
}

inline cudaError_t cudaMemPoolGetAccess(cudaMemAccessFlags* flags, cudaMemPool_t handle, cudaMemLocation* location) {
  return offer(__func__, [=] {
    const model::pool_state& pool = *machine().pools.at(handle, status::invalid_value);
    const int device = device_in(output(location));
    output(flags) = device == pool.device || pool.peers.contains(device) ? cudaMemAccessFlagsProtReadWrite
                                                                         : cudaMemAccessFlagsProtNone;
  });
}

inline cudaError_t cudaDeviceGetGraphMemAttribute(int device, cudaGraphMemAttributeType which, void* value) {
  // Graphs are given exactly what they use.
  return model::api::cudaDeviceGetGraphMemAttribute(
      device, which == cudaGraphMemAttrUsedMemCurrent ? cudaGraphMemAttrReservedMemCurrent : which, value);
}

}  // namespace curail::emulator::runtime_api
