// Finds the timeline of a stream, and reuses those of streams that are gone.
#pragma once

#include <curail/runtime/marks.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

inline timeline*& bucket_of(cudaStream_t handle) noexcept {
  return timelines().by_handle[reinterpret_cast<std::uintptr_t>(handle) % timeline_table::buckets];
}
inline timeline*& bucket_of(unsigned long long id) noexcept { return timelines().by_id[id % timeline_table::buckets]; }

/// Removes the timeline from its hash bucket and closes it. Needs the state_lock.
inline void unlist(timeline& line) noexcept {
  if (line.what == timeline::kind::closed) return;
  timeline** link = line.what == timeline::kind::raw ? &bucket_of(line.id) : &bucket_of(line.handle);
  while (*link != &line) link = &(*link)->next_in_bucket;
  *link = line.next_in_bucket;
  line.what = timeline::kind::closed;
}

/// Destroys the events of a closed timeline that has finished, and that the caller alone has borrowed.
[[gnu::cold]] inline void destroy_events(timeline& line) noexcept {
  const auto next_event = [&line] {
    const state_lock held;
    return take_event(line);
  };
  forget_if_reset(line);
  while (cudaEvent_t event = next_event()) static_cast<void>(may_go_on_marking(cudaEventDestroy(event)));
}

/// Borrows an idle timeline for reuse, or returns null. A raw stream's destruction cannot be seen, so a large table
/// also evicts idle raw ones. Probing a few in round-robin order bounds both the time and the table's size.
[[gnu::cold]] inline timeline* reusable_timeline(source_location where) {
  constexpr std::size_t many = 256;
  timeline_table& table = timelines();
  for (int looks = 0; looks < 8; ++looks) {
    point last;
    bool is_among_many = false;
    {
      const state_lock held;
      if (table.all.empty()) break;
      timeline& line = *table.all[table.next_to_reuse++ % table.all.size()];
      is_among_many = table.all.size() >= many;
      if (line.what != timeline::kind::closed && (line.what != timeline::kind::raw || !is_among_many)) continue;
      last = {&line, line.last_use > line.last_mark ? line.last_use : line.last_mark};
    }
    if (is_among_many) {
      const relaxed_capture_mode relaxed;
      const borrowed_mark end(last);
      const cudaError_t status = end.event != nullptr ? cudaEventQuery(end.event) : cudaErrorNotReady;
      if (status != cudaErrorNotReady) expect(status, "polling a stream", where), note_finished(end.covered);
    }
    const state_lock held;
    timeline& line = *last.on;
    const bool is_idle = line.borrowers == 0 && line.has_finished(line.last_use) && line.has_finished(line.last_mark);
    if (!is_idle || line.what < timeline::kind::raw) continue;
    unlist(line);
    line.finished = next_tick();
    ++line.borrowers;
    return &line;
  }
  return nullptr;
}

/// Sets up a timeline for a stream of the current device, and lists it. It needs the lock.
[[gnu::cold]] inline timeline& start_timeline(timeline* reused, timeline::kind what, cudaStream_t handle, int device,
                                              unsigned long long id = 0) {
  if (reused == nullptr) timelines().all.push_back(new timeline);
  timeline& line = reused != nullptr ? *reused : *timelines().all.back();
  line.what = what;
  line.is_blocking = line.is_exposed = line.may_be_capturing = false;
  line.device = device;
  line.progress = &timelines().devices[device];
  line.finished = what == timeline::kind::legacy ? 0 : next_tick();
  line.clock.clear();
  line.handle = handle;
  line.id = id;
  line.borrowers = 0;
  if (what != timeline::kind::legacy) {
    timeline*& bucket = what == timeline::kind::raw ? bucket_of(id) : bucket_of(handle);
    line.next_in_bucket = bucket;
    bucket = &line;
  }
  return line;
}

/// The timeline of the device's legacy default stream. Needs the state_lock.
inline timeline& default_timeline(int device) {
  timeline*& line = timelines().devices[device].default_stream;
  if (line == nullptr) {
    line = &start_timeline(nullptr, timeline::kind::legacy, cudaStreamLegacy, device);
    line->is_blocking = true;
  }
  return *line;
}

/// For a stream of the current device that curail owns from now on.
[[gnu::noinline]] inline timeline& open_timeline(cudaStream_t handle, bool is_blocking, source_location where) {
  const int device = current_device(where);
  timeline* const reused = reusable_timeline(where);
  if (reused != nullptr) destroy_events(*reused);
  const context_life context = context_life::current();
  const state_lock held;
  timeline& line = start_timeline(reused, timeline::kind::owned, handle, device, next_tick());
  line.is_blocking = is_blocking;
  line.context = context;
  return line;
}

/// Before an owned stream is destroyed or given away. Its events last until its work is known to have finished.
[[gnu::noinline]] inline void close_timeline(timeline& line) noexcept {
  bool needs_mark = false;
  {
    const state_lock held;
    needs_mark = line.is_exposed || line.has_unmarked_use();
  }
  if (needs_mark) mark_end(line);
  for (bool is_in_use = true; is_in_use;) {
    const state_lock held;
    unlist(line);
    is_in_use = line.recorders != 0;
  }
}

/// The timeline of the owned stream with this handle, or null. Needs the state_lock.
inline timeline* find_owned_timeline(cudaStream_t handle) noexcept {
  timeline* line = bucket_of(handle);
  while (line != nullptr && line->handle != handle) line = line->next_in_bucket;
  return line;
}

/// Borrows the timeline of the raw stream with this ID, or returns null. Needs the state_lock.
inline timeline* borrow_known_timeline(unsigned long long id) noexcept {
  timeline* line = bucket_of(id);
  while (line != nullptr && line->id != id) line = line->next_in_bucket;
  if (line != nullptr) ++line->borrowers;
  return line;
}

[[gnu::cold, gnu::noinline]] inline timeline& borrow_new_timeline(cudaStream_t handle, unsigned long long id,
                                                                  source_location where) {
  const int device = current_device(where);
  timeline* const reused = reusable_timeline(where);
  if (reused != nullptr) destroy_events(*reused);
  const state_lock held;
  if (timeline* const known = borrow_known_timeline(id)) {  // Another thread was quicker.
    if (reused != nullptr) --reused->borrowers;
    return *known;
  }
  timeline& line = start_timeline(reused, timeline::kind::raw, handle, device, id);
  ++line.borrowers;
  return line;
}

/// Looks up a non-capturing raw stream by ID, since a new stream may reuse the handle of one with pending work.
inline timeline& borrow_raw_timeline(cudaStream_t handle, source_location where) {
  static atomic<void*> found;
  unsigned long long id = 0;
  expect(call_quickly("cuStreamGetId", found, cudaStreamGetId, handle, &id), "looking up a stream", where);
  if (const state_lock held; timeline* const known = borrow_known_timeline(id)) return *known;
  return borrow_new_timeline(handle, id, where);
}

/// The timeline of a stream of the current device, for the length of a call.
class borrowed_timeline {
 public:
  borrowed_timeline() noexcept = default;

  /// Stays empty if the stream is capturing. `owned` is the timeline of a curail stream, or null.
  [[gnu::noinline]] void borrow(cudaStream_t handle, timeline* owned, source_location where) {
    bool may_be_capturing = true;
    if (handle == cudaStreamLegacy) {
      const int device = current_device(where);
      const state_lock held;
      line_ = &default_timeline(device);
      ++line_->borrowers;
      return;
    }
    {
      const state_lock held;
      if (owned == nullptr) owned = find_owned_timeline(handle);
      if (owned != nullptr) may_be_capturing = owned->may_be_capturing || owned->is_exposed;
    }
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    static atomic<void*> found;
    if (may_be_capturing) {
      expect(call_quickly("cuStreamIsCapturing", found, cudaStreamIsCapturing, handle, &status), "looking up a stream",
             where);
    }
    const bool is_capturing = status != cudaStreamCaptureStatusNone;
    if (owned == nullptr) {
      if (!is_capturing) line_ = &borrow_raw_timeline(handle, where);
      return;
    }
    const state_lock held;
    owned->may_be_capturing = is_capturing;
    if (!is_capturing) ++(line_ = owned)->borrowers;
  }

  ~borrowed_timeline() {
    if (line_ != nullptr) give_back();
  }
  borrowed_timeline(const borrowed_timeline&) = delete;
  borrowed_timeline& operator=(const borrowed_timeline&) = delete;

  [[gnu::noinline]] void give_back() noexcept {
    const state_lock held;
    --line_->borrowers;
    line_ = nullptr;
  }

  [[nodiscard]] timeline* get() const noexcept { return line_; }

  /// The end of the stream's queued work. Its timeline is null if the stream is capturing.
  [[nodiscard]] point end() const noexcept {
    const state_lock held;
    return {line_, next_tick()};
  }

 private:
  timeline* line_ = nullptr;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
