// The table of everything that a kernel can reach.
#pragma once

#include <cstdlib>
#include <cstring>
#include <curail/sim/runtime/queues.hpp>
#include <memory>

namespace curail::sim::detail {

/// The last allocation that begins at or below the address, or null.
inline allocation* allocation_below(std::uintptr_t address) {
  const auto above = machine().allocations.upper_bound(address);
  return above == machine().allocations.begin() ? nullptr : std::prev(above)->second.get();
}

inline allocation* allocation_holding(const void* pointer) {
  allocation* const below = allocation_below(address_of(pointer));
  return below != nullptr && address_of(pointer) - address_of(below->data) < below->bytes ? below : nullptr;
}

inline std::size_t free_memory(int device) {
  std::size_t used = 0;
  for (const auto& [address, memory] : machine().allocations) {
    if (memory->device == device && memory->type != cudaMemoryTypeHost && memory->storage != nullptr)
      used += memory->bytes;
  }
  const std::size_t total = device_at(device).memory_bytes;
  return used < total ? total - used : 0;
}

inline void make_fresh(allocation& memory) {
  std::memset(memory.data, poison, memory.bytes);
  // The host writes to other kinds unseen.
  if (watcher != nullptr && memory.type == cudaMemoryTypeDevice) memory.written.assign(memory.bytes, 0);
}

/// Lists memory that the program already has.
inline std::shared_ptr<allocation> list_memory(const void* data, std::size_t bytes, cudaMemoryType type, origin from,
                                               int device) {
  auto memory = std::make_shared<allocation>();
  memory->data = static_cast<char*>(const_cast<void*>(data));
  memory->bytes = bytes;
  memory->type = type;
  memory->from = from;
  memory->device = device;
  return machine().allocations[address_of(data)] = memory;
}

/// Managed memory cannot be oversubscribed here. Under race detection a gap follows, for overruns to land in.
inline std::shared_ptr<allocation> allocate(std::size_t bytes, cudaMemoryType type, origin from, int device) {
  if (type != cudaMemoryTypeHost && bytes > free_memory(device)) {
    for (const auto& pool : machine().all_pools) trim(*pool, 0);
  }
  const std::size_t room = type == cudaMemoryTypeHost ? device_at(device).memory_bytes : free_memory(device);
  void* storage = nullptr;
  demand(bytes <= room && posix_memalign(&storage, 256, bytes + (watcher != nullptr ? 4096 : 0)) == 0,
         cudaErrorMemoryAllocation);
  auto memory = list_memory(storage, bytes, type, from, device);
  memory->storage = storage;
  make_fresh(*memory);
  return memory;
}

// The linker defines these in each executable or shared library that has a __managed__ variable.
extern "C" {
[[gnu::weak, gnu::visibility("hidden")]] extern char __start_curail_managed[];
[[gnu::weak, gnu::visibility("hidden")]] extern char __stop_curail_managed[];
}

static const bool managed_variables_listed = [] {
  const std::size_t bytes = address_of(__stop_curail_managed) - address_of(__start_curail_managed);
  const std::lock_guard lock(machine().mutex);
  if (bytes != 0) list_memory(__start_curail_managed, bytes, cudaMemoryTypeManaged, origin::variable, 0);
  return true;
}();

/// A __device__ or __constant__ variable is a plain global here, shared by all devices, and listed on first use.
inline char* device_variable(const void* variable, std::size_t bytes) {
  if (allocation* const listed = allocation_holding(variable); listed != nullptr && listed->from == origin::variable) {
    if (listed->type == cudaMemoryTypeDevice) listed->device = caller.device;
  } else {
    demand(file_holding(address_of(variable)).path != nullptr, cudaErrorInvalidSymbol);
    list_memory(variable, bytes, cudaMemoryTypeDevice, origin::variable, caller.device);
  }
  return static_cast<char*>(const_cast<void*>(variable));
}

}  // namespace curail::sim::detail
