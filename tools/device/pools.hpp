// Stream-ordered memory, from a pool or from a graph.
#pragma once

#include "device/streams.hpp"

namespace curail::tools::device {

std::uintptr_t create_pool(int device, bool is_default = false);
std::uintptr_t default_pool_of(int device);

/// Gives back a pool's free blocks until at most `keep` bytes are reserved.
void trim(pool_state& pool, std::uint64_t keep);

/// Trims each pool to its release threshold, as every synchronization does.
void shrink_pools();

void trim_graph_memory(int device);

/// Whether the device has this many bytes free, once its pools have given back what they do not use.
bool make_room(std::size_t bytes, int device);

/// Removes a freed block from its pool at once, although work queued before its release may still use it.
void retire(allocation& block);

/// The graph owns the address, which each replay allocates anew.
std::shared_ptr<allocation> graph_block(graph_state& graph, std::size_t bytes, int device);

inline work release_of(std::shared_ptr<allocation> block) {
  return {.kind = work_kind::free, .runs_after_failure = true, .memory = std::move(block)};
}

void* allocate_in_order(std::size_t bytes, const std::shared_ptr<pool_state>& pool, const stream_pointer& stream);

/// Marks a block as freed by the program. `release` is the task that frees it in stream order.
void give_back(const std::shared_ptr<allocation>& block, task_pointer release);

void free_in_order(void* pointer, const stream_pointer& stream);

}  // namespace curail::tools::device
