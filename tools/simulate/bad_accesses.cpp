#include "simulate/bad_accesses.hpp"

#include "simulate/reporter.hpp"

namespace curail::sim::detail {
namespace {

/// `read` and `write` are the verbs to choose from. `problem` ends the message.
finding finding_about(finding_kind kind, const thread_access& access, const char* read, const char* write,
                      const std::string& what, const std::string& problem,
                      const check::memory_label* memory = nullptr) {
  const std::string manner = access.traits.kind == check::strength::atomic ? "atomically " : "";
  const uint3 block = here.block->index, thread = here.block->current().index;
  const finding_step step{manner + (access.traits.writes ? write : read) + ' ' + what,
                          short_name(here.block->launch.symbols->name),
                          place_of(access.code),
                          {{block.x, block.y, block.z}},
                          {{thread.x, thread.y, thread.z}}};
  finding found{kind, told(step) + problem, {step}};
  if (memory != nullptr) check::name_memory(found, *memory);
  return found;
}

finding refused_access(finding_kind kind, const thread_access& access, const std::string& what,
                       const std::string& problem, const check::memory_label* memory = nullptr) {
  return finding_about(kind, access, "tried to read", "tried to write", what, problem, memory);
}

}  // namespace

finding unwritten_read(const thread_access& access, const check::memory_label& memory, std::size_t offset) {
  return finding_about(finding_kind::uninitialized, access, "read", "updated", check::part_of(memory, offset),
                       ", which nothing had written", &memory);
}

finding misaligned_access(const thread_access& access, const check::memory_label& memory, std::size_t offset,
                          std::size_t alignment) {
  return refused_access(finding_kind::misaligned, access, check::part_of(memory, offset),
                        ", which is misaligned: the access needs a multiple of " + std::to_string(alignment) + " bytes",
                        &memory);
}

finding host_variable_access(const thread_access& access, const check::memory_label& memory) {
  return refused_access(finding_kind::invalid_access, access, memory.name.empty() ? "a constant" : memory.name,
                        " through its host address, which came in an argument; pass a buffer, or symbol(variable)");
}

finding stray_access(const thread_access& access, const mapped_memory* memory, std::uintptr_t address) {
  constexpr finding_kind invalid = finding_kind::invalid_access;
  if (memory != nullptr) {
    return refused_access(invalid, access, check::part_of(memory->label(), address - memory->label().first),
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
  const check::memory_label label = check::label_of(*below);
  const bool is_inside = offset < below->bytes;
  return refused_access(is_inside ? finding_kind::use_after_free : invalid, access,
                        "byte " + std::to_string(offset) + " of " + check::name_of(label),
                        is_inside ? ", which is not allocated at this point in the stream" : ", past its end", &label);
}

}  // namespace curail::sim::detail
