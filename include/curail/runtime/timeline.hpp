// Per-stream state: how far the stream has finished, and a vector clock of its waits for other streams. Nothing here
// calls CUDA, and everything needs the state_lock.
#pragma once

#include <cstdint>
#include <curail/core/driver.hpp>
#include <curail/core/process_state.hpp>
#include <curail/core/small_vector.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// A process-wide logical clock. Work gets its tick after it has been queued.
using tick = std::uint64_t;

/// value = std::max(value, least), without the compile time of <algorithm>.
template <class Number>
void raise_to(Number& value, Number least) noexcept {
  value = value < least ? least : value;
}

struct timeline;

/// A position in a stream: the work queued on it up to a tick.
struct point {
  timeline* on = nullptr;
  tick at = 0;
};

/// An event that was recorded after the stream's work up to a tick.
struct mark {
  tick at;
  cudaEvent_t event;
};

/// What the host has waited for on a whole device.
struct device_progress {
  tick all_finished = 0;
  tick blocking_finished = 0;  ///< On the default stream and on blocking streams.
  timeline* default_stream = nullptr;
  bool has_blocking_work = false;  ///< A blocking stream may have work that no mark covers.
};

/// One stream's state. Reused and never freed; ticks only grow, so a previous stream's points read as finished.
struct timeline {
  enum class kind : unsigned char { legacy, owned, raw, closed };

  /// One entry of the vector clock: this stream's work after `since` follows `other`.
  struct followed {
    point other;
    tick since;
  };

  [[nodiscard]] bool has_finished(tick at) const noexcept {
    return at <= finished || at <= progress->all_finished || (is_blocking && at <= progress->blocking_finished);
  }

  /// Whether waiting for the stream's latest use would need a new event.
  [[nodiscard]] bool has_unmarked_use() const noexcept { return last_use > last_mark && !has_finished(last_use); }

  /// Whether work queued now is already ordered after `other`, not counting implicit synchronisation.
  [[nodiscard]] bool follows(point other) const noexcept {
    if (other.on == this || other.on->has_finished(other.at)) return true;
    for (const followed& each : clock) {
      if (each.other.on == other.on) return each.other.at >= other.at;
    }
    return false;
  }

  /// Whether the two synchronise implicitly, as the legacy default stream and a blocking stream do.
  [[nodiscard]] bool is_implicitly_after(const timeline& other) const noexcept {
    return is_blocking && other.is_blocking && progress == other.progress &&
           (what == kind::legacy || other.what == kind::legacy);
  }

  kind what = kind::closed;
  bool is_blocking = false;       ///< False where that is unknown.
  bool is_exposed = false;        ///< The program has its handle, and may have given it raw work.
  bool may_be_capturing = false;  ///< Until CUDA has said otherwise.
  int device = 0;
  device_progress* progress = nullptr;
  tick last_use = 0;
  tick last_mark = 0;
  tick finished = 0;
  pthread_t last_user = 0;
  small_vector<followed> clock;

  cudaStream_t handle = nullptr;  ///< May be dead if raw or closed; then it is only an identifier.
  unsigned long long id = 0;      ///< Raw: cudaStreamGetId. Owned: the tick at creation.
  context_life context;
  small_vector<mark> marks;  ///< By tick, from first_mark on.
  std::size_t first_mark = 0;
  small_vector<cudaEvent_t> spare_events;
  int borrowers = 0;  ///< Calls using the timeline or its events outside the lock.
  int recorders = 0;  ///< Borrowers that are using `handle`.
  timeline* next_in_bucket = nullptr;
};

/// More than CUDA lets one process see; sizes the tables that have a row per device.
inline constexpr int most_devices = 128;

struct timeline_table {
  static constexpr std::size_t buckets = 509;

  atomic<tick> now;
  device_progress devices[most_devices];
  small_vector<timeline*> all;
  std::size_t next_to_reuse = 0;
  timeline* by_handle[buckets]{};  ///< Owned streams.
  timeline* by_id[buckets]{};      ///< Raw streams.
};

inline timeline_table& timelines() noexcept { return part_of_state(&process_state::timelines); }

inline tick next_tick() noexcept {
  atomic<tick>& now = timelines().now;
  const tick next = now.load() + 1;
  now.publish(next);
  return next;
}

/// After the host has waited for a point.
[[gnu::noinline]] inline void note_finished(point reached) noexcept {
  const state_lock held;
  const auto raise = [](point to) { raise_to(to.on->finished, to.at); };
  raise(reached);
  for (const timeline::followed& each : reached.on->clock) {
    if (each.since <= reached.at) raise(each.other);
  }
  tick& blocking = reached.on->progress->blocking_finished;
  if (reached.on->what == timeline::kind::legacy && blocking < reached.at) blocking = reached.at;
}

/// After a stream has been made to wait for a point.
[[gnu::cold, gnu::noinline]] inline void note_wait(timeline& waiting, point awaited) {
  const state_lock held;
  const tick since = next_tick();
  const auto follow = [&](point other) {
    if (waiting.follows(other)) return;
    waiting.clock.erase_if([&](const timeline::followed& each) {
      return each.other.on == other.on || each.other.on->has_finished(each.other.at);
    });
    waiting.clock.push_back({other, since});
  };
  if (awaited.on == &waiting) return;
  follow(awaited);
  for (const timeline::followed& each : awaited.on->clock) {
    if (each.since <= awaited.at) follow(each.other);
  }
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
