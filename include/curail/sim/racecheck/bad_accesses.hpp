// The findings about one access of the running thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <curail/sim/racecheck/memory_map.hpp>
#include <curail/sim/racecheck/reporter.hpp>
#include <string>

namespace curail::sim::detail {

struct thread_access {
  detect::access_traits traits;
  const void* code;
};

/// The verb is `read` or `write`. `problem` follows the line.
inline finding finding_about(finding_kind kind, const thread_access& access, const char* read, const char* write,
                             const std::string& what, const std::string& problem,
                             const detect::memory_label* memory = nullptr) {
  const std::string manner = access.traits.kind == detect::flavour::atomic ? "atomically " : "";
  const uint3 block = here.block->index, thread = here.block->current().index;
  const finding_step step{manner + (access.traits.writes ? write : read) + ' ' + what,
                          short_name(here.block->launch.symbols->name),
                          place_of(access.code),
                          {{block.x, block.y, block.z}},
                          {{thread.x, thread.y, thread.z}}};
  finding found{kind, told(step) + problem, {step}};
  if (memory != nullptr) name_memory(found, *memory);
  return found;
}

inline finding refused_access(finding_kind kind, const thread_access& access, const std::string& what,
                              const std::string& problem, const detect::memory_label* memory = nullptr) {
  return finding_about(kind, access, "tried to read", "tried to write", what, problem, memory);
}

inline finding unwritten_read(const thread_access& access, const detect::memory_label& memory, std::size_t offset) {
  return finding_about(finding_kind::uninitialized, access, "read", "updated", detect::part_of(memory, offset),
                       ", which nothing had written", &memory);
}

inline finding misaligned_access(const thread_access& access, const detect::memory_label& memory, std::size_t offset,
                                 std::size_t alignment) {
  return refused_access(finding_kind::misaligned, access, detect::part_of(memory, offset),
                        ", which is misaligned: the access needs a multiple of " + std::to_string(alignment) + " bytes",
                        &memory);
}

inline finding host_variable_access(const thread_access& access, const detect::memory_label& memory) {
  return refused_access(finding_kind::invalid_access, access, memory.name.empty() ? "a constant" : memory.name,
                        " through its host address, which came in an argument; pass a buffer, or symbol(variable)");
}

/// `memory` is where the access begins, if it begins in any.
inline finding stray_access(const thread_access& access, const mapped_memory* memory, std::uintptr_t address) {
  constexpr finding_kind invalid = finding_kind::invalid_access;
  if (memory != nullptr) {
    return refused_access(invalid, access, detect::part_of(memory->label(), address - memory->label().first),
                          ", which runs past its end", &memory->label());
  }
  const std::size_t shared_offset = address - address_of(here.block->dynamic_shared.get());
  if (const std::size_t bytes = here.block->launch.shared_bytes; shared_offset < bytes + 4096) {
    return refused_access(
        invalid, access,
        "byte " + std::to_string(shared_offset) + " of " + std::to_string(bytes) + " bytes of dynamic shared memory",
        ", past its end");
  }
  const machine_lock lock;
  const std::shared_ptr<allocation> below = allocation_below(address);
  const std::size_t offset = below != nullptr ? address - address_of(below->data) : 0;
  if (below == nullptr || offset >= below->bytes + 4096) {
    return refused_access(invalid, access, "an address",
                          " that is in no allocation: the host's memory, or memory that has been freed");
  }
  const detect::memory_label label = label_of(*below);
  const bool is_inside = offset < below->bytes;
  return refused_access(is_inside ? finding_kind::use_after_free : invalid, access,
                        "byte " + std::to_string(offset) + " of " + detect::name_of(label),
                        is_inside ? ", which is not allocated at this point in the stream" : ", past its end", &label);
}

}  // namespace curail::sim::detail
