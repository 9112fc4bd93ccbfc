#pragma once

#include <curail/graph/escape_guard.hpp>
#include <curail/graph/executable.hpp>
#include <curail/graph/graph_accesses.hpp>
#include <curail/order/blocking_call.hpp>
#include <curail/runtime/stream.hpp>
#include <type_traits>
#include <utility>

namespace curail::inline CURAIL_DETAIL_ABI {
namespace detail {

using graph_handle = shared_handle<cudaGraph_t>;

/// A capture, ended exactly once. Its mode is thread-local, so other threads carry on as usual.
class recording {
 public:
  recording(const stream_ref& stream, source_location where)
      : stream_(native(stream)),
        graph_(graph_handle::awaiting(where)),
        guard_((seal_before_capture(stream, where), where)) {
    expect(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeThreadLocal), "beginning a capture", where);
    this_thread.capture = graph_.shared_state();
    this_thread.capture_has_raw_work = may_have_raw_work(stream);
    this_thread.capture_may_stall = false;
    this_thread.unrepeatable = nullptr;
  }

  void track(source_location where) { accesses_.begin(stream_, where); }

  ~recording() {
    // Only reached while unwinding, and the exception already gives the cause.
    if (this_thread.capture != nullptr) static_cast<void>(succeeded(end()));
  }

  recording(const recording&) = delete;
  recording& operator=(const recording&) = delete;

  /// Ends the capture. The returned graph's first note is its graph_accesses.
  graph_handle finish(source_location where) {
    const cudaError_t status = end();
    const bool ended = succeeded(status);
    guard_.finish(where);
    if (!ended) {
      fail(status, "capturing a graph",
           status == cudaErrorStreamCaptureInvalidated
               ? "a raw call broke the capture: it waited, allocated, failed, or used the default stream"
               : explain(status),
           where);
    }
    auto* const touched = new graph_accesses;
    graph_.shared_state()->add(touched);
    accesses_.finish(*touched);
    touched->unrepeatable = this_thread.unrepeatable;
    touched->has_raw_work = this_thread.capture_has_raw_work;
    touched->may_stall = this_thread.capture_may_stall || touched->has_raw_work;
    return graph_;
  }

 private:
  cudaError_t end() noexcept {
    this_thread.capture = nullptr;
    cudaGraph_t made = nullptr;
    const cudaError_t status = cudaStreamEndCapture(stream_, &made);
    if (status == cudaSuccess) graph_.own(made);
    return status;
  }

  capture_sync_lock turn_{capture_sync_lock::to_capture};
  cudaStream_t stream_;
  graph_handle graph_;
  escape_guard guard_;
  open_capture accesses_;
};

inline void prepare_replay(const graph_handle& graph, const stream_ref& stream, source_location where) {
  for (const graph_note* note = graph.shared_state()->notes; note != nullptr; note = note->next) {
    note->before_replay(stream, where);
  }
}

/// A graph that was replayed into another's capture.
struct nested_graph : graph_note {
  explicit nested_graph(graph_handle nested) noexcept : graph(std::move(nested)) {}
  void before_replay(const stream_ref& stream, source_location where) const override {
    prepare_replay(graph, stream, where);
  }

  graph_handle graph;
};

}  // namespace detail

/// Recorded work, ready to replay. It keeps no buffer alive, and refuses to replay once one that it uses is gone.
class graph {
 public:
  /// Holds no work. `update` gives it some.
  graph() noexcept = default;
  /// Takes the other's work. Launching the other then throws `usage_error`.
  graph(graph&&) noexcept = default;
  /// Destroys this graph, and takes the other's work. Replays that are already queued still run.
  graph& operator=(graph&&) noexcept = default;

  /// Instantiates a graph of the current device, and takes it over. If this throws, the handle is still the caller's.
  /// curail cannot see what it touches, so a replay is ordered against the work on every buffer that exists now.
  [[nodiscard]] static graph adopt(cudaGraph_t handle, source_location where = source_location::current()) {
    graph adopted;
    adopted.executable_ = {handle, where};
    adopted.definition_ = detail::graph_handle::adopt(handle, where);
    auto* const touched = new detail::graph_accesses;
    adopted.definition_.shared_state()->add(touched);
    touched->has_raw_work = touched->may_stall = true;
    detail::expose_everything();
    return adopted;
  }

  /// CUDA's graph, which this still owns. It is null if there is no work.
  [[nodiscard]] cudaGraph_t get() const noexcept { return give_out(), definition_.get(); }
  /// CUDA's instantiated graph, which this still owns. It is null if there is no work.
  [[nodiscard]] cudaGraphExec_t executable() const noexcept { return give_out(), executable_.handle.get(); }

  /// Queues one replay, after the earlier work on its memory, and does not wait. On a stream that is capturing, the
  /// work becomes part of that graph. Throws usage_error if a buffer that the graph uses has been freed or has moved.
  void launch(stream_ref stream = {}, source_location where = source_location::current()) const {
    cudaGraphExec_t handle = executable_.handle.require("graph", where);
    detail::access_list accesses;
    touched().add_to(accesses, "replay the graph", where);
    stream = detail::stream_for(stream, accesses);
    const detail::device_scope scope = detail::enter_stream(stream, replaying, where, executable_.handle.device());
    detail::prepare_replay(definition_, stream, where);
    detail::ordered_call call(stream, accesses,
                              touched().may_stall ? detail::ordered_call::stall : detail::ordered_call::launch,
                              replaying, where);
    if (detail::is_capturing(detail::native(stream), where)) {
      nest_in(detail::native(stream), where);
    } else if (const cudaError_t status = cudaGraphLaunch(handle, detail::native(stream)); !detail::succeeded(status)) {
      fail_replay(status, where);
    }
    call.finish();
  }

  /// Replaces the work with a new capture; replays already queued keep the old. Returns true if CUDA could patch the
  /// graph in place, which needs the same kinds of work in the same order, no copy of several rows, and no copy or fill
  /// of a stream_buffer that was made inside.
  /// If this throws, the graph is unchanged.
  template <class Work>
  bool update(Work&& work, source_location where = source_location::current()) {
    detail::require_no_capture("a capture", where);
    const detail::device_scope scope(executable_.handle.device(), where);
    const stream own(non_blocking, stream_priority::normal, where);
    return update(own, std::forward<Work>(work), where);
  }

  /// Replaces the work with a capture of a stream of yours, and returns whether CUDA could patch the graph in place.
  /// Throws `usage_error` for a default stream, which CUDA cannot capture.
  template <class Work>
    requires(!std::is_same_v<std::remove_cvref_t<Work>, source_location>)
  bool update(stream_ref stream, Work&& work, source_location where = source_location::current()) {
    detail::require_no_capture("a capture", where);
    if (detail::native(stream) == cudaStreamLegacy || detail::native(stream) == cudaStreamPerThread) {
      detail::refuse("a default stream cannot be captured; make a stream, or give capture none", where);
    }
    const detail::device_scope scope = detail::enter_stream(stream, "a capture", where, executable_.handle.device());
    detail::watch_for_faults(where);
    const auto record = [&] {
      detail::recording open(stream, where);
      open.track(where);
      if constexpr (std::is_invocable_v<Work, stream_ref>) {
        std::forward<Work>(work)(stream_ref(stream));
      } else {
        std::forward<Work>(work)();
      }
      return open.finish(where);
    };
    return replace_with(record(), where);
  }

 private:
  static constexpr const char* replaying = "replaying a graph";

  [[nodiscard]] const detail::graph_accesses& touched() const noexcept {
    return *static_cast<const detail::graph_accesses*>(definition_.shared_state()->notes);
  }

  void give_out() const noexcept {
    if (definition_.shared_state() != nullptr) touched().give_out();
  }

  bool replace_with(detail::graph_handle captured, source_location where) {
    cudaGraphExecUpdateResultInfo outcome{};
    const bool patched = executable_.handle.device() == captured.device() &&
                         detail::succeeded(cudaGraphExecUpdate(executable_.handle.get(), captured.get(), &outcome));
    if (!patched) executable_ = {captured.get(), where};
    definition_ = std::move(captured);
    return patched;
  }

  void nest_in(cudaStream_t stream, source_location where) const {
    if (touched().unrepeatable != nullptr) detail::note_illegal_in_conditional(touched().unrepeatable, where);
    cudaGraph_t parent = nullptr;
    const cudaGraphNode_t* earlier = nullptr;
    std::size_t count = 0;
    detail::expect(detail::get_capture_point(stream, &parent, &earlier, &count), replaying, where);
    cudaGraphNode_t node = nullptr;
    const cudaError_t status = cudaGraphAddChildGraphNode(&node, parent, earlier, count, definition_.get());
    if (status == cudaErrorNotSupported && !detail::succeeded(status)) {
      detail::refuse(
          "a graph that allocates, loops or branches cannot be replayed into a capture; make its stream_buffers "
          "outside it, or record its work there anew",
          where);
    }
    detail::expect(status, replaying, where);
    if (detail::this_thread.capture != nullptr) detail::this_thread.capture->add(new detail::nested_graph(definition_));
    detail::expect(detail::set_capture_point(stream, node), replaying, where);
  }

  [[noreturn]] void fail_replay(cudaError_t status, source_location where) const {
    if (status == cudaErrorMemoryAllocation) {  // A failed replay keeps its partial allocations.
      static_cast<void>(detail::succeeded(cudaDeviceGraphMemTrim(executable_.handle.device())));
    }
    detail::fail(status, replaying,
                 status == cudaErrorInvalidValue
                     ? "a stream_buffer that was made in the capture and kept can serve one replay only; let it end "
                       "inside the capture, or make it before"
                     : detail::explain(status),
                 where);
  }

  detail::graph_handle definition_;
  detail::graph_executable executable_;
};

/// Calls `work(stream_ref)`, and returns a graph of what it queued on that stream and on streams that waited for it.
/// None of that work runs until the graph is launched.
/// Inside `work`, a curail call that waits, or that names another stream or none, throws `usage_error`. So does
/// `capture` itself if raw work went to the default stream, which it can see only in a process with one thread.
/// If other threads are at work, fork only into non-blocking streams: while a blocking stream is capturing, nobody can
/// use the default one.
///
///     const curail::graph step = curail::capture([&](auto on) { curail::launch<1, 32>(on, twice, buffer); });
///     step.launch();
template <class Work>
[[nodiscard]] graph capture(Work&& work, source_location where = source_location::current()) {
  graph captured;
  captured.update(std::forward<Work>(work), where);
  return captured;
}

/// Records what work() or work(stream_ref) queues on a stream of yours. If that is a blocking stream, CUDA refuses all
/// work on the default stream meanwhile, from any thread, as it does in a raw capture.
///
///     const curail::graph step = curail::capture(stream, [&] { kernel<<<grid, block, 0, stream>>>(data); });
template <class Work>
  requires(!std::is_same_v<std::remove_cvref_t<Work>, source_location>)
[[nodiscard]] graph capture(stream_ref stream, Work&& work, source_location where = source_location::current()) {
  graph captured;
  captured.update(stream, std::forward<Work>(work), where);
  return captured;
}

}  // namespace curail::inline CURAIL_DETAIL_ABI
