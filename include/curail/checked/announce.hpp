// What each checked .cu file gives the host: the kernel that announces a launch, and a way to set its channel.
#pragma once

#include <curail/checked/checked_file.hpp>
#include <curail/checked/runaway.hpp>
#include <curail/core/toolkit.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail::inline CURAIL_DETAIL_MODE {

/// The simulator calls it as a plain function, while no kernel runs.
static __global__ void announce_launch(launch_tables* tables, unsigned place, announcement told, announcing what) {
  announcement& own = tables->announcements[place];
  if (what == announcing::end) {
    own.end = grid_id();
    CURAIL_DETAIL_ON_DEVICE_ELSE(__threadfence(), void());
    fault_record* const record = *static_cast<fault_record* volatile*>(&own.claimed);
    if (record == nullptr || record->grid_id < grid_id() || record->origin != told.origin) return;
    CURAIL_DETAIL_ON_DEVICE_ELSE(atomicCAS(&record->origin, told.origin, unknown_origin),
                                 record->origin = unknown_origin);
    return;
  }
  told.grid_id = grid_id() + 1;
  own = told;
  unsigned& last = tables->last_announcement;
  if (last < place) CURAIL_DETAIL_ON_DEVICE_ELSE(atomicMax(&last, place), last = place);
  if (what == announcing::start_in_graph) ++tables->replays[told.grid_id % launch_tables::blocks];
}

static const checked_file this_file([] {
  queue_announcement = [](cudaStream_t stream, launch_tables* tables, unsigned place, announcement told,
                          announcing what) {
    return launch_unseen(stream, announce_launch, tables, place, told, what);
  };
  return [](void* /*module*/, const fault_channel& channel, cudaStream_t stream) {
    return cudaMemcpyToSymbolAsync(this_files_channel, &channel, sizeof channel, 0, cudaMemcpyHostToDevice, stream);
  };
}());

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail::inline CURAIL_DETAIL_MODE
