// The extra steps of a checked launch: validating the memory in its arguments, and announcing its origin for fault
// reports.
#pragma once

#include <cstddef>
#include <cstdint>
#include <curail/checked/checked_graph.hpp>
#include <curail/launch/diagnosis.hpp>
#include <curail/order/hidden_views.hpp>
#include <curail/runtime/grid_id_lock.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

CURAIL_DETAIL_LOCAL inline void check_memory_argument(const launch_request& launch, std::size_t position,
                                                      const tagged_range& range, std::size_t alignment) {
  text problem("%s", "");
  if (!is_usable(range, native(launch.plan.stream), problem, launch.plan.where)) {
    refuse_launch(launch, text("argument %zu, the view %s", position, problem.c_str()));
  }
  // In a capture, is_usable takes whatever is in no allocation for a graph's memory.
  const source_location where = launch.plan.where;
  if (range.bytes != 0 && !range.was_allocated() && facts_of(range.first).bytes == 0 &&
      is_capturing(native(launch.plan.stream), where) && !is_usable(range, cudaStreamLegacy, problem, where) &&
      !is_allocated_by_capture(range.first, native(launch.plan.stream), where)) {
    refuse_launch(launch, text("argument %zu, the view %s", position, problem.c_str()));
  }
  if (range.bytes != 0 && reinterpret_cast<std::uintptr_t>(range.first) % alignment != 0) {
    refuse_launch(launch, text("argument %zu, the view at %p, is not aligned to the %zu bytes that its elements need",
                               position, const_cast<const void*>(range.first), alignment));
  }
  note_use(range, launch.plan.where);
}

inline void note_pointer_argument(const launch_request& launch, const volatile void* pointer) {
  if (pointer != nullptr) note_use({pointer, checked_graph::unknown_length, {}}, launch.plan.where);
}

/// Asks the driver whether borrowed views in a struct or a lambda's captures still point to live memory.
[[gnu::noinline]] CURAIL_DETAIL_LOCAL inline void check_hidden_views(const launch_request& launch, std::size_t position,
                                                                     const void* argument, std::size_t bytes) {
  for (address_scan found(argument, bytes); found.advance();) {
    if (found.bytes.empty() || found.bytes == area::everything()) continue;
    const tagged_range range = range_of(found.tag, found.bytes);
    if (contradicts(range.tag, facts_of(range.first))) check_memory_argument(launch, position, range, 1);
    if (range.was_allocated()) note_use(range, launch.plan.where);
  }
}

inline void wait_if_asked(const stream_ref& stream, source_location where) {
  const bool is_asked = has_checked_waits(stream) || this_thread.python_arrays != 0;
  if (!is_asked || is_capturing(native(stream), where)) return;
  const relaxed_capture_mode relaxed;  // Another thread may be capturing.
  stream.synchronize(where);
}

/// Brackets a launch with announcement kernels, which tell the device its origin, and keeps other threads' checked
/// launches from coming between.
class [[nodiscard]] announced_launch {
 public:
  CURAIL_DETAIL_LOCAL announced_launch(const launch_request& launch, const stream_ref& stream,
                                       const cudaLaunchConfig_t& config)
      : launch_(launch), stream_(config.stream) {
    if (queue_announcement == nullptr) return;  // This library has no checked kernel of its own.
    const source_location where = launch.plan.where;
    const bool is_replayed = is_capturing(stream_, where);
    origin_id origin = unknown_origin;
    const checked_graph* const graph = is_replayed ? checked_graph::current() : nullptr;
    if (!is_replayed) {
      origin = fault_origins::note_launch(stream, 0, where);
    } else if (graph != nullptr) {
      origin = graph->origin();
    }
    // A graph's branches run concurrently, so each needs its own announcement slot. The first uses the graph's.
    const bool is_branch = is_replayed && (graph == nullptr || !graph->is_first_branch(stream_));
    const auto branch =
        static_cast<unsigned>((reinterpret_cast<std::uintptr_t>(stream_) * 0x9E37'79B9'7F4A'7C15) >> 56);
    place_ =
        is_branch ? (origin + branch) % launch_tables::branches : launch_tables::branches + (origin % most_origins);
    told_ = {0, is_replayed ? announcement::never : announcement::not_yet, origin,
             shape_digest(config.gridDim, config.blockDim), nullptr};
    // A call takes its grid ID before it blocks on a full queue. So only a stalled announcement is parted from its
    // kernel.
    const announcing start = is_replayed ? announcing::start_in_graph : announcing::start;
    queue(start);
    while (in_order_.regain()) queue(start);
  }

  /// After the launch.
  CURAIL_DETAIL_LOCAL void close() const {
    if (told_.end == announcement::not_yet) queue(announcing::end);
  }

 private:
  CURAIL_DETAIL_LOCAL void queue(announcing what) const {
    launch_tables* const tables = fault_watches[current_watch(launch_.plan.where)].load()->tables();
    const cudaError_t status = queue_announcement(stream_, tables, place_, told_, what);
    // The launch itself reports a missing kernel image.
    if (!succeeded(status) && status != cudaErrorNoKernelImageForDevice) fail_launch(launch_, status);
  }

  grid_id_lock in_order_;
  const launch_request& launch_;
  cudaStream_t stream_;
  unsigned place_ = 0;
  announcement told_{};
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
