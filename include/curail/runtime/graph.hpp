#pragma once

#include <curail/runtime/escape_guard.hpp>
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
      : stream_(stream.get()), graph_(graph_handle::awaiting(where)), guard_(where) {
    expect(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeThreadLocal), "beginning a capture", where);
    this_thread.capture = graph_.shared_state();
  }

  ~recording() {
    // An exception is on its way and says why; this status adds nothing.
    if (this_thread.capture != nullptr) static_cast<void>(succeeded(end()));
  }

  recording(const recording&) = delete;
  recording& operator=(const recording&) = delete;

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

  turn turn_{turn::to_capture};
  cudaStream_t stream_;
  graph_handle graph_;
  escape_guard guard_;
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

/// Recorded work, ready to replay. It holds addresses, not owners: the memory that it names must outlive its replays.
class graph {
 public:
  /// Holds no work. `update` gives it some.
  graph() noexcept = default;
  /// Takes the other's work. Launching the other then throws `usage_error`.
  graph(graph&&) noexcept = default;
  /// Destroys this graph, and takes the other's work. Replays that are already queued still run.
  graph& operator=(graph&&) noexcept = default;

  /// Instantiates a graph of the current device, and takes it over. If this throws, the handle is still the caller's.
  [[nodiscard]] static graph adopt(cudaGraph_t handle, source_location where = source_location::current()) {
    graph adopted;
    adopted.executable_ = instantiate(handle, where);
    adopted.definition_ = detail::graph_handle::adopt(handle, where);
    return adopted;
  }

  /// CUDA's graph, which this still owns. It is null if there is no work.
  [[nodiscard]] cudaGraph_t get() const noexcept { return definition_.get(); }
  /// CUDA's instantiated graph, which this still owns. It is null if there is no work.
  [[nodiscard]] cudaGraphExec_t executable() const noexcept { return executable_.get(); }

  /// Queues one replay, and does not wait. On a stream that is capturing, the work becomes part of that graph.
  /// In checked mode, throws usage_error if memory that the graph uses has been freed or replaced.
  void launch(stream_ref stream = {}, source_location where = source_location::current()) const {
    cudaGraphExec_t handle = executable_.require("graph", where);
    const detail::device_scope scope = detail::enter_stream(stream, replaying, where, executable_.device());
    detail::prepare_replay(definition_, stream, where);
    if (detail::is_capturing(stream.get(), where)) {
      nest_in(stream.get(), where);
      return;
    }
    const cudaError_t status = cudaGraphLaunch(handle, stream.get());
    if (!detail::succeeded(status)) fail_replay(status, where);
  }

  /// Replaces the work with a new capture; replays already queued keep the old. Returns true if CUDA could patch the
  /// graph in place, which needs the same kinds of work in the same order, no copy of several rows, and no copy or fill
  /// of a stream_buffer that was made inside.
  /// If this throws, the graph is unchanged.
  template <class Work>
  bool update(Work&& work, source_location where = source_location::current()) {
    detail::require_no_capture("a capture", where);
    const detail::device_scope scope(executable_.device(), where);
    const stream own(non_blocking, stream_priority::normal, where);
    return update(own, std::forward<Work>(work), where);
  }

  /// Replaces the work with a capture of a stream of yours, and returns whether CUDA could patch the graph in place.
  /// Throws `usage_error` for a default stream, which CUDA cannot capture.
  template <class Work>
    requires(!std::is_same_v<std::remove_cvref_t<Work>, source_location>)
  bool update(stream_ref stream, Work&& work, source_location where = source_location::current()) {
    detail::require_no_capture("a capture", where);
    if (stream.get() == cudaStreamLegacy || stream.get() == cudaStreamPerThread) {
      detail::refuse("a default stream cannot be captured; make a stream, or give capture none", where);
    }
    const detail::device_scope scope = detail::enter_stream(stream, "a capture", where, executable_.device());
    detail::watch_for_faults(where);
    const auto record = [&] {
      detail::recording open(stream, where);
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

  static detail::shared_handle<cudaGraphExec_t> instantiate(cudaGraph_t definition, source_location where) {
    const detail::relaxed_capture_mode relaxed;
    const detail::optional_lock in_order = detail::keep_numbering();
    return detail::shared_handle<cudaGraphExec_t>::create("instantiating a graph", where, [=](cudaGraphExec_t* made) {
      return cudaGraphInstantiateWithFlags(made, definition, 0);
    });
  }

  bool replace_with(detail::graph_handle captured, source_location where) {
    cudaGraphExecUpdateResultInfo outcome{};
    const bool patched = executable_.device() == captured.device() &&
                         detail::succeeded(cudaGraphExecUpdate(executable(), captured.get(), &outcome));
    if (!patched) executable_ = instantiate(captured.get(), where);
    definition_ = std::move(captured);
    return patched;
  }

  void nest_in(cudaStream_t stream, source_location where) const {
    cudaGraph_t parent = nullptr;
    const cudaGraphNode_t* earlier = nullptr;
    std::size_t count = 0;
    detail::expect(detail::get_capture_point(stream, &parent, &earlier, &count), replaying, where);
    cudaGraphNode_t node = nullptr;
    const cudaError_t status = cudaGraphAddChildGraphNode(&node, parent, earlier, count, get());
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
    if (status == cudaErrorMemoryAllocation) {  // It keeps what it could get.
      static_cast<void>(detail::succeeded(cudaDeviceGraphMemTrim(executable_.device())));
    }
    detail::fail(status, replaying,
                 status == cudaErrorInvalidValue
                     ? "a stream_buffer that was made in the capture and kept can serve one replay only; let it end "
                       "inside the capture, or make it before"
                     : detail::explain(status),
                 where);
  }

  detail::graph_handle definition_;
  detail::shared_handle<cudaGraphExec_t> executable_;
};

/// Calls `work(stream_ref)`, and returns a graph of what it queued on that stream and on streams that waited for it.
/// None of that work runs until the graph is launched.
/// Inside `work`, a curail call that waits, or that names another stream or none, throws `usage_error`. So does
/// `capture` itself if raw work went to the default stream, which it can see only in a process with one thread.
/// If other threads are at work, fork only into non-blocking streams: while a blocking stream is capturing, nobody can
/// use the default one.
///
///     const curail::graph step = curail::capture([&](curail::stream_ref on) { curail::launch<1, 32>(on, twice,
///     buffer); }); step.launch();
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
