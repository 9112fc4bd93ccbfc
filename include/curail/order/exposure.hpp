// Addresses that leave curail's sight, and those that come back into it.
#pragma once

#include <curail/order/accesses.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// From now on, work that curail cannot see may touch the allocation, and must follow its uses so far.
[[gnu::cold, gnu::noinline]] inline void expose(allocation_record& named) noexcept {
  const state_lock held;
  const access& memory = named.aliased;
  allocation_record& record = memory.record != nullptr ? record_of(memory.tag, memory.bytes.first) : named;
  if (record.is_exposed.exchange(true)) return;
  allocation_table& table = allocations();
  ++table.exposed_count;
  if (!record.bytes.empty()) {
    table.lowest_exposed.store(smaller(table.lowest_exposed.load(), record.bytes.first));
    if (table.highest_exposed.load() < record.bytes.end) table.highest_exposed.store(record.bytes.end);
  }
  for (const use& earlier : record.uses) {
    if (earlier.mode == access_mode::unordered) continue;
    table.unseen.uses.add({area::everything(), earlier.queued, access_mode::read});
  }
}

/// For a graph that curail did not capture, which may name any memory that exists.
[[gnu::noinline]] inline void expose_everything() noexcept {
  const state_lock held;
  const allocation_table& table = allocations();
  for (std::uint32_t slot = 0; slot < table.slot_count(); ++slot) {
    if (table.at(slot)->is_live) expose(*table.at(slot));
  }
}

/// The tag for a view that is made from a pointer. It is the owner's if curail has one. Otherwise only the driver can
/// tell when the memory has been replaced, and it is asked if `is_numbered`.
[[gnu::noinline]] inline view_tag tag_at(const volatile void* address, std::size_t element_bytes,
                                         bool is_numbered) noexcept {
  {
    const state_lock held;
    if (const allocation_record* const record = allocations().holding(reinterpret_cast<std::uintptr_t>(address))) {
      const bool is_recast = record->site->element_bytes != element_bytes;
      return {is_recast ? view_tag::origin::recast : view_tag::origin::owned, record->slot, record->generation.load()};
    }
  }
  return {view_tag::origin::borrowed, 0, is_numbered ? allocation_number(address) : 0};
}

/// Whether a borrowed view's tag names an allocation, and not this one.
inline bool contradicts(view_tag tag, const allocation_facts& facts) noexcept {
  return !tag.is_owned() && tag.generation() != 0 && tag.generation() != view_tag::pinned_tensor &&
         (facts.bytes == 0 || tag.generation() != facts.number % view_tag::generations);
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
