// The threads that meet a fault in checked mode race for its tables on purpose, so those are not watched.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <curail/sim/model/memory.hpp>
#include <vector>

namespace curail::emulator {

/// The model must be locked for all of it.
class fault_tables {
 public:
  /// Takes any variable, and keeps those of checked/fault_report.hpp, which point to the tables.
  static void note(const std::shared_ptr<sim::detail::allocation>& variable) {
    if (variable->name != "this_files_channel" || variable->bytes != sizeof(channel)) return;
    std::erase_if(channels(), [](const auto& each) { return each.expired(); });
    channels().push_back(variable);
  }

  static bool are_in(const sim::detail::allocation& memory) {
    return std::ranges::any_of(channels(), [&](const auto& each) {
      channel pointers{};
      if (const auto variable = each.lock()) std::memcpy(&pointers, variable->storage, sizeof pointers);
      return std::ranges::any_of(pointers,
                                 [&](auto to) { return to - sim::detail::address_of(memory.data) < memory.bytes; });
    });
  }

 private:
  using channel = std::array<std::uintptr_t, 2>;

  static std::vector<std::weak_ptr<sim::detail::allocation>>& channels() {
    static auto& all = *new std::vector<std::weak_ptr<sim::detail::allocation>>;
    return all;
  }
};

}  // namespace curail::emulator
