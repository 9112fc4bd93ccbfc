// The objects that the runtime hands out.
#pragma once

#include <chrono>
#include <cstdlib>
#include <map>
#include <optional>
#include <set>
#include <thread>

#include "device/texture.hpp"
#include "device/work.hpp"

namespace curail::tools::device {

using time_point = std::chrono::steady_clock::time_point;

/// A chain of tasks in which each follows the one before: one component of a vector clock.
struct task_chain {
  std::uint64_t queued = 0;
  std::uint64_t settled = 0;  ///< Tasks that have run; with follows_hazards, those that the host has waited for.
};

/// For each chain with unsettled tasks, how many of its tasks happen before.
using vector_clock = std::map<std::shared_ptr<task_chain>, std::uint64_t>;

/// Queued work: a node of the one graph that orders everything, on all streams and in all replays.
struct task {
  work what;
  int device = 0;
  std::uint64_t serial = 0;
  std::uint64_t grid_id = 0;
  std::vector<std::shared_ptr<task>> after{};  ///< The latest first. Emptied as they finish.
  std::shared_ptr<task_chain> chain{};
  std::uint64_t position = 0;                   ///< In its chain, from 1.
  std::shared_ptr<const vector_clock> clock{};  ///< For its own chain, see `position`.
  bool started = false;
  bool done = false;
  time_point time{};                   ///< When it was queued, and later when it finished.
  std::uint64_t producer = 0;          ///< For a dependent launch, the serial of the task that it may overlap.
  bool tells_host = false;             ///< It has written memory that the host may be polling.
  std::shared_ptr<void> inspection{};  ///< The inspector's notes.
  bool is_awaited = false;             ///< It runs for a thread that waits, so all that thread's later work follows it.
};

/// Null stands for work that has finished.
using task_pointer = std::shared_ptr<task>;

struct graph_node {
  work what;
  std::vector<const graph_node*> after;
  std::size_t index;
  const graph_node* original = nullptr;  ///< In a copied graph, the source node. It may dangle.
  bool is_enabled = true;
};

/// The state of a cudaGraphConditionalHandle.
struct condition_state {
  unsigned value = 0;
  std::optional<unsigned> at_each_replay{};
  bool has_node = false;
};

/// A conditional node's type, condition and bodies.
struct choice {
  enum form { if_else, loop, one_of };  ///< As CUDA numbers them.

  /// The body to run now, or null.
  [[nodiscard]] const graph_state* chosen() const noexcept {
    const std::size_t index = kind == one_of ? condition->value : static_cast<std::size_t>(condition->value == 0);
    return index < bodies.size() ? bodies[index].get() : nullptr;
  }

  form kind;
  std::shared_ptr<condition_state> condition;
  std::vector<std::shared_ptr<graph_state>> bodies{};
  std::vector<std::uintptr_t> body_handles{};
};

struct graph_state {
  std::vector<std::shared_ptr<graph_node>> nodes;  ///< Each comes after those that it depends on.
  std::vector<std::shared_ptr<void>> kept;
  std::weak_ptr<const void> instance;
  std::vector<std::shared_ptr<condition_state>> conditions;
};

struct executable_graph {
  std::shared_ptr<const graph_state> graph;
  std::uint64_t first_grid_id = 0;  ///< Its kernels keep their grid ids through replays and updates.
  task_pointer last_replay{};
};

enum class capture_mode { global, thread_local_only, relaxed };

struct stream_state;

struct capture_state {
  std::uint64_t id = 0;
  std::uintptr_t graph_handle = 0;
  std::shared_ptr<graph_state> graph = std::make_shared<graph_state>();
  capture_mode mode = capture_mode::global;
  std::thread::id thread = std::this_thread::get_id();
  std::vector<std::shared_ptr<stream_state>> streams;  ///< The origin first.
  bool invalidated = false;
  std::optional<std::size_t> earlier_nodes{};  ///< The initial node count, if capturing into an existing graph.
};

struct stream_state {
  int device = 0;
  bool blocking = true;
  bool legacy = false;
  int priority = 0;
  bool is_default = false;  ///< The legacy stream, or a thread's own.
  std::uint64_t id = 0;     ///< Assigned by the first cudaStreamGetId.
  task_pointer last{};
  task_pointer polled{};  ///< The task for which a query last returned "not ready".

  std::vector<task_pointer> blocking_work{};  ///< Legacy stream only: blocking streams' work that it must wait for.

  std::shared_ptr<capture_state> capture{};
  std::vector<const graph_node*> frontier{};  ///< What the next captured node depends on.
};

using stream_pointer = std::shared_ptr<stream_state>;

class shared_file;

struct event_state {
  int device = 0;
  bool timed = true;
  task_pointer recorded{};
  stream_pointer stream{};
  bool captured = false;  ///< Its latest record was part of a capture, which may have ended.
  std::weak_ptr<capture_state> capture{};
  std::vector<const graph_node*> frontier{};
  std::shared_ptr<shared_file> shared{};  ///< Set if other processes may use it.
};

enum class memory_kind { pageable, pinned, device, managed };

enum class origin { device, managed, pinned, registered, variable, pool, graph, mapped, imported };

struct pool_state;

/// What cudaMemAdvise was told, for a whole allocation.
struct memory_advice {
  bool read_mostly = false;
  int preferred = -2;  ///< A device, -1 for the host, or -2 for none.
  std::set<int> accessed_by{};
};

struct allocation {
  allocation() = default;
  allocation(const allocation&) = delete;
  allocation& operator=(const allocation&) = delete;
  ~allocation() {
    if (backing == nullptr) release_storage(storage, bytes);
  }

  char* data = nullptr;
  std::size_t bytes = 0;
  memory_kind kind = memory_kind::device;
  origin from = origin::device;
  int device = 0;
  std::uint64_t id = 0;     ///< New each time that the program is given this memory.
  void* storage = nullptr;  ///< Holds the bytes. Null if the memory is the program's own.
  void (*release_storage)(void*, std::size_t) = [](void* owned, std::size_t /*bytes*/) { std::free(owned); };
  std::shared_ptr<void> backing;       ///< Owns the storage of mapped or shared memory.
  std::vector<unsigned char> written;  ///< One flag per byte; empty unless writes to this memory are tracked.
  std::shared_ptr<void> inspection;    ///< The inspector's notes.
  std::string name;                    ///< A variable's name, if known.
  call_site allocated_by, released_by;
  bool is_counted = false;  ///< Included in its device's memory_use.
  bool held = true;         ///< Not freed by the program. Pool and graph blocks stay listed after that.
  bool usable = true;       ///< Allocated at this point in stream order.
  bool read_only = false;
  std::optional<texture_object> array;  ///< Set if it is a cudaArray, whose handle is its address.
  memory_advice advice;
  std::shared_ptr<pool_state> pool;
  task_pointer freed_by;
  std::weak_ptr<void> graph_keeper;
};

struct pool_state {
  int device = 0;
  bool is_default = false;
  std::uint64_t release_threshold = 0;
  std::uint64_t used = 0;
  std::uint64_t peak_used = 0;
  std::uint64_t reserved = 0;
  std::uint64_t stranded = 0;  ///< Reserved by a request that then failed.
  std::multimap<std::size_t, std::shared_ptr<allocation>> free_blocks{};
  std::set<int> peers{};  ///< Other devices that may use its memory.
};

/// The live objects of one kind, by handle.
template <class State>
class handle_table {
 public:
  /// A handle is never an address, and never used twice, so a stale one is always noticed.
  std::uintptr_t insert(std::shared_ptr<State> state) {
    live.emplace(next_ += 16, std::move(state));
    return next_;
  }

  [[nodiscard]] std::shared_ptr<State> at(const void* handle, status otherwise = status::invalid_handle) const {
    const auto found = live.find(address_of(handle));
    demand(found != live.end(), otherwise);
    return found->second;
  }

  std::map<std::uintptr_t, std::shared_ptr<State>> live;

 private:
  std::uintptr_t next_ = 0;
};

/// Weak handles to objects that a graph owns. They never collide with a handle_table's.
template <class State>
class borrowed_table {
 public:
  std::uintptr_t insert(const std::shared_ptr<State>& state) {
    if (known_.size() >= next_sweep_) {
      std::erase_if(known_, [](const auto& entry) { return entry.second.expired(); });
      next_sweep_ = 2 * known_.size();
    }
    known_.emplace(next_ += 16, state);
    return next_;
  }

  /// Null if there is none.
  [[nodiscard]] std::shared_ptr<State> find(std::uintptr_t handle) const {
    const auto found = known_.find(handle);
    return found != known_.end() ? found->second.lock() : nullptr;
  }

 private:
  std::map<std::uintptr_t, std::weak_ptr<State>> known_;
  std::size_t next_sweep_ = 0;
  std::uintptr_t next_ = 8;
};

}  // namespace curail::tools::device
