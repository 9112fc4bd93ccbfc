// Stream-ordered memory.
#pragma once

#include <algorithm>
#include <cstdint>
#include <curail/sim/runtime/allocations.hpp>
#include <memory>

namespace curail::sim::detail {

inline cudaMemPool_t create_pool(int device) {
  demand(attribute(cudaDevAttrMemoryPoolsSupported, device) != 0, cudaErrorNotSupported);
  return machine().pools.insert(machine().all_pools.emplace_back(std::make_shared<pool_state>(pool_state{device})));
}

inline cudaMemPool_t default_pool_of(int device) {
  auto& pools = machine().default_pools;
  return pools.contains(device) ? pools.at(device) : pools.emplace(device, create_pool(device)).first->second;
}

/// A freed block serves its own stream at once, and any other once the free has run.
inline std::shared_ptr<allocation> take_block(pool_state& pool, std::size_t bytes, const stream_pointer& stream) {
  for (const auto& block : pool.blocks) {
    if (!block->held && block->bytes == bytes && (block->freed_at.stream == stream || is_done(block->freed_at)))
      return block;
  }
  auto block = pool.blocks.emplace_back(allocate(bytes, cudaMemoryTypeDevice, origin::pool, pool.device));
  block->pool = &pool;
  block->usable = false;
  return block;
}

inline void* allocate_in_order(std::size_t bytes, pool_state& pool, const stream_pointer& stream) {
  if (bytes == 0) return nullptr;
  std::shared_ptr<allocation> block;
  if (stream->capture != nullptr) {  // The graph owns the memory, at one address for every replay.
    block = allocate(bytes, cudaMemoryTypeDevice, origin::graph, pool.device);
    block->usable = false;
    stream->capture->graph->kept.emplace_back(block.get(), [block](const void* /*same*/) {
      if (!block->held) machine().allocations.erase(address_of(block->data));
    });
  } else {
    refuse_legacy_during_capture(*stream);
    block = take_block(pool, bytes, stream);
    block->held = true;
    pool.used += bytes;
    pool.peak_used = (std::max)(pool.peak_used, pool.used);
  }
  submit(stream, {operation_kind::allocate, [block] {
                    make_fresh(*block);
                    block->usable = true;
                  }});
  return block->data;
}

inline void free_in_order(void* pointer, const stream_pointer& stream) {
  const auto found = machine().allocations.find(address_of(pointer));
  demand_releasable(found != machine().allocations.end() && found->second->held);
  const std::shared_ptr<allocation> block = found->second;
  demand(block->type == cudaMemoryTypeDevice && block->from != origin::variable);
  demand(stream->capture == nullptr || block->from == origin::graph);
  const bool leaves_table = stream->capture == nullptr && block->from != origin::pool;
  block->held = false;
  if (block->pool != nullptr) block->pool->used -= block->bytes;
  block->freed_at = submit(stream, {operation_kind::free, [block, leaves_table] {
                                      make_fresh(*block);
                                      block->usable = false;
                                      if (leaves_table) machine().allocations.erase(address_of(block->data));
                                    }});
}

namespace api {

inline cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return call([=] {
    demand(pool != nullptr && output(properties).allocType == cudaMemAllocationTypePinned);
    *pool = create_pool(properties->location.id);
  });
}

inline cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return release_call([=] {
    if (const auto state = machine().pools.find(pool)) {
      state->release_threshold = 0;
      trim(*state, 0);
    }
    remove(machine().pools, pool);
  });
}

inline cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return call([=] { output(pool) = default_pool_of(device); });
}

inline cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr which, void* value) {
  return call([=] {
    demand(which == cudaMemPoolAttrReleaseThreshold, cudaErrorNotSupported);
    lookup(machine().pools, pool)->release_threshold = output(static_cast<std::uint64_t*>(value));
  });
}

inline cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr which, void* value) {
  return call([=] {
    const auto state = lookup(machine().pools, pool);
    std::uint64_t& result = output(static_cast<std::uint64_t*>(value)) = 0;
    switch (which) {
      case cudaMemPoolAttrReleaseThreshold: result = state->release_threshold; break;
      case cudaMemPoolAttrUsedMemCurrent: result = state->used; break;
      case cudaMemPoolAttrUsedMemHigh: result = state->peak_used; break;
      case cudaMemPoolAttrReservedMemCurrent:
        for (const auto& block : state->blocks) result += block->bytes;
    }
  });
}

inline cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, std::size_t keep_bytes) {
  return call([=] { trim(*lookup(machine().pools, pool), keep_bytes); });
}

template <class T>
cudaError_t cudaMallocFromPoolAsync(T** pointer, std::size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  return call(
      [=] {
        T*& result = output(pointer);
        result = static_cast<T*>(allocate_in_order(bytes, *lookup(machine().pools, pool), stream_for(stream)));
      },
      "cudaMallocFromPoolAsync");
}

template <class T>
cudaError_t cudaMallocAsync(T** pointer, std::size_t bytes, cudaStream_t stream) {
  return call(
      [=] {
        T*& result = output(pointer);
        const stream_pointer queue = stream_for(stream);
        result =
            static_cast<T*>(allocate_in_order(bytes, *lookup(machine().pools, default_pool_of(queue->device)), queue));
      },
      "cudaMallocAsync");
}

inline cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return release_call([=] {
    if (pointer != nullptr) free_in_order(pointer, stream_for(stream));
  });
}

}  // namespace api
}  // namespace curail::sim::detail
