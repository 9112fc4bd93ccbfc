// The table of everything that a kernel can reach, and what copies and memsets do to it.
#pragma once

#include "device/machine.hpp"

namespace curail::tools::device {

/// The last allocation that begins at or below the address, or null.
std::shared_ptr<allocation> allocation_below(std::uintptr_t address);

std::shared_ptr<allocation> allocation_holding(const void* pointer);

/// allocation_holding() without freed blocks, or those that a graph has yet to allocate: what a GPU's driver knows.
std::shared_ptr<allocation> held_allocation(const void* pointer);

std::size_t free_memory(int device);

/// Translates a device address in the allocation to the host address of its bytes.
inline char* contents_at(const allocation& memory, char* address) noexcept {
  return memory.storage != nullptr ? static_cast<char*>(memory.storage) + (address - memory.data) : address;
}

void poison_fill(allocation& memory);

/// Adds memory that the program owns to the table.
std::shared_ptr<allocation> list_memory(const void* data, std::size_t bytes, memory_kind kind, origin from, int device);

inline void stop_counting(allocation& memory) {
  if (std::exchange(memory.is_counted, false)) machine().use[memory.device].allocated -= memory.bytes;
}

void unlist(allocation& memory);

/// Allocates and lists memory without checking for free space. If overruns are checked, a red zone follows it.
std::shared_ptr<allocation> new_storage(std::size_t bytes, memory_kind kind, origin from, int device);

/// Internal memory that the program cannot free. The last copy of the result unlists it, which needs the lock.
std::shared_ptr<allocation> private_memory(std::string name, std::size_t bytes, memory_kind kind, int device);

/// Whether all of the box lies in the allocation in which it begins.
bool fits_in(const allocation& memory, const box& side, extent3 bytes) noexcept;

/// False if the box's allocation has been freed, as can happen to a graph's node.
bool still_exists(const box& side, extent3 bytes);

/// Whether a copy reads only uninitialized bytes, into memory whose writes are not tracked.
bool copies_unwritten_to_host(const work& copy);

/// Whether a copy writes a byte that it also reads, other than onto itself. Each side's rows ascend.
bool sides_overlap(const work& copy) noexcept;

void move_rows(const box& to, const box& from, extent3 bytes);
void set_rows(const work& set);

}  // namespace curail::tools::device
