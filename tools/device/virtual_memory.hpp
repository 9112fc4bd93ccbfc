// Reserved addresses, and the physical memory that is mapped at them. Each run of accessible pages is listed as one
// allocation, whose unwritten bytes are not tracked.
#pragma once

#include "device/memory.hpp"

namespace curail::tools::device {

inline constexpr std::size_t mapping_granularity = 2 << 20;

enum class page_rights { none = 0, read = 1, read_write = 3 };  ///< As CUDA numbers them.

std::uintptr_t reserve_addresses(std::size_t bytes, std::size_t alignment);
void free_addresses(std::uintptr_t first, std::size_t bytes);
bool is_reserved(std::uintptr_t address);

std::uint64_t create_physical(std::size_t bytes, int device);

/// The memory lasts until it is unmapped too.
void release_physical(std::uint64_t handle);

void map_physical(std::uintptr_t first, std::size_t bytes, std::uint64_t handle);

// These take whole mappings. Neither waits for queued work.
void unmap_physical(std::uintptr_t first, std::size_t bytes);
void set_rights(std::uintptr_t first, std::size_t bytes, int device, page_rights given);

}  // namespace curail::tools::device
