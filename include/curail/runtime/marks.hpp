// Marks: the events through which others wait for a point of a stream. An event costs a sixteenth of a launch, so most
// are recorded late, when a wait is first needed.
#pragma once

#include <curail/runtime/current_device.hpp>
#include <curail/runtime/timeline.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// Pending marks per stream. Past this the oldest event is reused, and waits for its work use the next mark.
inline constexpr std::size_t most_marks = 512;

/// Forgets the events of a context that has been reset, and the stream too unless it is the default one.
[[gnu::cold, gnu::noinline]] inline void forget_if_reset(timeline& line) noexcept {
  const context_life context = [&] {
    const state_lock held;
    return line.context;
  }();
  if (!context.has_ended()) return;
  const state_lock held;
  line.context = {};
  line.marks.clear();
  line.spare_events.clear();
  line.first_mark = 0;
  if (line.what == timeline::kind::legacy) {
    raise_to(line.finished, line.last_mark);
  } else {
    line.finished = ~tick{0};
  }
}

/// A reusable event, or null. Needs the state_lock, and the caller must have borrowed the timeline.
inline cudaEvent_t take_event(timeline& line) noexcept {
  if (!line.spare_events.empty()) return line.spare_events.pop_back();
  const std::size_t count = line.marks.size() - line.first_mark;
  if (count == 0 || line.borrowers > 1) return nullptr;
  const mark oldest = line.marks[line.first_mark];
  if (count < most_marks && !line.has_finished(oldest.at)) return nullptr;
  if (++line.first_mark >= count) {
    std::memmove(line.marks.begin(), &line.marks[line.first_mark], (count - 1) * sizeof(mark));
    line.marks.truncate(count - 1);
    line.first_mark = 0;
  }
  return oldest.event;
}

/// Whether an event call succeeded. Never throws: without a mark, a later wait synchronises the device. Reports
/// failures, except capture errors and sticky ones, which the next wait throws.
[[gnu::noinline]] inline bool may_go_on_marking(cudaError_t status) noexcept {
  const bool is_about_capture =
      status >= cudaErrorStreamCaptureUnsupported && status <= cudaErrorStreamCaptureWrongThread;
  if (!is_about_capture && !error::is_sticky(status)) expect_in_destructor(status, "ordering work");
  return succeeded(status);
}

/// Records `event`, creating it if null. The stream's device must be current.
[[gnu::noinline]] inline bool record_event(timeline& line, cudaStream_t stream, cudaEvent_t& event) noexcept {
  if (event == nullptr) {
    if (!may_go_on_marking(cudaEventCreateWithFlags(&event, cudaEventDisableTiming))) return event = nullptr, false;
    mark_as_internal(event);
    const context_life context = context_life::current();
    const state_lock held;
    line.context = context;
  }
  static atomic<void*> found;
  return may_go_on_marking(call_quickly("cuEventRecord", found, cudaEventRecord, event, stream));
}

/// Stores the event as a mark, or as a spare if its record failed or a later mark exists. Needs the state_lock.
[[gnu::noinline]] inline void keep_event(timeline& line, mark made, bool is_recorded) {
  if (is_recorded && made.at > line.last_mark) {
    line.marks.push_back(made);
    line.last_mark = made.at;
  } else if (made.event != nullptr) {
    line.spare_events.push_back(made.event);
  }
}

inline bool runs_work_at_once(cudaStream_t stream) noexcept {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  return may_go_on_marking(cudaStreamIsCapturing(stream, &status)) && status == cudaStreamCaptureStatusNone;
}

/// Keeps a stream alive while another stream's call uses its handle. get() is null if the handle may be dead.
class stream_keepalive {
 public:
  explicit stream_keepalive(timeline& line) noexcept : line_(line) {
    const state_lock held;
    if (line.what > timeline::kind::owned || line.has_finished(next_tick())) return;
    ++line.borrowers, ++line.recorders;
    handle_ = line.handle;
  }

  ~stream_keepalive() {
    const state_lock held;
    if (handle_ != nullptr) --line_.borrowers, --line_.recorders;
  }

  stream_keepalive(const stream_keepalive&) = delete;
  stream_keepalive& operator=(const stream_keepalive&) = delete;

  [[nodiscard]] cudaStream_t get() const noexcept { return handle_; }

 private:
  timeline& line_;
  cudaStream_t handle_ = nullptr;
};

/// Records a mark at the end of a stream's work. Skips a stream that is capturing, or whose handle may be dead.
[[gnu::cold, gnu::noinline]] inline void mark_end(timeline& line) noexcept {
  forget_if_reset(line);
  const stream_keepalive stream(line);
  if (stream.get() == nullptr) return;
  const device_scope scope(line.device);
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  if (!may_go_on_marking(cudaStreamIsCapturing(stream.get(), &capture))) return;
  mark made{};
  {
    const state_lock held;
    line.may_be_capturing |= capture != cudaStreamCaptureStatusNone;
    if (capture != cudaStreamCaptureStatusNone) return;
    made = {next_tick(), take_event(line)};
  }
  // Another thread may have begun a raw capture meanwhile.
  const bool is_recorded = record_event(line, stream.get(), made.event) && runs_work_at_once(stream.get());
  const state_lock held;
  keep_event(line, made, is_recorded);
}

/// Marks a stream's unmarked uses now, before work is queued that a late event must not wait for.
[[gnu::noinline]] inline void seal(timeline& line) noexcept {
  {
    const state_lock held;
    if (!line.has_unmarked_use()) return;
  }
  mark_end(line);
}

/// Whether a late event on another stream would also wait for this stream's next work, through the implicit
/// synchronisation of the legacy default stream with blocking streams. Needs the state_lock.
inline bool delays_other_marks(const timeline& line) noexcept {
  if (line.what == timeline::kind::legacy) return line.progress->has_blocking_work;
  const timeline* const legacy = line.progress->default_stream;
  return line.is_blocking && legacy != nullptr && legacy->has_unmarked_use();
}

/// Marks the unmarked uses of the streams that synchronise implicitly with `line`.
[[gnu::cold, gnu::noinline]] inline void seal_implicit_followers(const timeline& line) {
  small_vector<timeline*> followers;
  {
    const state_lock held;
    if (!delays_other_marks(line)) return;
    if (line.what == timeline::kind::legacy) line.progress->has_blocking_work = false;
    for (timeline* const other : timelines().all) {
      if (other != &line && other->is_implicitly_after(line) && other->has_unmarked_use()) followers.push_back(other);
    }
  }
  for (timeline* const other : followers) mark_end(*other);
}

/// Before work that may wait for the host or for another stream: a late event behind it could deadlock.
inline void seal_before_stall(timeline& line) {
  seal(line);
  seal_implicit_followers(line);
}

/// The first mark that covers a point, which is recorded now if there is none.
class borrowed_mark {
 public:
  [[gnu::cold, gnu::noinline]] explicit borrowed_mark(point wanted) noexcept : line_(*wanted.on) {
    forget_if_reset(line_);
    if (find(wanted.at)) return;
    mark_end(line_);
    find(wanted.at);
  }

  ~borrowed_mark() {
    const state_lock held;
    if (event != nullptr) --line_.borrowers;
  }

  borrowed_mark(const borrowed_mark&) = delete;
  borrowed_mark& operator=(const borrowed_mark&) = delete;

  bool is_finished = false;
  cudaEvent_t event = nullptr;  ///< Null if the point has finished, or if no event could be recorded.
  point covered;
  bool covers_later_use = false;

 private:
  [[gnu::cold]] bool find(tick at) noexcept {
    const state_lock held;
    is_finished = line_.has_finished(at);
    std::size_t low = line_.first_mark;
    for (std::size_t high = line_.marks.size(); low < high;) {
      const std::size_t middle = (low + high) / 2;
      line_.marks[middle].at < at ? low = middle + 1 : high = middle;
    }
    if (is_finished || low == line_.marks.size()) {
      covers_later_use = line_.last_use > at;
      return is_finished;
    }
    ++line_.borrowers;
    event = line_.marks[low].event;
    covered = {&line_, line_.marks[low].at};
    return true;
  }

  timeline& line_;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
