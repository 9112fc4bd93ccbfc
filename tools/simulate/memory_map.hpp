// Maps a kernel's addresses to allocations and variables.
#pragma once

#include "check/inspector.hpp"
#include "simulate/block_runner.hpp"

namespace curail::sim::detail {

/// One allocation or variable, during one launch; a shared one, during one block.
struct mapped_memory {
  [[nodiscard]] const check::memory_label& label() const noexcept { return watched->label; }
  [[nodiscard]] bool holds(std::uintptr_t address) const noexcept { return address - label().first < label().bytes; }

  std::shared_ptr<check::watched_memory> watched;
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

  explicit memory_map(check::inspector& memories) noexcept : memories_(memories) {}

  /// Adds the block's shared memory, and drops that of the runner's previous block.
  void add_block(const block_runner& block);

  template <class Visit>
  void for_each_shared(const block_runner& block, Visit visit) {
    for (const auto& [address, memory] : known_) {
      if (memory.owner == &block) visit(*memory.watched);
    }
  }

  /// Null for an address that belongs to no allocation or variable.
  mapped_memory* find(std::uintptr_t address);

 private:
  /// The symbol if it holds the address, or else (as in a stripped program) the 4-byte word there.
  static symbol or_word(const symbol& found, std::uintptr_t address);

  static void* pointer_to(std::uintptr_t address) noexcept {
    return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  mapped_memory& insert(mapped_memory&& memory) {
    return known_.try_emplace(memory.label().first, std::move(memory)).first->second;
  }

  mapped_memory& add_static(std::uintptr_t first, std::size_t bytes, std::string name);

  mapped_memory& add_shared(const block_runner& block, std::uintptr_t first, std::size_t bytes, std::string name,
                            bool poisoned);

  check::inspector& memories_;
  std::map<std::uintptr_t, mapped_memory> known_;
  std::vector<const block_runner*> blocks_;
};

}  // namespace curail::sim::detail
