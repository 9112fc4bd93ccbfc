// An access, and the words for what can be wrong with one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <curail/sim/racecheck/memory_map.hpp>
#include <curail/sim/racecheck/ordering.hpp>
#include <curail/sim/racecheck/source_lines.hpp>
#include <string>

namespace curail::sim::detail {

enum class flavour : unsigned char { plain, is_volatile, atomic };

struct memory_access {
  thread_id thread;
  point_id time;
  const void* code;
  bool writes;
  flavour kind;

  friend bool operator==(const memory_access&, const memory_access&) = default;
};

/// "block (0, 0, 0), thread (3, 0, 0) wrote it (reverse.cu:12)"
inline std::string describe(const memory_access& access, const char* read, const char* write, const std::string& what) {
  return "block " + text(unflatten(access.thread.block, gridDim)) + ", thread " +
         text(unflatten(access.thread.rank, blockDim)) + (access.kind == flavour::atomic ? " atomically " : " ") +
         (access.writes ? write : read) + " " + what + " (" + source_line(access.code) + ")";
}

inline std::string describe_allocation(std::uintptr_t first, std::size_t bytes) {
  char address[32];
  static_cast<void>(std::snprintf(address, sizeof address, "%#zx", first));
  return "the " + std::to_string(bytes) + "-byte allocation at " + address;
}

inline std::string describe(const watched_memory& memory, std::size_t offset) {
  return (memory.owner != nullptr ? "shared memory, byte " : "global memory, byte ") + std::to_string(offset) + " of " +
         (memory.name.empty() ? describe_allocation(memory.first, memory.bytes) : memory.name);
}

inline std::string describe_race(const memory_access& first, const memory_access& second, const watched_memory& memory,
                                 std::size_t offset) {
  return "a race on " + describe(memory, offset) + ": " + describe(first, "read", "wrote", "it") + ", and later " +
         describe(second, "read", "wrote", "it") + ", with no barrier or fence in between";
}

inline std::string describe_unwritten(const memory_access& access, const watched_memory& memory, std::size_t offset) {
  return describe(access, "read", "updated", describe(memory, offset)) + ", which nothing had written";
}

inline std::string describe_misaligned(const memory_access& access, const watched_memory& memory, std::size_t offset,
                                       std::size_t alignment) {
  return describe(access, "tried to read", "tried to write", describe(memory, offset)) +
         ", which is misaligned: the access needs a multiple of " + std::to_string(alignment) + " bytes";
}

inline std::string describe_host_variable(const memory_access& access, const watched_memory& memory) {
  return describe(access, "tried to read", "tried to write", memory.name.empty() ? "a constant" : memory.name) +
         " through its host address, which came in an argument; pass a buffer, or symbol(variable)";
}

/// `memory` is where the access begins, if it begins in any.
inline std::string describe_stray(const memory_access& access, const watched_memory* memory, std::uintptr_t address) {
  const auto sentence = [&](const std::string& what, const char* problem) {
    return describe(access, "tried to read", "tried to write", what) + problem;
  };
  if (memory != nullptr) return sentence(describe(*memory, address - memory->first), ", which runs past its end");
  const std::size_t shared_offset = address - address_of(here.block->dynamic_shared.data());
  if (shared_offset < here.block->launch.shared_bytes + 4096) {
    return sentence("byte " + std::to_string(shared_offset) + " of " + std::to_string(here.block->launch.shared_bytes) +
                        " bytes of dynamic shared memory",
                    ", past its end");
  }
  const machine_lock lock;
  const std::shared_ptr<allocation> below = allocation_below(address);
  const std::size_t offset = below != nullptr ? address - address_of(below->data) : 0;
  if (below == nullptr || offset >= below->bytes + 4096) {
    return sentence("an address", " that is in no allocation: the host's memory, or memory that has been freed");
  }
  return sentence(
      "byte " + std::to_string(offset) + " of " + describe_allocation(address_of(below->data), below->bytes),
      offset < below->bytes ? ", which is not allocated at this point in the stream" : ", past its end");
}

}  // namespace curail::sim::detail
