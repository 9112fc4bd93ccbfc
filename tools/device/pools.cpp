#include "device/pools.hpp"

#include <algorithm>

namespace curail::tools::device {
namespace {

/// Reuses a freed block if the stream is ordered after its release. Only the newest and the oldest are tried.
std::shared_ptr<allocation> take_block(const std::shared_ptr<pool_state>& pool, std::size_t bytes,
                                       const stream_state& stream) {
  if (const auto [oldest, end] = pool->free_blocks.equal_range(bytes); oldest != end) {
    for (const auto& candidate : {std::prev(end), oldest}) {
      if (!precedes(candidate->second->freed_by, stream.last)) continue;
      std::shared_ptr<allocation> freed = pool->free_blocks.extract(candidate).mapped();
      if (machine().kernels == nullptr || machine().kernels->reuses_addresses()) return freed;
      retire(*freed);
      break;
    }
  }
  if (!make_room(bytes, pool->device)) {  // A GPU's pool reserves all free memory before it fails.
    const std::size_t rest = free_memory(pool->device);
    machine().use[pool->device].allocated += rest;
    pool->stranded += rest;
    pool->reserved += rest;
    throw refusal{status::out_of_memory};
  }
  auto block = new_storage(bytes, memory_kind::device, origin::pool, pool->device);
  block->pool = pool;
  block->usable = false;
  pool->reserved += bytes;
  return block;
}

}  // namespace

std::uintptr_t create_pool(int device, bool is_default) {
  demand(capability_of(capability::memory_pools, device) != 0, status::not_supported);
  return machine().pools.insert(
      machine().all_pools.emplace_back(std::make_shared<pool_state>(pool_state{device, is_default})));
}

std::uintptr_t default_pool_of(int device) {
  auto& pools = machine().default_pools;
  if (!pools.contains(device)) pools.emplace(device, create_pool(device, true));
  return pools.at(device);
}

void trim(pool_state& pool, std::uint64_t keep) {
  if (pool.reserved <= keep) return;
  machine().use[pool.device].allocated -= pool.stranded;
  pool.reserved -= std::exchange(pool.stranded, 0);
  for (auto block = pool.free_blocks.begin(); block != pool.free_blocks.end() && pool.reserved > keep;) {
    if (!is_done(block->second->freed_by)) {
      ++block;
      continue;
    }
    pool.reserved -= block->first;
    unlist(*block->second);
    block = pool.free_blocks.erase(block);
  }
}

void shrink_pools() {
  for (const auto& pool : machine().all_pools) trim(*pool, pool->release_threshold);
  std::erase_if(machine().all_pools, [](const auto& pool) { return pool.use_count() == 1; });
}

void trim_graph_memory(int device) {
  const auto& unfinished = machine().unfinished;
  const bool in_use = std::any_of(unfinished.begin(), unfinished.end(), [](const auto& entry) {
    return entry.second->what.memory != nullptr && entry.second->what.memory->from == origin::graph;
  });
  memory_use& use = machine().use[device];
  if (!in_use) use.graph_reserved = use.graph_held;
}

bool make_room(std::size_t bytes, int device) {
  if (bytes > free_memory(device)) {
    for (const auto& pool : machine().all_pools) trim(*pool, 0);
  }
  return bytes <= free_memory(device);
}

void retire(allocation& block) {
  std::exchange(block.pool, nullptr)->reserved -= block.bytes;
  stop_counting(block);
  if (is_done(block.freed_by)) unlist(block);
}

std::shared_ptr<allocation> graph_block(graph_state& graph, std::size_t bytes, int device) {
  auto block = new_storage(bytes, memory_kind::device, origin::graph, device);
  block->held = block->usable = false;
  block->graph_keeper = graph.kept.emplace_back(block.get(), [block](const void* /*same*/) mutable {
    if (!block->held && !block->usable) unlist(*block);
    block.reset();  // Breaks a cycle: the block's graph_keeper keeps this closure alive.
  });
  return block;
}

void* allocate_in_order(std::size_t bytes, const std::shared_ptr<pool_state>& pool, const stream_pointer& stream) {
  if (bytes == 0) return nullptr;
  std::shared_ptr<allocation> block;
  if (stream->capture != nullptr) {
    block = graph_block(*stream->capture->graph, bytes, pool->device);
  } else {
    refuse_unsafe_call();
    refuse_legacy_during_capture(*stream);
    block = take_block(pool, bytes, *stream);
    block->held = true;
    if (block->freed_by != nullptr) block->allocated_by = current_call();
    block->id = ++machine().last_serial;
    pool->used += bytes;
    pool->peak_used = std::max(pool->peak_used, pool->used);
  }
  submit(stream, {.kind = work_kind::allocate, .memory = block});
  return block->data;
}

void give_back(const std::shared_ptr<allocation>& block, task_pointer release) {
  block->held = false;
  if (block->from == origin::graph) machine().use[block->device].graph_held -= block->bytes;
  if (block->pool == nullptr) return;
  block->freed_by = std::move(release);
  block->pool->used -= block->bytes;
  block->pool->free_blocks.emplace(block->bytes, block);
}

void free_in_order(void* pointer, const stream_pointer& stream) {
  const std::shared_ptr<allocation> block = allocation_holding(pointer);
  const bool is_start = block != nullptr && block->data == pointer;
  if (stream->capture != nullptr) {
    demand(is_start && block->from == origin::graph);
    capture_work(*stream, release_of(block));
    return;
  }
  refuse_unsafe_call();
  demand_releasable(is_start && block->held);
  demand(block->kind != memory_kind::managed, status::not_supported);
  demand(block->kind == memory_kind::device && block->from != origin::variable);
  give_back(block, enqueue(stream, release_of(block)));
}

}  // namespace curail::tools::device
