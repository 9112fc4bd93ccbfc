// Instantiated graphs. Destroying one with a conditional node synchronises the device and blocks every thread's CUDA
// calls, so it is deferred until the next device wait.
#pragma once

#include <curail/core/count.hpp>
#include <curail/core/system.hpp>
#include <curail/runtime/grid_id_lock.hpp>
#include <curail/runtime/shared_handle.hpp>
#include <curail/runtime/waits.hpp>
#include <utility>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// The first non-null result of describe(type) over the graph's nodes, or null.
[[gnu::noinline]] inline const char* find_node(cudaGraph_t graph, const char* (*describe)(cudaGraphNodeType),
                                               const char* action, source_location where) {
  std::size_t count = 0;
  expect(cudaGraphGetNodes(graph, nullptr, &count), action, where);
  small_vector<cudaGraphNode_t> nodes;
  while (nodes.size() < count) nodes.push_back(nullptr);
  if (count != 0) expect(cudaGraphGetNodes(graph, nodes.begin(), &count), action, where);
  for (cudaGraphNode_t node : nodes) {
    cudaGraphNodeType type{};
    expect(cudaGraphNodeGetType(node, &type), action, where);
    if (const char* const found = describe(type)) return found;
  }
  return nullptr;
}

/// Graphs awaiting destruction. One list per module, since destroying one runs its host functions' destructors.
class CURAIL_DETAIL_LOCAL retired_graphs {
 public:
  /// A full list is destroyed at once.
  static constexpr std::size_t most = 256;

  [[gnu::noinline]] static void add(cudaGraphExec_t handle, int device, context_life context) noexcept {
    static const destroy_at_unload leaving;
    bool is_full = false;
    {
      const lock held(list_mutex);
      if (count < most) all[count++] = {handle, device, context}, handle = nullptr;
      is_full = count == most || has_left;
    }
    after_device_wait.store(has_left ? nullptr : destroy_those_of);
    if (handle != nullptr) destroy({handle, device, context});
    if (is_full) destroy_those_of(any_device);
  }

 private:
  struct retired {
    cudaGraphExec_t handle;
    int device;
    context_life context;
  };

  struct destroy_at_unload {
    ~destroy_at_unload() {
      has_left = true;
      after_device_wait.store(nullptr);
      if (os::getpid() == process) destroy_those_of(any_device);
    }
    pid_t process = os::getpid();
  };

  static void destroy(const retired& graph) noexcept {
    if (!graph.context.has_ended())
      release_on(graph.device, "destroying a graph", [&] { return cudaGraphExecDestroy(graph.handle); });
  }

  static void destroy_those_of(int device) noexcept {
    for (std::size_t index = most; index-- > 0;) {
      retired next{};
      {
        const lock held(list_mutex);
        if (count == 0) return;
        index = smaller(index, count - 1);
        if (device != any_device && all[index].device != device) continue;
        next = std::exchange(all[index], all[count - 1]);
        --count;
      }
      destroy(next);
    }
  }

  static inline mutex list_mutex;
  static inline retired all[most];
  static inline std::size_t count = 0;
  static inline bool has_left = false;
};

class graph_executable {
 public:
  graph_executable() noexcept = default;

  /// On the current device.
  [[gnu::noinline]] graph_executable(cudaGraph_t definition, source_location where) {
    const char* const action = "instantiating a graph";
    const auto loop = [](cudaGraphNodeType type) { return type == cudaGraphNodeTypeConditional ? "" : nullptr; };
    const relaxed_capture_mode relaxed;
    has_conditional_ = find_node(definition, loop, action, where) != nullptr;
    const grid_id_lock in_order;
    handle = shared_handle<cudaGraphExec_t>::create(action, where, [=](cudaGraphExec_t* made) {
      return cudaGraphInstantiateWithFlags(made, definition, cudaGraphInstantiateFlagUseNodePriority);
    });
    if (has_conditional_) context_ = context_life::current();
  }

  graph_executable(graph_executable&&) noexcept = default;
  graph_executable& operator=(graph_executable other) noexcept {
    std::swap(handle, other.handle);
    std::swap(has_conditional_, other.has_conditional_);
    std::swap(context_, other.context_);
    return *this;
  }

  ~graph_executable() {
    const int device = handle.device();
    if (has_conditional_ && handle.get() != nullptr) retired_graphs::add(handle.release(), device, context_);
  }

  shared_handle<cudaGraphExec_t> handle;

 private:
  bool has_conditional_ = false;
  context_life context_;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
