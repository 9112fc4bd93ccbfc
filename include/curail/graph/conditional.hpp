// Loops and branches that a graph takes on the device, on CUDA's conditional nodes.
#pragma once

#include <curail/graph/executable.hpp>
#include <curail/graph/graph_accesses.hpp>
#include <curail/runtime/stream.hpp>
#include <type_traits>
#include <utility>

namespace curail::inline CURAIL_DETAIL_ABI {

/// A kernel's parameter, through which it decides whether the body of a capture_while or a capture_if runs.
/// It is false at the start of each replay, and is of no use outside its graph.
class condition {
 public:
  /// Wraps the handle of a conditional node that you made yourself.
  explicit condition(cudaGraphConditionalHandle handle) noexcept : handle_(handle) {}

#if CURAIL_DETAIL_COMPILES_KERNELS
  /// Decides whether the body runs next. The value holds until the next call, and only one thread may call at a time.
  __device__ void set(bool holds) const noexcept { cudaGraphSetConditional(handle_, holds ? 1 : 0); }
#endif

  /// CUDA's handle.
  [[nodiscard]] __host__ __device__ cudaGraphConditionalHandle get() const noexcept { return handle_; }

 private:
  cudaGraphConditionalHandle handle_;
};

namespace detail {

inline constexpr const char* capturing_conditional = "capturing a loop or a branch";

inline condition new_condition(const stream_ref& stream, source_location where) {
  if (!is_capturing(native(stream), where)) {
    refuse("a loop or a branch on the device must be part of a graph; give it the stream of a capture", where);
  }
  cudaGraph_t graph = nullptr;
  cudaGraphConditionalHandle handle{};
  expect(get_capture_point(native(stream), &graph, nullptr, nullptr), capturing_conditional, where);
  expect(cudaGraphConditionalHandleCreate(&handle, graph, 0, cudaGraphCondAssignDefault), capturing_conditional, where);
  return condition(handle);
}

/// Adds a conditional node to a capture, and records its body on a stream of its own.
class body_recording {
 public:
  body_recording(const stream_ref& outer, condition decided, cudaGraphConditionalNodeType type, source_location where)
      : own(non_blocking, stream_priority::normal, where), outer_(native(outer)) {
    seal_before_capture(own, where);
    cudaGraph_t graph = nullptr;
    const cudaGraphNode_t* earlier = nullptr;
    std::size_t count = 0;
    cudaGraphNodeParams parameters{};
    parameters.type = cudaGraphNodeTypeConditional;
    parameters.conditional = {decided.get(), type, 1, nullptr};
    expect(get_capture_point(outer_, &graph, &earlier, &count), capturing_conditional, where);
    for (std::size_t index = 0; index < count; ++index) followed_.push_back(earlier[index]);
    expect(add_node(&node_, graph, earlier, count, &parameters), capturing_conditional, where);
    expect(set_capture_point(outer_, node_), capturing_conditional, where);
    body_ = parameters.conditional.phGraph_out[0];
    expect(cudaStreamBeginCaptureToGraph(native(own), body_, nullptr, nullptr, 0, cudaStreamCaptureModeRelaxed),
           capturing_conditional, where);
    if (was_around_ == nullptr) this_thread.around_body = graph;
  }

  ~body_recording() {
    // Only reached while unwinding, and the exception already gives the cause.
    if (body_ != nullptr) static_cast<void>(succeeded(end()));
  }

  body_recording(const body_recording&) = delete;
  body_recording& operator=(const body_recording&) = delete;

  void track(source_location where) { this_thread.body_id = accesses_.begin(native(own), where); }

  void finish(source_location where) {
    cudaGraph_t body = body_;
    expect(end(), capturing_conditional, where);
    refuse_what_cannot_repeat(body, where);
    order_node(where);
  }

  const stream own;

 private:
  cudaError_t end() noexcept {
    this_thread.around_body = was_around_;
    this_thread.body_id = outer_body_id_;
    cudaGraph_t same = std::exchange(body_, nullptr);
    return cudaStreamEndCapture(native(own), &same);
  }

  /// Orders the conditional node as one use of all the memory that its body touches.
  [[gnu::noinline]] void order_node(source_location where) {
    const capture_point after(outer_, where);
    if (after.count != 1 || !after.has(node_)) refuse_work_outside_body(where);
    graph_accesses touched;
    accesses_.finish(touched);
    access_list accesses;
    touched.add_to(accesses, "capture the loop or branch", where);
    small_vector<captured_use> earlier;
    find_predecessors(capture_of(outer_, after.id, where), branch_of(outer_), accesses, earlier);
    for (cudaGraphNode_t node : followed_)
      earlier.erase_if([node](const captured_use& each) { return each.node == node; });
    for (const captured_use& each : earlier)
      expect(add_edge(after.graph, each.node, node_), capturing_conditional, where);
    note_captured(outer_, accesses, where);
  }

  /// Refuses forbidden nodes from raw work, which could not be checked when it was queued.
  static void refuse_what_cannot_repeat(cudaGraph_t body, source_location where) {
    const char* const what = find_node(body, forbidden_in_body, capturing_conditional, where);
    if (what != nullptr) refuse_in_body(what, where);
  }

  static const char* forbidden_in_body(cudaGraphNodeType type) noexcept {
    if (type == cudaGraphNodeTypeHost) return "call the host";
    if (type == cudaGraphNodeTypeMemAlloc || type == cudaGraphNodeTypeMemFree) return "allocate or free memory";
    return type == cudaGraphNodeTypeEventRecord || type == cudaGraphNodeTypeWaitEvent ? "record an event with timing"
                                                                                      : nullptr;
  }

  cudaStream_t outer_;
  cudaGraphNode_t node_ = nullptr;
  small_vector<cudaGraphNode_t> followed_;
  open_capture accesses_;
  cudaGraph_t body_ = nullptr;
  cudaGraph_t was_around_ = this_thread.around_body;
  unsigned long long outer_body_id_ = this_thread.body_id;
};

template <class Test, class Body>
void capture_conditional(const stream_ref& outer, cudaGraphConditionalNodeType type, Test& test, Body& body,
                         source_location where) {
  constexpr bool is_test = std::is_invocable_v<Test&, stream_ref, condition>;
  constexpr bool is_body = std::is_invocable_v<Body&, stream_ref>;
  static_assert(
      is_test && is_body,
      "curail: a loop or a branch takes test(stream_ref, condition) and body(stream_ref), and each must queue "
      "its work on the stream that it is given");
  if constexpr (is_test && is_body) {
    const device_scope scope = enter_stream(outer, capturing_conditional, where);
    const condition decided = new_condition(outer, where);
    test(stream_ref(outer), decided);
    body_recording inner(outer, decided, type, where);
    inner.track(where);
    body(stream_ref(inner.own));
    if (type == cudaGraphCondTypeWhile) test(stream_ref(inner.own), decided);
    inner.finish(where);
  }
}

}  // namespace detail

/// Adds `while (test) body` to the capture on `stream`. A replay then loops on the device, without the host.
/// test(stream_ref, condition) launches the kernel that sets the condition, and is recorded twice: before the loop, and
/// after the body. body(stream_ref) queues launches, copies, fills, and further loops and branches.
/// Each must use the stream that it is given. Nothing is waited for. Throws usage_error if `stream` is not capturing,
/// or if the body uses an outer stream, allocates, calls the host, copies pageable memory or a texture, or records an
/// event with timing.
///
///     const auto decide = [&](auto on, auto again) { curail::launch<1, 1>(on, test, error, again); };
///     curail::capture_while(stream, decide, [&](auto on) { curail::launch(on, everywhere, improve, x, error); });
template <class Test, class Body>
void capture_while(stream_ref stream, Test&& test, Body&& body, source_location where = source_location::current()) {
  detail::capture_conditional(stream, cudaGraphCondTypeWhile, test, body, where);
}

/// Adds `if (test) body` to the capture on `stream`. It takes and throws the same as capture_while, and records the
/// test once.
template <class Test, class Body>
void capture_if(stream_ref stream, Test&& test, Body&& body, source_location where = source_location::current()) {
  detail::capture_conditional(stream, cudaGraphCondTypeIf, test, body, where);
}

}  // namespace curail::inline CURAIL_DETAIL_ABI
