// The allocations and copies that the simulator does not declare.
#include <span>

#include "api/copies.hpp"
#include "device/allocations.hpp"

namespace curail::tools::api {
namespace {

void set_box(const cudaPitchedPtr& to, int value, cudaExtent sides, cudaStream_t stream, bool synchronous) {
  demand(sides.depth <= 1 || sides.height <= to.ysize);
  set(box_at(to, {}), value, {sides.width, sides.height, sides.depth}, stream_for(stream), synchronous);
}

/// A peer copy. Without a stream, it waits for both devices and the current one.
void copy_between(int to_device, int from_device, const cudaMemcpy3DParms& copied, std::optional<cudaStream_t> stream) {
  for (const int device : {to_device, from_device, caller.device}) {
    device_at(device);
    if (!stream) run_device(device);
  }
  copy_box(copied, stream.value_or(nullptr), false);
  if (!stream) run_device(caller.device);
}

void copy_between(const cudaMemcpy3DPeerParms& given, std::optional<cudaStream_t> stream) {
  demand_modelled(given.srcArray == nullptr && given.dstArray == nullptr, "an array");
  copy_between(given.dstDevice, given.srcDevice,
               {nullptr, given.srcPos, given.srcPtr, nullptr, given.dstPos, given.dstPtr, given.extent,
                cudaMemcpyDeviceToDevice},
               stream);
}

}  // namespace
}  // namespace curail::tools::api

using namespace curail::tools::api;

cudaError_t cudaMalloc3D(cudaPitchedPtr* memory, cudaExtent sides) {
  std::size_t rows = 0;
  if (memory == nullptr || __builtin_mul_overflow(sides.height, sides.depth, &rows))
    return call(__func__, [] { demand(false); });
  *memory = {nullptr, 0, sides.width, sides.height};
  return ::cudaMallocPitch(&memory->ptr, &memory->pitch, sides.width, rows);
}

cudaError_t cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent sides) {
  return call(__func__, [=] { set_box(to, value, sides, nullptr, true); });
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent sides, cudaStream_t stream) {
  return call(__func__, [=] { set_box(to, value, sides, stream, false); });
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, std::size_t bytes, std::size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
  return call(__func__, [=] {
    copy(to, part_of_variable(symbol, offset, bytes, kind, cudaMemcpyDeviceToHost), bytes, kind, stream, false);
  });
}

cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device, std::size_t bytes) {
  return call(__func__,
              [=] { copy_between(to_device, from_device, one_row(to, from, bytes, cudaMemcpyDeviceToDevice), {}); });
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device, std::size_t bytes,
                                cudaStream_t stream) {
  return call(__func__, [=] {
    copy_between(to_device, from_device, one_row(to, from, bytes, cudaMemcpyDeviceToDevice), stream);
  });
}

cudaError_t cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms* copied) {
  return call(__func__, [=] { copy_between(output(copied), {}); });
}

cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* copied, cudaStream_t stream) {
  return call(__func__, [=] { copy_between(output(copied), stream); });
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t handle, void* memory, std::size_t bytes, unsigned flags) {
  return call(__func__, [=] {
    const stream_pointer stream = stream_for(handle);
    const allocation& whole = managed_range(memory, 1);
    demand(whole.data == memory && (bytes == 0 || bytes == whole.bytes));
    demand(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost ||
           (flags == cudaMemAttachSingle && !stream->legacy));
    refuse_if_capturing(*stream);
    enqueue(stream, {});
  });
}

/// cudaDeviceSetMemPool is not supported, so this is always the default one.
cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) {
  return call(__func__, [=] {
    demand(is_device(device));
    output_handle(pool, [=] { return default_pool_of(device); });
  });
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t handle, const cudaMemAccessDesc* changes, std::size_t count) {
  return call(__func__, [=] {
    pool_state& pool = *machine().pools.at(handle, status::invalid_value);
    for (const cudaMemAccessDesc& each : std::span(changes, count)) {
      demand_modelled(each.flags != cudaMemAccessFlagsProtRead, "read-only access");
      const int device = device_in(each.location, status::invalid_device);
      demand(device != pool.device || each.flags == cudaMemAccessFlagsProtReadWrite, status::invalid_device);
      if (each.flags == cudaMemAccessFlagsProtNone) run_device(device);
      pool.peers.erase(device);
      if (each.flags == cudaMemAccessFlagsProtReadWrite) pool.peers.insert(each.location.id);
    }
  });
}

cudaError_t cudaMemPoolGetAccess(cudaMemAccessFlags* flags, cudaMemPool_t handle, cudaMemLocation* location) {
  return call(__func__, [=] {
    const pool_state& pool = *machine().pools.at(handle, status::invalid_value);
    const int device = device_in(output(location));
    output(flags) = device == pool.device || pool.peers.contains(device) ? cudaMemAccessFlagsProtReadWrite
                                                                         : cudaMemAccessFlagsProtNone;
  });
}
