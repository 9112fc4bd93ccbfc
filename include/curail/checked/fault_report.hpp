// What a checked kernel does about a bad access: it tells the host, counts, and carries on. A thread that left at once
// would strand those that wait for it at a barrier, a flag or a lock.
//
// Every checked kernel pays for the registers of these functions, so no loop is unrolled and nothing calls out.
#pragma once

#include <cstddef>
#include <curail/checked/announce.hpp>
#include <curail/checked/runaway.hpp>
#include <curail/core/shape.hpp>
#include <curail/core/view_tag.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail::inline CURAIL_DETAIL_MODE {

/// This many bad accesses by one warp suggest a loop that waits for some value. Its bad reads then give 1, -1, 2, -2
/// and so on, so that the loop can exit and release its locks.
inline constexpr unsigned guessing_count = 1 << 20;
/// At this count the thread exits, and so does each other thread of its launch at its next bad access.
inline constexpr unsigned ending_count = 1 << 22;

template <class T>
__device__ inline T fresh(const T& value) noexcept {
  return *static_cast<const volatile T*>(&value);
}

/// Differs for each launch, and for each replay of one.
__device__ inline unsigned this_launch(const launch_tables& tables) noexcept {
  return static_cast<unsigned>(grid_id()) + (tables.replays[grid_id() % launch_tables::blocks] * 0x9E37'7900U);
}

__device__ inline unsigned this_block(unsigned launch) noexcept {
  return (launch * 0x9E37'79B1U) + (((blockIdx.z * gridDim.y) + blockIdx.y) * gridDim.x) + blockIdx.x;
}

__device__ inline unsigned least_count(const launch_tables& tables, unsigned launch) noexcept {
  const unsigned long long entry = fresh(tables.counts.least_counts[launch % launch_tables::launches]);
  return entry >> 32 == launch ? static_cast<unsigned>(entry) : 0;
}

/// This launch's announcement, or null. Checked launches are serialised, so only the latest one before this grid ID can
/// match.
__device__ inline announcement* find_announcement(launch_tables& tables) noexcept {
  announcement* latest = nullptr;
  unsigned long long nearest = ~0ULL;
  CURAIL_DETAIL_ROLLED
  for (announcement* told = tables.announcements + fresh(tables.last_announcement) + 1;
       told-- != tables.announcements;) {
    const unsigned long long first = fresh(told->grid_id);
    if (first == 0 || first > grid_id() || grid_id() - first >= nearest) continue;
    nearest = grid_id() - first;
    latest = told;
  }
  if (latest == nullptr || fresh(latest->shape) != shape_digest(gridDim, blockDim)) return nullptr;
  const unsigned long long end = fresh(latest->end);
  const bool is_in_time = end == announcement::never ? nearest < 16 : grid_id() < end;
  return is_in_time ? latest : nullptr;
}

/// Claims the record of this launch's origin, or returns null if an earlier fault of that origin has it.
__device__ inline fault_record* claim_record(const fault_channel& channel) noexcept {
  announcement* const told = find_announcement(*channel.tables);
  const origin_id origin = told != nullptr ? fresh(told->origin) : unknown_origin;
  CURAIL_DETAIL_ROLLED
  for (unsigned step = 0; step < fault_records::capacity; ++step) {
    fault_record* const record = &channel.records->records[(origin + step) % fault_records::capacity];
    const origin_id holder = atomicCAS(&record->origin, 0U, origin);
    if (holder == origin) return nullptr;
    if (holder != 0) continue;
    const bool is_later = told != nullptr && fresh(told->grid_id) != grid_id();
    record->is_guess = told == nullptr || (is_later && fresh(told->end) == announcement::never);
    record->grid_id = grid_id();
    __threadfence_system();
    if (is_later) told->claimed = record;
    return record;
  }
  channel.records->overflowed = 1;
  return nullptr;
}

/// Truncates at the front, to keep a path's file name.
template <std::size_t Capacity>
__device__ inline void copy_text(char (&to)[Capacity], const char* from) noexcept {
  const char* end = from;
  CURAIL_DETAIL_ROLLED
  while (*end != '\0') ++end;
  if (static_cast<std::size_t>(end - from) >= Capacity) from = end - (Capacity - 1);
  CURAIL_DETAIL_ROLLED
  for (char* next = to; (*next = *from) != '\0'; ++next) ++from;
}

/// Counts a bad access, and ends a runaway. Returns the record to fill if this is its origin's first fault.
[[gnu::cold]] static __device__ __noinline__ fault_record* report_bad_access() noexcept {
  [[maybe_unused]] const unwatched_scope unwatched;
  launch_tables& tables = *this_files_channel.tables;
  const unsigned launch = this_launch(tables);
  unsigned& posted = tables.counts.posted[launch % launch_tables::launches];
  if (fresh(posted) != launch && atomicExch(&posted, launch) != launch) {
    if (fault_record* const record = claim_record(this_files_channel)) return record;
  }

  warp_tally& tally = tables.counts.tallies[warp_place() % launch_tables::warps];
  const unsigned block = this_block(launch);
  // Neither read is behind a branch, so that they wait for memory together.
  const unsigned counted = (fresh(tally.block) == block ? ~0U : 0U) & fresh(tally.count);
  const unsigned least = least_count(tables, launch);
  const unsigned count = counted < least ? least : counted + 1;
  tally.block = block;
  tally.count = count;
  if (count > least && (count == guessing_count || count == ending_count)) {
    tables.counts.least_counts[launch % launch_tables::launches] =
        (static_cast<unsigned long long>(launch) << 32) | count;
  }
  if (count >= ending_count) end_thread(tables, block);
  return nullptr;
}

[[gnu::cold]] static __device__ __noinline__ void publish(fault_record* record, const char* file,
                                                          const char* function) noexcept {
  [[maybe_unused]] const unwatched_scope unwatched;
  record->access.block = blockIdx;
  record->access.thread = threadIdx;
  copy_text(record->access.function, function);
  copy_text(record->access.file, file);
  __threadfence_system();
  atomicExch(&record->complete, 1U);
  __threadfence_system();
  atomicExch(&this_files_channel.records->any_complete, 1U);
  __threadfence_system();
}

__device__ inline void fault(source_location site, int rank, triple index, triple extent, int axis = -1,
                             int problem = 0) noexcept {
  [[maybe_unused]] const unwatched_scope unwatched;
  if (this_files_channel.records == nullptr) {  // No curail launch or allocation came first, so no wait is listening.
    fail_assertion("curail: an index is out of bounds", site.file_name(), site.line(), site.function_name());
  }
  fault_record* const record = report_bad_access();
  if (record == nullptr) return;
  bad_access& access = record->access;
  access.line = site.line();
  access.rank = rank;
  access.index = index;
  access.extent = extent;
  access.axis = axis;
  access.curail_problem = problem;
  publish(record, site.file_name(), site.function_name());
  if constexpr (CURAIL_DETAIL_TRAPS) __trap();
}

template <class Number>
[[gnu::cold]] static __device__ __noinline__ Number* guessing_cell(type_tag<Number> /*type*/) noexcept {
  [[maybe_unused]] const unwatched_scope unwatched;
  launch_tables& tables = *this_files_channel.tables;
  warp_tally& tally = tables.counts.tallies[warp_place() % launch_tables::warps];
  const unsigned count = (fresh(tally.block) == this_block(this_launch(tables)) ? ~0U : 0U) & fresh(tally.count);
  const int step = count > guessing_count ? static_cast<int>(count - guessing_count) : 0;
  auto* const cell = reinterpret_cast<Number*>(&tally.spare_cell);
  *cell = static_cast<Number>(step % 2 != 0 ? (step + 1) / 2 : -step / 2);
  return cell;
}

[[gnu::cold, maybe_unused]] static __device__ __noinline__ void end_if_launch_has_ended() noexcept {
  if (this_files_channel.tables == nullptr) return;
  launch_tables& tables = *this_files_channel.tables;
  const unsigned launch = this_launch(tables);
  if (least_count(tables, launch) >= ending_count) end_thread(tables, this_block(launch));
}

template <class T>
__device__ inline void follow_ended_launch(type_tag<T> /*type*/) noexcept {
  if (should_poll_abort()) [[unlikely]] {
    end_if_launch_has_ended();
  }
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail::inline CURAIL_DETAIL_MODE
