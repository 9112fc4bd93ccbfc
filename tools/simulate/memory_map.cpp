#include "simulate/memory_map.hpp"

namespace curail::sim::detail {

void memory_map::add_block(const block_runner& block) {
  std::erase(blocks_, &block);
  std::erase_if(known_, [&](const auto& entry) { return entry.second.owner == &block; });
  blocks_.push_back(&block);
  if (block.launch.shared_bytes != 0) {
    add_shared(block, address_of(block.dynamic_shared.get()), block.launch.shared_bytes, "dynamic shared", true);
  }
  for (const symbol& variable : block.launch.symbols->shared) {
    if (block.file.thread_storage == nullptr) break;
    add_shared(block, address_of(block.file.thread_storage) + variable.address, variable.bytes,
               short_name(variable.name), true);
  }
}

mapped_memory* memory_map::find(std::uintptr_t address) {
  const auto above = known_.upper_bound(address);
  if (above != known_.begin() && std::prev(above)->second.holds(address)) return &std::prev(above)->second;

  bool is_symbol = false;
  {
    const machine_lock lock;
    const auto memory = allocation_holding(pointer_to(address));
    is_symbol = memory != nullptr && memory->from == origin::variable;
    if (memory != nullptr && !is_symbol)
      return memory->usable ? &insert({.watched = memories_.watch(*memory), .kept = memory}) : nullptr;
  }
  for (const block_runner* const block : blocks_) {  // A __shared__ variable of a device function.
    const loaded_file file = block == here.block ? file_holding(address_of(block->launch.kernel)) : block->file;
    const std::size_t offset = address - address_of(file.thread_storage);
    if (offset >= file.thread_storage_bytes) continue;
    const std::vector<symbol>& all = thread_variables(file);
    const auto next = std::ranges::upper_bound(all, offset, {}, &symbol::address);
    const symbol variable = or_word(next != all.begin() ? *std::prev(next) : symbol(), offset);
    return &add_shared(*block, address - offset + variable.address, variable.bytes, variable.name, false);
  }
  const loaded_file file = file_holding(address);
  if (file.path == nullptr) return nullptr;
  if (!file.constants.empty()) {
    mapped_memory& constants = add_static(address_of(file.constants.data()), file.constants.size(), {});
    constants.is_ignored = true;
    constants.is_static = true;
    return &constants;
  }
  const symbol variable = or_word(symbol_at(address), address);
  mapped_memory& memory = add_static(variable.address, variable.bytes, variable.name);
  memory.is_ignored = variable.name.starts_with("__gcov");
  memory.is_static = !is_symbol;
  return &memory;
}

symbol memory_map::or_word(const symbol& found, std::uintptr_t address) {
  if (address - found.address < found.bytes) return {short_name(found.name), found.address, found.bytes};
  return {unnamed, address / 4 * 4, 4};
}

mapped_memory& memory_map::add_static(std::uintptr_t first, std::size_t bytes, std::string name) {
  const machine_lock lock;
  return insert({memories_.watch_static(pointer_to(first), bytes, std::move(name))});
}

mapped_memory& memory_map::add_shared(const block_runner& block, std::uintptr_t first, std::size_t bytes,
                                      std::string name, bool poisoned) {
  const bool is_named = name != unnamed;
  mapped_memory& memory = insert({std::make_shared<check::watched_memory>(
                                      check::memory_label{std::move(name), first, bytes, true}, pointer_to(first)),
                                  &block, poisoned, std::vector<unsigned char>(bytes)});
  memory.watched->written = is_named ? memory.own_flags.data() : nullptr;
  return memory;
}

}  // namespace curail::sim::detail
