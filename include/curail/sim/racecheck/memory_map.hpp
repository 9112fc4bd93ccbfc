// Says what a kernel's address belongs to, and keeps the last accesses to each byte of it.
#pragma once

#include <array>
#include <cstdint>
#include <curail/sim/execution/block_runner.hpp>
#include <curail/sim/model/memory.hpp>
#include <map>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

namespace curail::sim::detail {

/// Numbers a launch's accesses; 0 is none.
using access_id = std::uint32_t;

/// Of each kind, the oldest access that may still be concurrent, and the latest.
struct byte_history {
  access_id reads[2];
  access_id writes[2];

  friend bool operator==(const byte_history&, const byte_history&) = default;
};

/// One allocation or variable, during one launch; a shared one, during one block.
struct watched_memory {
  [[nodiscard]] bool holds(std::uintptr_t address) const noexcept { return address - first < bytes; }

  [[nodiscard]] const unsigned char* at(std::size_t offset) const noexcept {
    return reinterpret_cast<const unsigned char*>(first + offset);  // NOLINT(performance-no-int-to-ptr)
  }

  byte_history& history(std::size_t offset) {
    if (offset / page_bytes != cached_index || cached_page == nullptr) {
      cached_index = offset / page_bytes;
      cached_page = pages[cached_index].data();
    }
    return cached_page[offset % page_bytes];
  }

  static constexpr std::size_t page_bytes = 256;

  std::uintptr_t first;
  std::size_t bytes;
  std::string name;                  ///< Empty for an allocation.
  const block_runner* owner;         ///< Null unless it is shared memory.
  unsigned char* written = nullptr;  ///< Null if it all counts as written.
  bool poisoned = true;              ///< Unwritten bytes hold poison, so a write that went unseen still shows.
  std::vector<unsigned char> own_flags{};
  std::unordered_map<std::size_t, std::array<byte_history, page_bytes>> pages{};
  bool is_ignored = false;  ///< Constants, and the counters of --coverage.
  bool is_static = false;   ///< A global that the program has not used as a symbol, so perhaps the host's.
  std::shared_ptr<allocation> kept{};
  std::size_t cached_index = 0;
  byte_history* cached_page = nullptr;
};

class memory_map {
 public:
  static constexpr const char* unnamed = "an unnamed variable";

  /// Forgets the block that this runner ran before.
  void add_block(const block_runner& block) {
    std::erase(blocks_, &block);
    std::erase_if(known_, [&](const auto& entry) { return entry.second.owner == &block; });
    blocks_.push_back(&block);
    if (block.launch.shared_bytes != 0) {
      add_shared(block, address_of(block.dynamic_shared.data()), block.launch.shared_bytes, "dynamic shared", true);
    }
    for (const symbol& variable : block.launch.symbols->shared) {
      if (block.file.thread_storage == nullptr) break;
      add_shared(block, address_of(block.file.thread_storage) + variable.offset, variable.bytes,
                 short_name(variable.name), true);
    }
  }

  /// Null for an address that belongs to no allocation or variable.
  watched_memory* find(std::uintptr_t address) {
    const auto above = known_.upper_bound(address);
    if (above != known_.begin() && std::prev(above)->second.holds(address)) return &std::prev(above)->second;

    bool is_symbol = false;
    {
      const machine_lock lock;
      const auto memory = allocation_holding(reinterpret_cast<void*>(address));  // NOLINT(performance-no-int-to-ptr)
      is_symbol = memory != nullptr && memory->from == origin::variable;
      if (memory != nullptr && !is_symbol) return memory->usable ? &add_allocation(memory) : nullptr;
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
      watched_memory& constants = insert({address_of(file.constants.data()), file.constants.size(), {}, nullptr});
      constants.is_ignored = true;
      constants.is_static = true;
      return &constants;
    }
    const symbol variable = variable_at(file, STT_OBJECT, address - file.base);
    watched_memory& memory = insert({file.base + variable.offset, variable.bytes, variable.name, nullptr});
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

  watched_memory& insert(watched_memory&& memory) {
    return known_.try_emplace(memory.first, std::move(memory)).first->second;
  }

  watched_memory& add_allocation(const std::shared_ptr<allocation>& from) {
    watched_memory& memory = insert(
        {address_of(from->data), from->bytes, {}, nullptr, from->written.empty() ? nullptr : from->written.data()});
    memory.kept = from;
    return memory;
  }

  watched_memory& add_shared(const block_runner& block, std::uintptr_t first, std::size_t bytes, std::string name,
                             bool poisoned) {
    watched_memory& memory =
        insert({first, bytes, std::move(name), &block, nullptr, poisoned, std::vector<unsigned char>(bytes)});
    memory.written = memory.name != unnamed ? memory.own_flags.data() : nullptr;
    return memory;
  }

  std::map<std::uintptr_t, watched_memory> known_;
  std::vector<const block_runner*> blocks_;
};

}  // namespace curail::sim::detail
