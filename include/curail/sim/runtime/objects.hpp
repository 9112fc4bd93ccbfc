// The things that the simulated runtime hands out.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <curail/sim/runtime/types.hpp>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

namespace curail::sim::detail {

struct stream_state;
struct pool_state;

/// The first `count` operations of a stream.
struct marker {
  std::shared_ptr<stream_state> stream;
  std::uint64_t count = 0;
};

enum class operation_kind { kernel, copy, set, callback, allocate, free, other };

struct operation {
  operation_kind kind;
  std::function<void()> run;
  std::vector<marker> after{};
};

struct graph_state {
  std::vector<operation> operations;  ///< In the order of capture, which respects every dependency.
  std::vector<std::shared_ptr<void>> kept;
};

/// How many operations of each captured stream are known to come before.
using capture_clock = std::map<const stream_state*, std::size_t>;

struct capture_state : std::enable_shared_from_this<capture_state> {
  std::shared_ptr<graph_state> graph = std::make_shared<graph_state>();
  cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
  std::thread::id thread = std::this_thread::get_id();
  std::vector<std::shared_ptr<stream_state>> streams;  ///< The origin first.
  bool invalidated = false;
};

struct stream_state {
  int device = 0;
  bool blocking = true;
  bool legacy = false;
  int priority = 0;
  std::deque<operation> queue{};
  std::uint64_t queued = 0;
  std::uint64_t done = 0;
  std::uint64_t polled = 0;  ///< A query has said "not ready" about this many operations.
  capture_state* capture = nullptr;
  capture_clock clock{};
};

struct event_state {
  int device = 0;
  bool timed = true;
  marker recorded{};
  std::shared_ptr<std::chrono::steady_clock::time_point> time{};
  std::weak_ptr<capture_state> capture{};
  capture_clock clock{};
};

enum class origin { device, managed, pinned, registered, variable, pool, graph };

struct allocation {
  allocation() = default;
  allocation(const allocation&) = delete;
  allocation& operator=(const allocation&) = delete;
  ~allocation() { std::free(storage); }

  char* data = nullptr;
  std::size_t bytes = 0;
  cudaMemoryType type = cudaMemoryTypeDevice;
  origin from = origin::device;
  int device = 0;
  void* storage = nullptr;             ///< Null if the memory is the program's own.
  std::vector<unsigned char> written;  ///< A flag a byte; empty unless race detection follows this memory.
  bool held = true;                    ///< By the program. Pool memory outlasts that.
  bool usable = true;                  ///< At this point in stream order.
  pool_state* pool = nullptr;
  marker freed_at;
};

struct pool_state {
  int device = 0;
  std::uint64_t release_threshold = 0;
  std::uint64_t used = 0;
  std::uint64_t peak_used = 0;
  std::vector<std::shared_ptr<allocation>> blocks{};
};

struct device_state {
  std::size_t memory_bytes = std::size_t{8} << 30;
  std::map<cudaDeviceAttr, int> attributes{
      {cudaDevAttrMaxThreadsPerBlock, 1024},
      {cudaDevAttrMaxBlockDimX, 1024},
      {cudaDevAttrMaxBlockDimY, 1024},
      {cudaDevAttrMaxBlockDimZ, 64},
      {cudaDevAttrMaxGridDimX, 2147483647},
      {cudaDevAttrMaxGridDimY, 65535},
      {cudaDevAttrMaxGridDimZ, 65535},
      {cudaDevAttrMaxSharedMemoryPerBlock, 49152},
      {cudaDevAttrMaxSharedMemoryPerBlockOptin, 232448},
      {cudaDevAttrMaxSharedMemoryPerMultiprocessor, 233472},
      {cudaDevAttrTotalConstantMemory, 65536},
      {cudaDevAttrWarpSize, 32},
      {cudaDevAttrMaxRegistersPerBlock, 65536},
      {cudaDevAttrMultiProcessorCount, 4},  // An H100 has 132, but each resident thread costs the host a stack.
      {cudaDevAttrMaxThreadsPerMultiProcessor, 2048},
      {cudaDevAttrMaxBlocksPerMultiprocessor, 32},
      {cudaDevAttrL2CacheSize, 50 << 20},
      {cudaDevAttrComputeCapabilityMajor, 9},
      {cudaDevAttrComputeCapabilityMinor, 0},
      {cudaDevAttrUnifiedAddressing, 1},
      {cudaDevAttrManagedMemory, 1},
      {cudaDevAttrConcurrentManagedAccess, 1},
      {cudaDevAttrPageableMemoryAccess, 0},
      {cudaDevAttrCooperativeLaunch, 1},
      {cudaDevAttrClusterLaunch, 1},
      {cudaDevAttrMemoryPoolsSupported, 1},
  };
  std::vector<int> peers;
  std::map<const void*, int> dynamic_shared_limits;
};

/// The live objects of one kind, by handle.
template <class Handle, class State>
class handle_table {
 public:
  Handle insert(std::shared_ptr<State> state) {
    // Never an address, and never used twice, so a stale handle is always noticed.
    const auto handle = reinterpret_cast<Handle>(next_ += 16);  // NOLINT(performance-no-int-to-ptr)
    live.emplace(handle, std::move(state));
    return handle;
  }

  [[nodiscard]] std::shared_ptr<State> find(Handle handle) const {
    const auto found = live.find(handle);
    return found != live.end() ? found->second : nullptr;
  }

  std::map<Handle, std::shared_ptr<State>> live;

 private:
  std::uintptr_t next_ = 0;
};

}  // namespace curail::sim::detail
