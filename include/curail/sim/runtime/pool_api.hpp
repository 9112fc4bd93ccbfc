// Stream-ordered memory.
#pragma once

#include <cstdint>
#include <curail/sim/model/pools.hpp>
#include <curail/sim/runtime/calls.hpp>

namespace curail::sim::detail::api {

inline cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return call("cudaMemPoolCreate", [=] {
    demand(output(properties).allocType == cudaMemAllocationTypePinned && is_device(properties->location.id));
    output_handle(pool, [=] { return create_pool(properties->location.id); });
  });
}

inline cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return call<call_kind::release>("cudaMemPoolDestroy", [=] {
    if (const auto found = machine().pools.live.find(address_of(pool)); found != machine().pools.live.end()) {
      demand(!found->second->is_default);
      found->second->release_threshold = 0;
      trim(*found->second, 0);
    }
    remove(machine().pools, pool, status::invalid_value);
  });
}

inline cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return call("cudaDeviceGetDefaultMemPool", [=] { output_handle(pool, [=] { return default_pool_of(device); }); });
}

inline cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr which, void* value) {
  return call("cudaMemPoolSetAttribute", [=] {
    refuse_unsafe_call();
    // The two peaks can be set to 0, and the present amounts not at all.
    const bool is_peak = which == cudaMemPoolAttrUsedMemHigh || static_cast<int>(which) == 6;
    demand(static_cast<unsigned>(which) - 1 < 4 || (is_peak && output(static_cast<std::uint64_t*>(value)) == 0));
    demand_modelled(which == cudaMemPoolAttrReleaseThreshold, "this attribute");
    machine().pools.at(pool, status::invalid_value)->release_threshold = output(static_cast<std::uint64_t*>(value));
  });
}

inline cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr which, void* value) {
  return call("cudaMemPoolGetAttribute", [=] {
    refuse_unsafe_call();
    const pool_state& state = *machine().pools.at(pool, status::invalid_value);
    std::uint64_t& result = output(static_cast<std::uint64_t*>(value));
    switch (which) {
      case cudaMemPoolAttrReleaseThreshold: result = state.release_threshold; break;
      case cudaMemPoolAttrUsedMemCurrent: result = state.used; break;
      case cudaMemPoolAttrUsedMemHigh: result = state.peak_used; break;
      case cudaMemPoolAttrReservedMemCurrent: result = state.reserved; break;
      default:
        demand(static_cast<unsigned>(which) - 1 < 8), demand_modelled(false, "this attribute", status::invalid_value);
    }
  });
}

inline cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, std::size_t keep_bytes) {
  return call("cudaMemPoolTrimTo", [=] {
    refuse_unsafe_call();
    trim(*machine().pools.at(pool, status::invalid_value), keep_bytes);
  });
}

inline cudaError_t cudaMallocFromPoolAsync(void** pointer, std::size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  return call("cudaMallocFromPoolAsync", [=] {
    void*& result = output(pointer);
    result = allocate_in_order(bytes, machine().pools.at(pool, status::invalid_value), stream_for(stream));
  });
}

inline cudaError_t cudaMallocAsync(void** pointer, std::size_t bytes, cudaStream_t handle) {
  return call("cudaMallocAsync", [=] {
    void*& result = output(pointer);
    const stream_pointer stream = stream_for(handle);
    result = allocate_in_order(bytes, machine().pools.live.at(default_pool_of(stream->device)), stream);
  });
}

inline cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return call<call_kind::release>("cudaFreeAsync", [=] {
    if (pointer != nullptr) free_in_order(pointer, stream_for(stream));
  });
}

inline cudaError_t cudaDeviceGraphMemTrim(int device) {
  return call("cudaDeviceGraphMemTrim", [=] {
    device_at(device);
    trim_graph_memory(device);
  });
}

inline cudaError_t cudaDeviceGetGraphMemAttribute(int device, cudaGraphMemAttributeType which, void* value) {
  return call("cudaDeviceGetGraphMemAttribute", [=] {
    device_at(device);
    demand_modelled(which == cudaGraphMemAttrReservedMemCurrent, "this attribute");
    output(static_cast<std::uint64_t*>(value)) = machine().use[device].graph_reserved;
  });
}

}  // namespace curail::sim::detail::api
