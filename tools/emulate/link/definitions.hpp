// Symbol resolution among linked modules.
#pragma once

#include <span>
#include <string_view>
#include <unordered_map>

#include "ptx/syntax.hpp"

namespace curail::tools::emulate {

template <class Item>
struct definition {
  explicit operator bool() const noexcept { return item != nullptr; }

  const Item* item = nullptr;
  const ptx::module* module = nullptr;
};

template <class Item>
class definitions {
 public:
  using table = std::unordered_map<std::string_view, Item> ptx::module::*;

  /// Among equal linkages the first wins. A file's modules must come with the highest architecture first.
  definitions(std::span<const ptx::module* const> modules, table items) : items_(items) {
    for (const ptx::module* const module : modules) {
      for (const auto& [name, item] : module->*items) {
        definition<Item>& known = best_[name];
        if (!known || (strength(item) > strength(*known.item) && module->architecture >= known.module->architecture)) {
          known = {&item, module};
        }
      }
    }
  }

  /// Lookup for the host, which may also name a static symbol.
  [[nodiscard]] definition<Item> find(std::string_view name) const {
    const auto found = best_.find(name);
    return found != best_.end() ? found->second : definition<Item>{};
  }

  [[nodiscard]] definition<Item> find(std::string_view name, const ptx::module& from) const {
    const auto own = (from.*items_).find(name);
    if (own != (from.*items_).end() && strength(own->second) == 0) return {&own->second, &from};
    const definition<Item> found = find(name);
    return found && strength(*found.item) != 0 ? found : definition<Item>{};
  }

 private:
  static int strength(const Item& item) noexcept {
    if (item.link == ptx::linkage::visible) return 2;
    return item.link == ptx::linkage::weak ? 1 : 0;
  }

  table items_;
  std::unordered_map<std::string_view, definition<Item>> best_;
};

}  // namespace curail::tools::emulate
