// Exposed memory, whose raw address the program has, and the tags of views made from raw pointers.
#pragma once

#include <curail/order/accesses.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// Marks the allocation as exposed: opaque work may now touch it, and must follow its uses so far.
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

/// The tag for a view made from a pointer: the owner's, if curail has one. Otherwise, if `is_numbered`, it carries the
/// CUDA buffer ID, the only way to detect that the memory has been replaced.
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

/// Whether a borrowed view's buffer ID differs from that of the allocation now at its address.
inline bool contradicts(view_tag tag, const allocation_facts& facts) noexcept {
  return !tag.is_owned() && tag.generation() != 0 && tag.generation() != view_tag::pinned_tensor &&
         (facts.bytes == 0 || tag.generation() != facts.number % view_tag::generations);
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
