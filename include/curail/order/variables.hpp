// __device__ and __constant__ variables. No argument says which of them a kernel uses, so they share one record: each
// kernel counts as reading all of it, and each copy or fill as writing its own part.
#pragma once

#include <curail/order/exposure.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// The tag for a view of a variable. Launches pay nothing for variables until the first call.
[[gnu::noinline]] inline view_tag variables_tag(source_location where) {
  allocation_table& table = allocations();
  const state_lock held;
  if (table.variables.load() == nullptr) {
    allocation_record& record = table.take(table.site_at(where, 1), where);
    expose(record);
    for (timeline* const line : timelines().all) {
      if (line->what <= timeline::kind::owned && !line->may_be_capturing) {
        line->last_use = next_tick();
        line->progress->has_blocking_work |= line->is_blocking;
      }
      record.uses.add({area::everything(), {line, line->last_use}, access_mode::read});
    }
    table.variables.store(&record);
  }
  return {view_tag::origin::recast, table.variables.load()->slot, table.variables.load()->generation.load()};
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
