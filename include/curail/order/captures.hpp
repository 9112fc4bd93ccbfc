// The ordering rule during stream capture: uses belong to graph nodes, and a conflict becomes an edge.
#pragma once

#include <curail/order/exposure.hpp>
#include <curail/runtime/timeline_table.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

struct capture_record {
  unsigned long long id = 0;
  pthread_t thread = pthread_self();
  small_vector<allocation_record*> touched;
  capture_record* next = nullptr;

  /// A foreign capture can end, and its stream be destroyed, without notice. This stream of curail's joins the capture,
  /// so that its capture status can be polled instead.
  cudaStream_t sentinel = nullptr;
  context_life context;
};

/// A capturing stream's graph and current dependency nodes. The id is 0 if it is not capturing.
struct capture_point {
  [[gnu::cold, gnu::noinline]] capture_point(cudaStream_t stream, source_location where) {
    expect(get_capture_point(stream, &graph, &nodes, &count, &id), "looking up a capture", where);
  }

  [[nodiscard]] bool has(cudaGraphNode_t node) const noexcept {
    for (std::size_t index = 0; index < count; ++index) {
      if (nodes[index] == node) return true;
    }
    return false;
  }

  unsigned long long id = 0;
  cudaGraph_t graph = nullptr;
  const cudaGraphNode_t* nodes = nullptr;  ///< Valid until the next call on the stream.
  std::size_t count = 0;
};

inline capture_record& begin_capture_record(unsigned long long id) {
  const state_lock held;
  auto* const made = new capture_record;
  made->id = id;
  made->next = allocations().captures;
  return *(allocations().captures = made);
}

/// Forgets the capture, and moves what it touched to `accesses` unless that is null.
[[gnu::cold, gnu::noinline]] inline void end_capture_record(capture_record& capture, small_vector<access>* accesses) {
  const state_lock held;
  for (allocation_record* const record : capture.touched) {
    record->captured.erase_if([&](const captured_use& each) {
      if (each.capture == &capture && accesses != nullptr) accesses->push_back(each.made);
      return each.capture == &capture;
    });
  }
  capture_record** link = &allocations().captures;
  while (*link != &capture) link = &(*link)->next;
  *link = capture.next;
  delete &capture;
}

/// Drops this thread's records of foreign captures that have ended.
[[gnu::cold, gnu::noinline]] inline void forget_ended_captures() {
  small_vector<capture_record*> foreign;
  {
    const state_lock held;
    for (capture_record* each = allocations().captures; each != nullptr; each = each->next) {
      if (each->sentinel != nullptr && each->thread == pthread_self()) foreign.push_back(each);
    }
  }
  for (capture_record* const each : foreign) {
    const bool was_reset = each->context.has_ended();
    if (!was_reset && !runs_work_at_once(each->sentinel)) continue;
    if (!was_reset) expect_in_destructor(cudaStreamDestroy(each->sentinel), "destroying a stream");
    end_capture_record(*each, nullptr);
  }
}

/// The record of the capture that a stream of the current device is in.
[[gnu::cold, gnu::noinline]] inline capture_record& capture_of(cudaStream_t stream, unsigned long long id,
                                                               source_location where) {
  {
    const state_lock held;
    for (capture_record* each = allocations().captures; each != nullptr; each = each->next) {
      if (each->id == id) return *each;
    }
  }
  forget_ended_captures();
  cudaStream_t sentinel = nullptr;
  cudaEvent_t link = nullptr;
  cudaError_t status = cudaStreamCreateWithFlags(&sentinel, cudaStreamNonBlocking);
  if (status == cudaSuccess) status = cudaEventCreateWithFlags(&link, cudaEventDisableTiming);
  if (status == cudaSuccess) status = cudaEventRecord(link, stream);
  if (status == cudaSuccess) status = cudaStreamWaitEvent(sentinel, link, 0);
  if (link != nullptr) expect_in_destructor(cudaEventDestroy(link), "destroying an event");
  if (status != cudaSuccess && sentinel != nullptr) static_cast<void>(cudaStreamDestroy(sentinel));
  expect(status, "joining a capture", where);
  mark_as_internal(sentinel);
  const context_life context = context_life::current();
  const state_lock held;
  capture_record& made = begin_capture_record(id);
  made.sentinel = sentinel;
  made.context = context;
  return made;
}

inline bool conflicts(const captured_use& earlier, const access& later) noexcept {
  return conflicts(earlier.made.mode, later.mode) && earlier.made.bytes.may_overlap(later.bytes) &&
         !is_stale(earlier.made.tag);
}

/// Throws usage_error if work that runs at once conflicts with what this thread has captured and not yet replayed.
[[gnu::cold, gnu::noinline]] inline void refuse_captured_memory(const access_list& accesses, const char* action,
                                                                source_location where) {
  forget_ended_captures();
  const state_lock held;
  for (const access& later : accesses) {
    if (later.mode == access_mode::release || later.record == &allocations().unseen) continue;
    for (const captured_use& earlier : later.record->captured) {
      if (earlier.capture->thread != pthread_self() || !conflicts(earlier, later)) continue;
      refuse(text("%s would run at once on memory that this thread's capture uses, ahead of the captured work; give it "
                  "the capture's stream, or do it before or after the capture",
                  action),
             where);
    }
  }
}

/// A unique key for a capturing stream. Owned streams use their ID, since a destroyed one's handle may be reused.
inline std::uint64_t branch_of(cudaStream_t stream) noexcept {
  const state_lock held;
  const timeline* const owned = find_owned_timeline(stream);
  return owned != nullptr ? owned->id : reinterpret_cast<std::uintptr_t>(stream);
}

/// Lists, for each other branch, the last node that conflicts with the accesses.
[[gnu::cold, gnu::noinline]] inline void find_predecessors(const capture_record& capture, std::uint64_t branch,
                                                           const access_list& accesses,
                                                           small_vector<captured_use>& found) {
  const state_lock held;
  for (const access& later : accesses) {
    for (const captured_use& earlier : later.record->captured) {
      if (earlier.capture != &capture || earlier.branch == branch || !conflicts(earlier, later)) continue;
      bool is_known = false;
      found.erase_if([&](const captured_use& other) {
        is_known |= other.node == earlier.node || (other.branch == earlier.branch && other.at > earlier.at);
        return other.node != earlier.node && other.branch == earlier.branch && other.at < earlier.at;
      });
      if (!is_known) found.push_back(earlier);
    }
  }
}

/// A launch checks for a raw capture only if get() was called since the last launch, so captured work may have been
/// noted as ordinary work. Adds dependencies on the capture's branches that have such conflicting work.
[[gnu::cold, gnu::noinline]] inline void follow_unnoticed_branches(cudaStream_t stream, unsigned long long capture,
                                                                   const access_list& accesses, source_location where) {
  wait_list unmarked;
  {
    const state_lock held;
    for (const access& later : accesses) {
      unmarked.add_conflicts(later, [&](point earlier) {
        const timeline& line = *earlier.on;
        return line.what != timeline::kind::owned || line.handle == stream || earlier.at <= line.last_mark;
      });
    }
  }
  for (const wait_list::entry& each : unmarked) {
    const stream_keepalive other(*each.awaited.on);
    if (other.get() == nullptr) continue;
    const capture_point end(other.get(), where);
    for (std::size_t index = 0; end.id == capture && index < end.count; ++index) {
      if (capture_point(stream, where).has(end.nodes[index])) continue;
      expect(extend_capture_point(stream, end.nodes[index]), "ordering captured work", where);
    }
  }
}

/// Makes the next node of a capturing stream follow those that it conflicts with.
[[gnu::cold, gnu::noinline]] inline void add_edges(cudaStream_t stream, const access_list& accesses,
                                                   source_location where) {
  const unsigned long long id = capture_point(stream, where).id;
  if (id == 0 || accesses.empty()) return;  // An invalidated capture has no ID; queueing the work will report it.
  const capture_record& capture = capture_of(stream, id, where);
  if (capture.sentinel != nullptr) follow_unnoticed_branches(stream, id, accesses, where);
  small_vector<captured_use> earlier;
  find_predecessors(capture, branch_of(stream), accesses, earlier);
  for (const captured_use& each : earlier) {
    if (capture_point(stream, where).has(each.node)) continue;
    expect(extend_capture_point(stream, each.node), "ordering captured work", where);
  }
}

/// Records the accesses against the nodes that a capturing stream has just added.
[[gnu::cold, gnu::noinline]] inline void note_captured(cudaStream_t stream, const access_list& accesses,
                                                       source_location where) {
  const capture_point end(stream, where);
  if (end.id == 0 || accesses.empty()) return;
  small_vector<cudaGraphNode_t> nodes;
  for (std::size_t index = 0; index < end.count; ++index) nodes.push_back(end.nodes[index]);
  capture_record& capture = capture_of(stream, end.id, where);
  const std::uint64_t branch = branch_of(stream);
  const state_lock held;
  const tick now = next_tick();
  for (const access& made : accesses) {
    allocation_record& record = *made.record;
    if (capture.sentinel != nullptr && &record != &allocations().unseen) expose(record);  // Raw calls may replay it.
    bool is_touched = false;
    record.captured.erase_if([&](const captured_use& older) {
      is_touched |= older.capture == &capture;
      return older.capture == &capture && made.bytes.covers(older.made.bytes) && !is_stale(older.made.tag) &&
             replaces(made.mode, older.made.mode, older.branch == branch);
    });
    if (!is_touched) capture.touched.push_back(&record);
    for (cudaGraphNode_t node : nodes) record.captured.push_back({made, &capture, branch, node, now});
    stop_host_access(record, made.mode);
  }
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
