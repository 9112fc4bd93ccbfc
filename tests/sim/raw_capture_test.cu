// Conformance of raw captures and graphs. These run on the GPU too, which is what confirms the expected values.
#include <array>
#include <cstdint>
#include <functional>
#include <thread>
#include <vector>

#include "support/raw.cuh"

namespace raw_capture_test {

using raw::fails_with;
using work = std::function<void(cudaStream_t)>;

/// Something of each kind, made before any capture.
struct fixture {
  fixture() {
    cr::check(cudaEventRecord(recorded, other.get()));
    cr::check(cudaDeviceGetDefaultMemPool(&pool, 0));
    cr::synchronize();
  }

  cudaError_t end(cudaGraph_t* kept = nullptr) const {
    cudaGraph_t graph = nullptr;
    const cudaError_t status = cudaStreamEndCapture(stream, &graph);
    if (kept != nullptr) *kept = graph;
    if (kept == nullptr && graph != nullptr) cr::check(cudaGraphDestroy(graph));
    static_cast<void>(cudaGetLastError());
    return status;
  }

  cr::graph graph_of(const work& queue) const { return cr::graph::adopt(definition_of(queue)); }

  cudaGraph_t definition_of(const work& queue) const {
    cudaGraph_t graph = nullptr;
    cr::check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    queue(stream);
    cr::check(end(&graph));
    return graph;
  }

  /// What the call returns, and then what ending the capture does.
  template <class Call>
  std::array<int, 2> outcome(cudaStreamCaptureMode mode, Call call) const {
    cr::check(cudaStreamBeginCapture(stream, mode));
    const cudaError_t status = call();
    return {status, end()};
  }

  /// The same in every mode.
  template <class Call>
  bool always(int status, int at_end, Call call) const {
    const std::array wanted{status, at_end};
    return outcome(cudaStreamCaptureModeGlobal, call) == wanted &&
           outcome(cudaStreamCaptureModeThreadLocal, call) == wanted &&
           outcome(cudaStreamCaptureModeRelaxed, call) == wanted;
  }

  template <class Call>
  bool needs_relaxed_mode(Call call) const {
    const std::array broken{900, 901};
    return outcome(cudaStreamCaptureModeGlobal, call) == broken &&
           outcome(cudaStreamCaptureModeThreadLocal, call) == broken &&
           outcome(cudaStreamCaptureModeRelaxed, call) == std::array{0, 0};
  }

  void join(cudaStream_t follower, cudaStream_t leader) const {
    cr::check(cudaEventRecord(event, leader));
    cr::check(cudaStreamWaitEvent(follower, event));
  }

  cr::stream owner{cr::non_blocking}, other{cr::non_blocking};
  cudaStream_t stream = owner.get();
  cr::event event, recorded, unrecorded;
  cr::device_buffer<char> device{std::vector<char>(8192)};
  cr::pinned_buffer<char> pinned{std::vector<char>(8192)};
  cr::managed_buffer<char> managed{std::vector<char>(64)};
  cudaMemPool_t pool = nullptr;
  cudaMemLocation on_device{cudaMemLocationTypeDevice, 0};
};

#define RAW_CASE(name) TEST_CASE_FIXTURE(fixture, name)

RAW_CASE("calls that only a relaxed capture allows") {
  void* memory = nullptr;
  std::uint64_t bytes = 0;
  CHECK(needs_relaxed_mode([&] { return cudaStreamQuery(other.get()); }));
  CHECK(needs_relaxed_mode([&] { return cudaStreamQuery(cudaStreamLegacy); }));
  CHECK(needs_relaxed_mode([&] { return cudaStreamSynchronize(other.get()); }));
  CHECK(needs_relaxed_mode([&] { return cudaEventQuery(recorded); }));
  CHECK(needs_relaxed_mode([&] { return cudaEventSynchronize(unrecorded); }));
  CHECK(needs_relaxed_mode([&] { return cudaMallocAsync(&memory, 4, other.get()); }));
  CHECK(needs_relaxed_mode([&] { return cudaFreeAsync(memory, other.get()); }));
  CHECK(needs_relaxed_mode([&] { return cudaMallocHost(&memory, 4); }));
  CHECK(needs_relaxed_mode([&] { return cudaFreeHost(memory); }));
  CHECK(needs_relaxed_mode([&] { return cudaMemPoolTrimTo(pool, 0); }));
  CHECK(needs_relaxed_mode([&] { return cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &bytes); }));
  CHECK(needs_relaxed_mode([&] { return cudaMemAdvise(managed.data(), 4, cudaMemAdviseSetReadMostly, on_device); }));
  const cr::graph empty = graph_of([](cudaStream_t) {});
  cudaGraphExec_t instance = nullptr;
  CHECK(needs_relaxed_mode([&] { return cudaGraphInstantiate(&instance, empty.get(), 0); }));
  CHECK(needs_relaxed_mode([&] { return cudaGraphExecDestroy(instance); }));
}

RAW_CASE("calls that break any capture, and calls that break none") {
  const cr::graph graph = graph_of([](cudaStream_t on) { cr::check(raw::launch_nothing(on)); });
  cudaStream_t elsewhere = other.get();
  unsigned flags = 0;
  float milliseconds = 0;
  void* older = nullptr;
  cr::check(cudaMallocAsync(&older, 4, elsewhere));
  CHECK(always(900, 901, [&] { return cudaGraphLaunch(graph.executable(), stream); }));
  CHECK(always(900, 901, [&] { return cudaMemPrefetchAsync(managed.data(), 4, on_device, 0, stream); }));
  CHECK(always(900, 901, [&] { return cudaStreamQuery(stream); }));
  CHECK(always(900, 901, [&] { return cudaStreamGetFlags(stream, &flags); }));
  CHECK(always(900, 901, [&] { return cudaStreamAddCallback(stream, raw::ignore_status, nullptr, 0); }));
  CHECK(always(905, 901, [&] { return cudaStreamWaitEvent(stream, recorded); }));
  CHECK(always(907, 901, [&] { return cudaEventRecord(event, stream), cudaEventQuery(event); }));
  CHECK(always(1, 901, [&] { return cudaStreamWaitEvent(stream, event); }));  // Its capture has ended.
  CHECK(always(906, 901, [&] { return cudaEventRecord(event, stream), cudaStreamWaitEvent(cudaStreamLegacy, event); }));
  CHECK(always(CUDART_VERSION >= 13000 ? 1 : 9, 901, [&] { return raw::launch_nothing(stream, 0); }));

  CHECK(always(1, 0, [&] { return cudaFreeAsync(older, stream); }));
  CHECK(always(401, 0, [&] { return cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal); }));
  CHECK(always(907, 0,
               [&] { return cudaEventRecord(event, stream), cudaEventElapsedTime(&milliseconds, event, event); }));
  CHECK(always(0, 0, [&] { return cudaEventElapsedTime(&milliseconds, recorded, recorded); }));
  CHECK(always(0, 0, [&] { return cudaStreamWaitEvent(stream, unrecorded); }));
  CHECK(always(0, 0, [&] { return cudaStreamWaitEvent(stream, recorded, cudaEventWaitExternal); }));
  CHECK(always(0, 0, [&] { return cudaGraphLaunch(graph.executable(), elsewhere); }));
  CHECK(always(0, 0, [&] { return cudaMemPrefetchAsync(managed.data(), 4, on_device, 0, elsewhere); }));
  CHECK(always(0, 0, [&] { return cudaMemcpy(device.data(), pinned.data(), 4, cudaMemcpyDefault); }));
  CHECK(always(0, 0, [&] { return cudaDeviceGraphMemTrim(0); }));
  CHECK(cudaFreeAsync(older, elsewhere) == cudaSuccess);
}

RAW_CASE("who may join and end a capture") {
  const cr::stream blocking;
  const auto mode = cudaStreamCaptureModeThreadLocal;
  cudaStreamCaptureStatus status{};
  cudaGraph_t graph = nullptr;
  CHECK(always(906, 0, [&] { return join(blocking.get(), stream), cudaStreamIsCapturing(cudaStreamLegacy, &status); }));
  CHECK(always(906, 901, [&] { return join(blocking.get(), stream), raw::launch_nothing(cudaStreamLegacy); }));
  CHECK(always(0, 904, [&] { return join(other.get(), stream), raw::launch_nothing(other.get()); }));
  CHECK(always(903, 901, [&] { return join(other.get(), stream), cudaStreamEndCapture(other.get(), &graph); }));
  CHECK(outcome(mode, [&] {
          cudaError_t result = cudaSuccess;
          std::thread([&] { result = cudaStreamEndCapture(stream, &graph); }).join();
          return result;
        }) == std::array{908, 401});
  CHECK(outcome(mode, [&] {
          cr::check(cudaEventRecord(event, stream));
          cr::check(cudaStreamBeginCapture(other.get(), mode));
          const cudaError_t merging = cudaStreamWaitEvent(other.get(), event);
          CHECK(cudaStreamEndCapture(other.get(), &graph) == cudaErrorStreamCaptureInvalidated);
          return merging;
        }) == std::array{902, 901});
}

RAW_CASE("an event is recorded by a replay only if the record is external") {
  float milliseconds = 0;
  const cr::graph graph = graph_of([&](cudaStream_t on) {
    cr::check(cudaEventRecord(event, on));
    cr::check(cudaEventRecordWithFlags(unrecorded, on, cudaEventRecordExternal));
  });
  CHECK(cudaEventSynchronize(unrecorded) == cudaSuccess);
  CHECK(fails_with(cudaEventElapsedTime(&milliseconds, unrecorded, unrecorded), cudaErrorInvalidResourceHandle));
  graph.launch(other);
  CHECK(cudaEventSynchronize(unrecorded) == cudaSuccess);
  CHECK(cudaEventElapsedTime(&milliseconds, unrecorded, unrecorded) == cudaSuccess);
  CHECK(fails_with(cudaEventSynchronize(event), cudaErrorInvalidValue));
  CHECK(fails_with(cudaStreamWaitEvent(stream, event), cudaErrorInvalidValue));
  CHECK(fails_with(cudaEventRecordWithFlags(event, stream, cudaEventRecordExternal), cudaErrorIllegalState));
}

RAW_CASE("a graph's memory exists from a replay until it is freed") {
  void* memory = nullptr;
  const auto type = [&] { return raw::type_of(memory); };
  const cr::graph graph = graph_of([&](cudaStream_t on) { cr::check(cudaMallocAsync(&memory, 4, on)); });
  cudaGraphExec_t second = nullptr;
  cudaGraphNode_t node = nullptr;
  CHECK(fails_with(cudaGraphInstantiate(&second, graph.get(), 0), cudaErrorNotSupported));
  CHECK(fails_with(cudaGraphAddChildGraphNode(&node, graph_of([](cudaStream_t) {}).get(), nullptr, 0, graph.get()),
                   cudaErrorNotSupported));
  for (int round = 0; round < 2; ++round) {
    CHECK(type() == cudaMemoryTypeUnregistered);
    CHECK(fails_with(cudaFreeAsync(memory, stream), cudaErrorInvalidValue));
    CHECK(cudaGraphLaunch(graph.executable(), stream) == cudaSuccess);
    CHECK(type() == cudaMemoryTypeDevice);
    CHECK(fails_with(cudaGraphLaunch(graph.executable(), stream), cudaErrorInvalidValue));
    CHECK(cudaFreeAsync(memory, stream) == cudaSuccess);
  }
  CHECK(cudaStreamSynchronize(stream) == cudaSuccess);
}

RAW_CASE("the replays of one graph follow each other on any streams") {
  cr::pinned_buffer<int> before(1), replays(1);
  const cr::graph graph =
      graph_of([&](cudaStream_t on) { cr::launch<1, 1>(on, support::add_to_each<int>, replays, 1); });
  cr::launch<1, 1>(stream, support::slow_fill<int>, before, 1);
  CHECK(cudaGraphLaunch(graph.executable(), stream) == cudaSuccess);
  CHECK(cudaGraphLaunch(graph.executable(), other.get()) == cudaSuccess);
  CHECK(cudaStreamSynchronize(other.get()) == cudaSuccess);
  CHECK((before[0] == 1 && replays[0] == 2));
}

RAW_CASE("what an update can patch") {
  const auto result = [&](const work& before, const work& after) {
    const cr::graph graph = graph_of(before);
    cudaGraph_t wanted = definition_of(after);
    cudaGraphExecUpdateResultInfo info{};
    const cudaError_t status = cudaGraphExecUpdate(graph.executable(), wanted, &info);
    CHECK(status == (info.result == cudaGraphExecUpdateSuccess ? cudaSuccess : cudaErrorGraphExecUpdateFailure));
    static_cast<void>(cudaGetLastError());
    cr::check(cudaGraphDestroy(wanted));
    return info.result;
  };
  const auto copy = [&](char* to, char* from, std::size_t bytes, std::size_t rows = 1) -> work {
    return [=](cudaStream_t on) {
      cr::check(rows == 1 ? cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, on)
                          : cudaMemcpy2DAsync(to, 64, from, 64, bytes, rows, cudaMemcpyDefault, on));
    };
  };
  const auto set = [&](int value, std::size_t rows) -> work {
    return [&, value, rows](cudaStream_t on) { cr::check(cudaMemset2DAsync(device.data(), 64, value, 4, rows, on)); };
  };
  const auto kernels = [&](bool forked, bool moved) -> work {
    return [&, forked, moved](cudaStream_t on) {
      if (forked) join(other.get(), on);
      cr::check(raw::launch_nothing(on));
      if (moved) join(other.get(), on);
      cr::check(raw::launch_nothing(forked || moved ? other.get() : on, 2));
      if (forked || moved) join(on, other.get());
    };
  };
  const auto with_scratch = [&](auto use) -> work {
    return [=](cudaStream_t on) {
      char* memory = nullptr;
      cr::check(cudaMallocAsync(&memory, 4, on));
      cr::check(use(memory, on));
      cr::check(cudaFreeAsync(memory, on));
    };
  };
  const work launches = with_scratch([](char* /*memory*/, cudaStream_t on) { return raw::launch_nothing(on); });
  const work sets = with_scratch([](char* memory, cudaStream_t on) { return cudaMemsetAsync(memory, 0, 4, on); });
  const work copies = with_scratch(
      [&](char* memory, cudaStream_t on) { return cudaMemcpyAsync(device.data(), memory, 4, cudaMemcpyDefault, on); });
  char *const cells = device.data(), *const host = pinned.data();
  CHECK(result(copy(cells, host, 4), copy(host, cells, 400)) == cudaGraphExecUpdateSuccess);
  CHECK(result(copy(cells, cells + 4096, 8, 2), copy(cells, cells + 4096, 8, 2)) ==
        cudaGraphExecUpdateErrorParametersChanged);
  CHECK(result(set(0, 2), set(1, 2)) == cudaGraphExecUpdateSuccess);
  CHECK(result(set(0, 2), set(0, 3)) == cudaGraphExecUpdateErrorParametersChanged);
  CHECK(result(set(0, 2), copy(cells, host, 4)) == cudaGraphExecUpdateErrorNodeTypeChanged);
  CHECK(result(kernels(false, false), kernels(false, true)) == cudaGraphExecUpdateSuccess);
  CHECK(result(kernels(false, false), kernels(true, false)) == cudaGraphExecUpdateErrorTopologyChanged);
  CHECK(result(launches, launches) == cudaGraphExecUpdateSuccess);
  CHECK(result(sets, sets) == cudaGraphExecUpdateError);
  CHECK(result(copies, copies) == cudaGraphExecUpdateSuccess);
}

RAW_CASE("flags and kinds that do not exist are refused") {
  cudaStream_t made_stream = nullptr;
  cudaEvent_t made_event = nullptr;
  cudaGraphExec_t instance = nullptr;
  cudaUserObject_t object = nullptr;
  void* memory = nullptr;
  std::vector<char> host(4096);
  const cr::graph empty = graph_of([](cudaStream_t) {});
  const auto invalid = [](cudaError_t status) { return fails_with(status, cudaErrorInvalidValue); };
  CHECK(invalid(cudaStreamCreateWithFlags(&made_stream, 2)));
  CHECK(invalid(cudaEventCreateWithFlags(&made_event, 8)));
  CHECK(invalid(cudaEventCreateWithFlags(&made_event, cudaEventInterprocess)));
  CHECK(invalid(cudaHostAlloc(&memory, 4, 8)));
  CHECK(invalid(cudaMallocManaged(&memory, 4, 0)));
  CHECK(invalid(cudaHostRegister(host.data(), host.size(), 16)));
  CHECK(invalid(cudaHostGetDevicePointer(&memory, pinned.data(), 1)));
  CHECK(invalid(cudaStreamWaitEvent(stream, recorded, 2)));
  CHECK(invalid(cudaEventRecordWithFlags(event, stream, 2)));
  CHECK(invalid(cudaStreamBeginCapture(stream, static_cast<cudaStreamCaptureMode>(3))));
  CHECK(invalid(cudaGraphInstantiateWithFlags(&instance, empty.get(), 64)));
  CHECK(invalid(cudaMemPrefetchAsync(managed.data(), 4, on_device, 1, stream)));
  CHECK(invalid(cudaStreamAddCallback(stream, raw::ignore_status, nullptr, 1)));
  CHECK(invalid(cudaUserObjectCreate(&object, nullptr, [](void*) {}, 1, 0)));
  CHECK(invalid(cudaMemPoolDestroy(pool)));
  CHECK(fails_with(cudaStreamWaitEvent(stream, recorded, cudaEventWaitExternal), cudaErrorIllegalState));
  CHECK(fails_with(cudaMemcpy(device.data(), host.data(), 4, static_cast<cudaMemcpyKind>(7)),
                   cudaErrorInvalidMemcpyDirection));
  CHECK(fails_with(cudaFreeAsync(managed.data(), stream), cudaErrorNotSupported));
}

}  // namespace raw_capture_test
