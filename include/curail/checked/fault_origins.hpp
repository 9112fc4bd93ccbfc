// Who launched a checked kernel, and so which wait is to throw its fault.
#pragma once

#include <curail/checked/checked_file.hpp>
#include <curail/runtime/fault_hooks.hpp>
#include <curail/runtime/stream_ref.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// A stream that checked kernels were launched on, or a graph with the stream of its latest replay.
struct fault_origin {
  origin_id id = 0;
  int device = 0;
  cudaStream_t stream = nullptr;
  handle_watcher stream_owner{};
  const void* thread = nullptr;  ///< The last thread to launch; null once it has exited.
  bool is_graph = false;
  bool is_blocking = false;
  bool follows_others = false;  ///< Has waited for an event that curail does not track.
  point earliest{};             ///< Just before its oldest launch that is not known to have finished.
};

/// Remembers the latest origins. The fault of one that has been forgotten goes to any wait.
class CURAIL_DETAIL_PROCESS_WIDE fault_origins {
 public:
  [[nodiscard]] static origin_id new_id() noexcept {
    const origin_id id = last_id.fetch_add(1) + 1;
    return id > unknown_origin ? id : last_id.fetch_add(2) + 2;
  }

  /// Notes that this thread queues checked kernels on a stream of the current device: itself, or by replaying `graph`.
  static origin_id note_launch(const stream_ref& on, origin_id graph, source_location where) {
    cudaStream_t stream = native(on);
    const handle_watcher owner = owner_of(on);
    const point end = end_of(on, where);
    const int device = current_device(where);
    unsigned flags = 0;
    if (stream != cudaStreamLegacy) expect(cudaStreamGetFlags(stream, &flags), "looking up a stream", where);
    static thread_local const departure on_leaving;
    const lock held(table_mutex);
    fault_origin* origin = graph != 0 ? find(graph) : find(stream, device);
    if (origin == nullptr) origin = &add(graph != 0 ? graph : new_id());
    if (origin->earliest.on != end.on || has_finished(origin->earliest)) origin->earliest = end;
    origin->is_graph = graph != 0;
    origin->device = device;
    origin->stream = stream;
    if (owner.owner() != nullptr || graph != 0) origin->stream_owner = owner;
    origin->thread = &this_thread;
    origin->is_blocking = (flags & cudaStreamNonBlocking) == 0;
    return origin->id;
  }

  static void note_follower(cudaStream_t stream, source_location where) {
    const int device = current_device(where);
    const lock held(table_mutex);
    fault_origin* origin = find(stream, device);
    if (origin == nullptr) origin = &add(new_id());
    origin->device = device;
    origin->stream = stream;
    origin->thread = origin->thread != nullptr ? origin->thread : &this_thread;
    origin->follows_others = true;
  }

  /// Whether the wait is for the fault's own stream.
  [[nodiscard]] static bool is_own(const fault_record& fault, const awaited& work) noexcept {
    const lock held(table_mutex);
    const fault_origin* const origin = find(fault.origin);
    return origin != nullptr && work.what == awaited::one_stream && work.device == origin->device &&
           is_on(*origin, work.stream);
  }

  /// Any fault goes to a wait for the whole device. Other waits cover it too, through the default stream, an event or
  /// the ordering rule, but take it only from the thread that launched the kernel, or from one that has ended.
  [[nodiscard]] static bool is_covered(const fault_record& fault, const awaited& work) noexcept {
    const lock held(table_mutex);
    const fault_origin* const origin = find(fault.origin);
    if (origin == nullptr) return true;
    const bool same_device = work.device == origin->device;
    if (same_device && work.what == awaited::whole_device) return true;
    if (origin->thread != nullptr && origin->thread != &this_thread) return false;
    if (fault.is_guess || work.what != awaited::one_stream || origin->stream_owner.is_destroyed()) return true;
    if (work.named != nullptr ? has_waited_for(*work.named, origin->earliest) : has_finished(origin->earliest))
      return true;
    const fault_origin* const waited = find(work.stream, work.device);
    if (waited != nullptr && waited->follows_others) return true;
    if (work.stream == cudaStreamLegacy) return same_device && origin->is_blocking;
    return same_device && origin->stream == cudaStreamLegacy && (waited == nullptr || waited->is_blocking);
  }

 private:
  struct departure {
    ~departure() {
      const lock held(table_mutex);
      for (fault_origin& origin : table) {
        if (origin.thread == &this_thread) origin.thread = nullptr;
      }
    }
  };

  static bool has_finished(point queued) noexcept {
    const state_lock held;
    return queued.on == nullptr || queued.on->has_finished(queued.at);
  }

  /// Whether this stream itself waited for the point; has_finished may reflect another thread's wait.
  static bool has_waited_for(const timeline& line, point queued) noexcept {
    const state_lock held;
    for (const timeline::followed& each : line.clock) {
      if (each.other.on == queued.on) return each.other.at >= queued.at;
    }
    return queued.on == nullptr;
  }

  static bool is_on(const fault_origin& origin, cudaStream_t stream) noexcept {
    return origin.stream == stream && !origin.stream_owner.is_destroyed() &&
           (stream != cudaStreamPerThread || origin.thread == &this_thread);
  }

  static fault_origin* find(origin_id id) noexcept {
    for (unsigned index = 0; index < used(); ++index) {
      if (table[index].id == id) return &table[index];
    }
    return nullptr;
  }

  static fault_origin* find(cudaStream_t stream, int device) noexcept {
    for (unsigned back = 1; back <= used(); ++back) {
      fault_origin& origin = table[(added - back) % capacity];
      if (!origin.is_graph && origin.device == device && is_on(origin, stream)) return &origin;
    }
    return nullptr;
  }

  static fault_origin& add(origin_id id) noexcept { return table[added++ % capacity] = {id}; }
  static unsigned used() noexcept { return added < capacity ? static_cast<unsigned>(added) : capacity; }

  static constexpr unsigned capacity = most_origins;
  static inline mutex table_mutex;
  static inline fault_origin table[capacity];
  static inline unsigned long long added = 0;
  static inline atomic<origin_id> last_id{unknown_origin};
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
