// What a copy or a fill touches, and the views that it stores in memory, which kernels may then follow.
#pragma once

#include <curail/copy/region.hpp>
#include <curail/order/blocking_call.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// Whether the source's elements are, or contain, views or pointers. Scans ordinary host memory, unless a write to it
/// is pending.
[[gnu::cold, gnu::noinline]] inline bool stores_addresses(const region& from, source_location where) {
  const area bytes = from.touched();
  allocation_record& record = record_of(from.kind.tag, bytes.first);
  if (record.site != nullptr || !from.kind.is_host_range) return holds_addresses(record);
  bool is_settled = true;
  {
    const state_lock held;
    is_settled = !wait_list().add_conflicts({&record, {}, bytes, access_mode::read},
                                            [](point written) { return written.on->has_finished(written.at); });
  }
  const cudaMemoryType type = attributes_of(from.data, where).type;
  if (!is_settled || type == cudaMemoryTypeDevice || type == cudaMemoryTypeManaged) return holds_addresses(record);
  const region rows = from.is_dense() ? from.reshaped({from.count(), 1, 1}) : from;
  bool has_any = false;
  for (std::size_t row = 0; row < rows.rows() && (row == 0 || has_any); ++row) {
    has_any |= expose_stored_views(rows.row(row), rows.element_bytes, rows.row_bytes());
  }
  return has_any;
}

inline void note_stored_addresses(const operand_kind& to, const area& bytes) noexcept {
  allocation_record& record = record_of(to.tag, bytes.first);
  if (record.site != nullptr || !to.is_host_range) record.holds_addresses.store(true);
}

/// Its constructors throw usage_error if the memory has been freed.
struct copy_accesses : access_list {
  /// For a copy. `from` is used to scan for stored views: its order is free, and only a host source must be complete.
  [[gnu::noinline]] copy_accesses(const operand_kind& to, const area& written, const region& from, const area& read,
                                  source_location where) {
    add(to.tag, written, true, to.is_host_range, where);
    add(from.kind.tag, read, false, from.kind.is_host_range, where);
    if (to.may_hold_addresses && stores_addresses(from, where)) note_stored_addresses(to, written);
  }

  copy_accesses(const region& to, const region& from, source_location where)
      : copy_accesses(to.kind, to.touched(), from, from.touched(), where) {}

  /// For a fill.
  [[gnu::noinline]] copy_accesses(const operand_kind& to, const area& written, const void* value,
                                  std::size_t value_bytes, source_location where) {
    add(to.tag, written, true, to.is_host_range, where);
    if (to.may_hold_addresses && expose_stored_views(value, value_bytes, value_bytes))
      note_stored_addresses(to, written);
  }
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
