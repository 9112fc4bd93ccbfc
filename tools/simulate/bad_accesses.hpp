// The findings about one access of the running thread.
#pragma once

#include "simulate/memory_map.hpp"

namespace curail::sim::detail {

struct thread_access {
  check::access_traits traits;
  const void* code;
};

finding unwritten_read(const thread_access& access, const check::memory_label& memory, std::size_t offset);
finding misaligned_access(const thread_access& access, const check::memory_label& memory, std::size_t offset,
                          std::size_t alignment);
finding host_variable_access(const thread_access& access, const check::memory_label& memory);

/// An out-of-bounds or use-after-free access. `memory` holds its first byte, or is null.
finding stray_access(const thread_access& access, const mapped_memory* memory, std::uintptr_t address);

}  // namespace curail::sim::detail
