// Stream-ordered memory.
#include "device/pools.hpp"

#include "api/calls.hpp"

using namespace curail::tools::api;

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return call(__func__, [=] {
    const int device = device_in(output(properties).location);
    demand(properties->allocType == cudaMemAllocationTypePinned);
    demand_modelled(properties->maxSize == 0, "a maximum size");
    output_handle(pool, [=] { return create_pool(device); });
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return call<call_kind::release>(__func__, [=] {
    if (const auto found = machine().pools.live.find(address_of(pool)); found != machine().pools.live.end()) {
      demand(!found->second->is_default);
      found->second->release_threshold = 0;
      trim(*found->second, 0);
    }
    remove(machine().pools, pool, status::invalid_value);
  });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return call(__func__, [=] { output_handle(pool, [=] { return default_pool_of(device); }); });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr which, void* value) {
  return call(__func__, [=] {
    refuse_unsafe_call();
    pool_state& state = *machine().pools.at(pool, status::invalid_value);
    demand(value != nullptr);
    // Attributes 1 to 3 are reuse policies. Here reuse needs stream order, which satisfies any policy.
    if (which >= 1 && which < cudaMemPoolAttrReleaseThreshold) return;
    // The two high-water marks can only be set to 0, and the current amounts are read-only.
    const bool is_peak = which == cudaMemPoolAttrUsedMemHigh || static_cast<int>(which) == 6;
    demand(which == cudaMemPoolAttrReleaseThreshold || (is_peak && output(static_cast<std::uint64_t*>(value)) == 0));
    demand_modelled(which == cudaMemPoolAttrReleaseThreshold, "this attribute");
    state.release_threshold = output(static_cast<std::uint64_t*>(value));
  });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr which, void* value) {
  return call(__func__, [=] {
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

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, std::size_t keep_bytes) {
  return call(__func__, [=] {
    refuse_unsafe_call();
    trim(*machine().pools.at(pool, status::invalid_value), keep_bytes);
  });
}

cudaError_t cudaMallocFromPoolAsync(void** pointer, std::size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  return call(__func__, [=] {
    void*& result = output(pointer);
    result = allocate_in_order(bytes, machine().pools.at(pool, status::invalid_value), stream_for(stream));
  });
}

cudaError_t cudaMallocAsync(void** pointer, std::size_t bytes, cudaStream_t handle) {
  return call(__func__, [=] {
    void*& result = output(pointer);
    const stream_pointer stream = stream_for(handle);
    result = allocate_in_order(bytes, machine().pools.live.at(default_pool_of(stream->device)), stream);
  });
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return call<call_kind::release>(__func__, [=] {
    if (pointer != nullptr) free_in_order(pointer, stream_for(stream));
  });
}

cudaError_t cudaDeviceGraphMemTrim(int device) {
  return call(__func__, [=] {
    device_at(device);
    trim_graph_memory(device);
  });
}

cudaError_t cudaDeviceGetGraphMemAttribute(int device, cudaGraphMemAttributeType which, void* value) {
  return call(__func__, [=] {
    device_at(device);
    // Graphs reserve exactly what they use, so both attributes are equal.
    demand_modelled(which == cudaGraphMemAttrReservedMemCurrent || which == cudaGraphMemAttrUsedMemCurrent,
                    "this attribute");
    output(static_cast<std::uint64_t*>(value)) = machine().use[device].graph_reserved;
  });
}
