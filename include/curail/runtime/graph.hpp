#pragma once

#include <curail/runtime/stream.hpp>
#include <utility>

namespace curail::inline CURAIL_DETAIL_ABI {
namespace detail {

using graph_handle = shared_handle<cudaGraph_t>;

/// A capture on a stream of its own, ended exactly once. The stream is non-blocking and the mode thread-local, so
/// other threads carry on as usual.
class recording {
 public:
  explicit recording(source_location where) : stream_(non_blocking, stream_priority::normal, where) {
    expect(cudaStreamBeginCapture(stream_.get(), cudaStreamCaptureModeThreadLocal), "beginning a capture", where);
    inside_capture = true;
  }

  ~recording() {
    if (!std::exchange(inside_capture, false)) return;
    cudaGraph_t abandoned = nullptr;  // An exception is on its way and says why; this status adds nothing.
    if (succeeded(cudaStreamEndCapture(stream_.get(), &abandoned))) {
      expect_in_destructor(cudaGraphDestroy(abandoned), "destroying an abandoned graph");
    }
  }

  recording(const recording&) = delete;
  recording& operator=(const recording&) = delete;

  template <class Work>
  static graph_handle of(Work&& work, source_location where) {
    require_no_capture("a capture", where);
    watch_for_faults(where);
    const recording open(where);
    std::forward<Work>(work)(stream_ref(open.stream_));
    return graph_handle::create("capturing a graph", where, [&](cudaGraph_t* made) {
      inside_capture = false;
      return cudaStreamEndCapture(open.stream_.get(), made);
    });
  }

 private:
  turn turn_{turn::to_capture};
  stream stream_;
};

}  // namespace detail

/// Recorded work, ready to replay. It holds addresses, not owners: the memory that it names must outlive its replays.
class graph {
 public:
  graph() noexcept = default;
  graph(graph&&) noexcept = default;
  graph& operator=(graph&&) noexcept = default;

  /// Instantiates a graph of the current device, and takes it over. If this throws, the handle is still the caller's.
  [[nodiscard]] static graph adopt(cudaGraph_t handle, source_location where = source_location::current()) {
    graph adopted;
    adopted.executable_ = instantiate(handle, where);
    adopted.definition_ = detail::graph_handle::adopt(handle, where);
    return adopted;
  }

  [[nodiscard]] cudaGraph_t get() const noexcept { return definition_.get(); }
  [[nodiscard]] cudaGraphExec_t executable() const noexcept { return executable_.get(); }

  /// Queues one replay, and does not wait.
  void launch(stream_ref stream = {}, source_location where = source_location::current()) const {
    const char* const action = "replaying a graph";
    detail::require_no_capture(action, where);
    cudaGraphExec_t handle = executable_.require("graph", where);
    const detail::device_scope scope = detail::enter_stream(stream, action, where, executable_.device());
    detail::expect(cudaGraphLaunch(handle, stream.get()), action, where);
  }

  /// Replaces the work with a new capture; replays already queued keep the old. Returns true if CUDA could patch the
  /// graph in place, which needs the same kinds of work in the same order. If this throws, the graph is unchanged.
  template <class Work>
  bool update(Work&& work, source_location where = source_location::current()) {
    const detail::device_scope scope(executable_.device(), where);
    detail::graph_handle captured = detail::recording::of(std::forward<Work>(work), where);
    cudaGraphExecUpdateResultInfo outcome{};
    const bool patched =
        executable() != nullptr && detail::succeeded(cudaGraphExecUpdate(executable(), captured.get(), &outcome));
    if (!patched) executable_ = instantiate(captured.get(), where);
    definition_ = std::move(captured);
    return patched;
  }

 private:
  static detail::shared_handle<cudaGraphExec_t> instantiate(cudaGraph_t definition, source_location where) {
    return detail::shared_handle<cudaGraphExec_t>::create("instantiating a graph", where, [=](cudaGraphExec_t* made) {
      return cudaGraphInstantiateWithFlags(made, definition, 0);
    });
  }

  detail::graph_handle definition_;
  detail::shared_handle<cudaGraphExec_t> executable_;
};

/// Records what work(stream_ref) queues on that stream, and on streams that wait for it, without running any of it.
/// Inside, a curail operation that names another stream or none, or that waits, throws usage_error. Fork only into
/// non-blocking streams if other threads are at work: while a blocking one is capturing, nobody can use the default
/// one.
template <class Work>
[[nodiscard]] graph capture(Work&& work, source_location where = source_location::current()) {
  graph captured;
  captured.update(std::forward<Work>(work), where);
  return captured;
}

}  // namespace curail::inline CURAIL_DETAIL_ABI
