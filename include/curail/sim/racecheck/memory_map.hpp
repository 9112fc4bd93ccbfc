// Says what a kernel's address belongs to.
#pragma once

#include <cstdint>
#include <curail/sim/execution/block_runner.hpp>
#include <curail/sim/inspect/inspector.hpp>
#include <map>
#include <string>
#include <tuple>
#include <vector>

namespace curail::sim::detail {

/// One allocation or variable, during one launch; a shared one, during one block.
struct mapped_memory {
  [[nodiscard]] const detect::memory_label& label() const noexcept { return watched->label; }
  [[nodiscard]] bool holds(std::uintptr_t address) const noexcept { return address - label().first < label().bytes; }

  std::shared_ptr<detect::watched_memory> watched;
  const block_runner* owner = nullptr;  ///< Null unless it is shared memory.
  bool poisoned = true;                 ///< Unwritten bytes hold poison, so a write that went unseen still shows.
  std::vector<unsigned char> own_flags{};
  bool is_ignored = false;  ///< Constants, and the counters of --coverage.
  bool is_static = false;   ///< A global that the program has not used as a symbol, so perhaps the host's.
  std::shared_ptr<allocation> kept{};
};

class memory_map {
 public:
  static constexpr const char* unnamed = "an unnamed variable";

  explicit memory_map(inspector& memories) noexcept : memories_(memories) {}

  /// Forgets the block that this runner ran before.
  void add_block(const block_runner& block) {
    std::erase(blocks_, &block);
    std::erase_if(known_, [&](const auto& entry) { return entry.second.owner == &block; });
    blocks_.push_back(&block);
    if (block.launch.shared_bytes != 0) {
      add_shared(block, address_of(block.dynamic_shared.get()), block.launch.shared_bytes, "dynamic shared", true);
    }
    for (const symbol& variable : block.launch.symbols->shared) {
      if (block.file.thread_storage == nullptr) break;
      add_shared(block, address_of(block.file.thread_storage) + variable.offset, variable.bytes,
                 short_name(variable.name), true);
    }
  }

  template <class Visit>
  void for_each_shared(const block_runner& block, Visit visit) {
    for (const auto& [address, memory] : known_) {
      if (memory.owner == &block) visit(*memory.watched);
    }
  }

  /// Null for an address that belongs to no allocation or variable.
  mapped_memory* find(std::uintptr_t address) {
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
      const symbol variable = variable_at(file, STT_TLS, offset);
      return &add_shared(*block, address - offset + variable.offset, variable.bytes, variable.name, false);
    }
    const loaded_file file = file_holding(address);
    if (file.path == nullptr) return nullptr;
    if (!file.constants.empty()) {
      mapped_memory& constants = add_static(address_of(file.constants.data()), file.constants.size(), {});
      constants.is_ignored = true;
      constants.is_static = true;
      return &constants;
    }
    const symbol variable = variable_at(file, STT_OBJECT, address - file.base);
    mapped_memory& memory = add_static(file.base + variable.offset, variable.bytes, variable.name);
    memory.is_ignored = variable.name.starts_with("__gcov");
    memory.is_static = !is_symbol;
    return &memory;
  }

 private:
  /// In a stripped program each word stands alone.
  static symbol variable_at(const loaded_file& file, int type, std::size_t offset) {
    static auto& tables =
        *new std::map<std::tuple<std::uintptr_t, unsigned long long, int>, std::map<std::size_t, symbol>>;
    const auto [table, is_new] = tables.try_emplace({file.base, file.unloads, type});
    std::map<std::size_t, symbol>& variables = table->second;
    if (is_new) {
      const auto sized = [](std::string_view /*name*/, std::size_t /*offset*/, std::size_t bytes) {
        return bytes != 0;
      };
      for (symbol& each : find_symbols(file, type, sized)) variables.emplace(each.offset, std::move(each));
    }
    const auto above = variables.upper_bound(offset);
    if (above != variables.begin()) {
      const symbol& below = std::prev(above)->second;
      if (offset - below.offset < below.bytes) return {short_name(below.name), below.offset, below.bytes};
    }
    return {unnamed, offset / 4 * 4, 4};
  }

  static void* pointer_to(std::uintptr_t address) noexcept {
    return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  mapped_memory& insert(mapped_memory&& memory) {
    return known_.try_emplace(memory.label().first, std::move(memory)).first->second;
  }

  mapped_memory& add_static(std::uintptr_t first, std::size_t bytes, std::string name) {
    const machine_lock lock;
    return insert({memories_.watch_static(pointer_to(first), bytes, std::move(name))});
  }

  mapped_memory& add_shared(const block_runner& block, std::uintptr_t first, std::size_t bytes, std::string name,
                            bool poisoned) {
    const bool is_named = name != unnamed;
    mapped_memory& memory = insert({std::make_shared<detect::watched_memory>(
                                        detect::memory_label{std::move(name), first, bytes, true}, pointer_to(first)),
                                    &block, poisoned, std::vector<unsigned char>(bytes)});
    memory.watched->written = is_named ? memory.own_flags.data() : nullptr;
    return memory;
  }

  inspector& memories_;
  std::map<std::uintptr_t, mapped_memory> known_;
  std::vector<const block_runner*> blocks_;
};

}  // namespace curail::sim::detail
