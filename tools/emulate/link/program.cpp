#include "emulate/link/program.hpp"

#include <atomic>
#include <bit>
#include <cstring>

namespace curail::tools::emulate {

definition<ptx::function> program::function_named(std::string_view name, const ptx::module& from) const {
  const auto alias = from.aliases.find(name);
  return functions.find(alias != from.aliases.end() ? alias->second : name, from);
}

u64 program::address_of(definition<ptx::function> function) {
  static constinit std::atomic<u64> last = window::functions;  // No two programs share an address.
  const auto [entry, is_new] = addresses_.try_emplace(function.item);
  if (is_new) addressed_.emplace_back(entry->second = last += 16, function);
  return entry->second;
}

region program::reserve(definition<ptx::variable> variable, int device) {
  const std::pair key(variable.item, variable.item->is_managed ? 0 : device);
  auto found = placed_.find(key);
  if (found == placed_.end()) {
    found = placed_.emplace(key, placed_variable{variable, source_(*variable.item, device)}).first;
    uninitialized_.push_back(&found->second);
  }
  return found->second.memory.where;
}

/// A name that has no PTX gets an address at which any use fails.
u64 program::value_of(const ptx::initial_value& given, const placed_variable& within, int device) {
  const ptx::term& value = given.value;
  if (value.kind != ptx::term::form::name) return value.bits_as(within.declared.item->element);
  u64 address = window::functions;
  if (const auto variable = variables.find(value.name, *within.declared.module))
    address = reserve(variable, device).first;
  if (const auto function = function_named(value.name, *within.declared.module)) address = address_of(function);
  return given.mask != 0 ? ((address + value.bits) & given.mask) >> std::countr_zero(given.mask) : 0;
}

/// Uses a work list, since initializers name other variables in chains of any length.
void program::initialize_new(int device) {
  while (!uninitialized_.empty()) {
    const placed_variable& next = *uninitialized_.back();
    uninitialized_.pop_back();
    std::byte* to = next.memory.where.storage;
    std::memset(to, 0, next.memory.where.bytes);
    const unsigned bytes = ptx::bytes_of(next.declared.item->element);
    for (const ptx::initial_value& each : next.declared.item->initializer) {
      const u64 value[2] = {value_of(each, next, device), 0};
      std::memcpy(std::exchange(to, to + bytes), value, bytes);
    }
  }
}

region program::place_of(definition<ptx::variable> variable, int device) {
  const region where = reserve(variable, device);
  initialize_new(device);
  return where;
}

void program::reset(int device) {
  for (const auto& [key, variable] : placed_) {
    if (key.second == device) uninitialized_.push_back(&variable);
  }
  initialize_new(device);
}

}  // namespace curail::tools::emulate
