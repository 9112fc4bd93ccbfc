// Synchronous allocation, pinning and freeing, outside stream order.
#pragma once

#include "device/pools.hpp"

namespace curail::tools::device {

/// Managed memory cannot be oversubscribed here.
void* allocate(std::size_t bytes, memory_kind kind, origin from);

/// The allocation that begins at the pointer, if is_kind(its origin).
std::shared_ptr<allocation> releasable(const void* pointer, bool (*is_kind)(origin));

/// Waits for the device as a GPU does, except for stream-ordered memory. Findings are kept for the next explicit wait.
void release(const std::shared_ptr<allocation>& memory);

void pin(void* data, std::size_t bytes, bool read_only);

/// Whether the device's kernels may use the memory.
bool is_reachable(const allocation& memory, int device = caller.device);

/// The managed allocation that holds a range.
allocation& managed_range(const void* pointer, std::size_t bytes);

/// Finishes the device's work and frees its memory, streams and events.
void reset_device(int device);

}  // namespace curail::tools::device
