#include "device/allocations.hpp"

#include <cstdio>

namespace curail::tools::device {
namespace {

/// Whether the process may write to the whole range.
bool is_writable(const void* data, std::size_t bytes) {
  std::FILE* const mappings = std::fopen("/proc/self/maps", "re");
  if (mappings == nullptr) return true;
  bool writable = true;
  std::uintptr_t first = 0, last = 0;
  char rights[5]{};
  while (writable && std::fscanf(mappings, "%zx-%zx %4s%*[^\n]", &first, &last, rights) == 3) {
    writable = last <= address_of(data) || address_of(data) + bytes <= first || rights[1] == 'w';
  }
  static_cast<void>(std::fclose(mappings));
  return writable;
}

}  // namespace

void* allocate(std::size_t bytes, memory_kind kind, origin from) {
  refuse_unsafe_call();
  if (bytes == 0) return nullptr;
  demand(kind == memory_kind::pinned || make_room(bytes, caller.device), status::out_of_memory);
  const std::shared_ptr<allocation> memory = new_storage(bytes, kind, from, caller.device);
  poison_fill(*memory);
  return memory->data;
}

std::shared_ptr<allocation> releasable(const void* pointer, bool (*is_kind)(origin)) {
  refuse_unsafe_call();
  std::shared_ptr<allocation> memory = held_allocation(pointer);
  demand_releasable(memory != nullptr && memory->data == pointer && is_kind(memory->from));
  return memory;
}

void release(const std::shared_ptr<allocation>& memory) {
  if (memory->from == origin::pool || memory->from == origin::graph) {
    work freeing = release_of(memory);
    freeing.caller = current_call();
    const task_pointer at_once = add_task(std::move(freeing), memory->device, {});
    give_back(memory, at_once);
    run_until(at_once);
    return;
  }
  run_device(memory->kind == memory_kind::device ? memory->device : every_device);
  memory->released_by = current_call();
  unlist(*memory);
}

void pin(void* data, std::size_t bytes, bool read_only) {
  refuse_unsafe_call();
  demand(data != nullptr && bytes != 0);
  demand(!read_only || capability_of(capability::read_only_pinning) != 0, status::not_supported);
  if (const std::shared_ptr<allocation> last = allocation_below(address_of(data) + bytes - 1)) {
    demand(address_of(last->data) + last->bytes <= address_of(data),
           last->from == origin::registered ? status::already_registered : status::invalid_value);
  }
  demand(read_only || is_writable(data, bytes));
  list_memory(data, bytes, memory_kind::pinned, origin::registered, caller.device)->read_only = read_only;
}

bool is_reachable(const allocation& memory, int device) {
  if (memory.kind != memory_kind::device || memory.device == device) return true;
  if (memory.from == origin::mapped) return memory.advice.accessed_by.contains(device);
  if (memory.from == origin::imported) return true;
  if (memory.pool != nullptr) return memory.pool->peers.contains(device);
  return memory.from == origin::device && context_of(device).peers.contains(memory.device);
}

allocation& managed_range(const void* pointer, std::size_t bytes) {
  const std::shared_ptr<allocation> memory = allocation_holding(pointer);
  demand(memory != nullptr && memory->kind == memory_kind::managed && bytes != 0 &&
         fits_in(*memory, {pointer, bytes}, {bytes, 1, 1}));
  return *memory;
}

void reset_device(int device) {
  machine_state& state = machine();
  run_device(device);
  if (state.inspector != nullptr) state.inspector->resetting(device);
  std::vector<std::shared_ptr<allocation>> doomed;
  for (const auto& [address, memory] : state.allocations) {
    const origin from = memory->from;
    const bool survives =
        from == origin::variable || from == origin::pool || from == origin::graph || from == origin::mapped;
    if (memory->device == device && !survives) doomed.push_back(memory);
  }
  for (const auto& memory : doomed) {
    memory->released_by = current_call();
    unlist(*memory);
  }
  const auto on_device = [=](const auto& entry) { return entry.second->device == device; };
  std::erase_if(state.streams.live, on_device);
  std::erase_if(state.events.live, on_device);
  for (const auto& [key, stream] : state.default_streams) {
    if (stream->device == device) stream->id = 0;
  }
  context_of(device) = {};
  state.kernels->reset(device);
  ++state.use[device].resets;
  state.was_reset = true;
  state.sticky = status::success;
  if (!state.finding.empty()) state.unread_finding = std::exchange(state.finding, {});
}

}  // namespace curail::tools::device
