// What checked mode remembers about a graph: the allocations that it uses, and the origin of its kernels' faults.
#pragma once

#include <cstdint>
#include <curail/checked/fault_watch.hpp>
#include <curail/order/memory_checks.hpp>
#include <vector>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// Whether a capture on this stream has allocated the address, which exists only while its graph runs.
inline bool is_allocated_by_capture(const volatile void* address, cudaStream_t stream, source_location where) {
  const char* const action = "looking up a graph's memory";
  cudaGraph_t graph = this_thread.around_body;
  std::size_t count = 0;
  if (graph == nullptr) expect(get_capture_point(stream, &graph, nullptr, nullptr), action, where);
  expect(cudaGraphGetNodes(graph, nullptr, &count), action, where);
  std::vector<cudaGraphNode_t> nodes(count);
  if (count != 0) expect(cudaGraphGetNodes(graph, nodes.data(), &count), action, where);
  while (count-- > 0) {
    cudaGraphNodeType type{};
    expect(cudaGraphNodeGetType(nodes[count], &type), action, where);
    if (type != cudaGraphNodeTypeMemAlloc) continue;
    cudaMemAllocNodeParams block{};
    expect(cudaGraphMemAllocNodeGetParams(nodes[count], &block), action, where);
    if (reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(block.dptr) < block.bytesize) {
      return true;
    }
  }
  return false;
}

class checked_graph : public graph_note {
 public:
  checked_graph() noexcept {
    const lock held(list_mutex);
    older_ = std::exchange(newest, this);
    if (older_ != nullptr) older_->newer_ = this;
  }

  ~checked_graph() override {
    const lock held(list_mutex);
    (newer_ != nullptr ? newer_->older_ : newest) = older_;
    if (older_ != nullptr) older_->newer_ = newer_;
  }

  checked_graph(const checked_graph&) = delete;
  checked_graph& operator=(const checked_graph&) = delete;

  /// The note of the graph that this thread is capturing, or null.
  static checked_graph* current() {
    handle_state* const graph = this_thread.capture;
    if (graph == nullptr) return nullptr;
    if (graph->checked_note == nullptr) graph->add(graph->checked_note = new checked_graph);
    return static_cast<checked_graph*>(graph->checked_note);
  }

  /// The length given to a raw pointer, which may reach the end of its buffer.
  static constexpr std::size_t unknown_length = largest_count;

  /// Records an allocation that the capture uses. Skips an address in no allocation, and graph memory, which gets a new
  /// buffer ID at each replay.
  static void note_use(const tagged_range& range, source_location where) {
    checked_graph* const graph = current();
    if (graph == nullptr || belongs_to_graph(range.tag) || (range.bytes == 0 && !range.was_allocated())) return;
    const allocation_facts facts = facts_of(range.first);
    if (facts.bytes == 0 || contradicts(range.tag, facts) || is_stale(range.tag)) return;
    const lock held(list_mutex);
    std::vector<use>& uses = graph->uses_;
    auto place = uses.end();
    while (place != uses.begin() && place[-1].facts.number >= facts.number) --place;
    if (place == uses.end() || place->facts.number != facts.number)
      place = uses.insert(place, {facts, range.first, where});
    const std::uintptr_t end = reinterpret_cast<std::uintptr_t>(range.first) + range.bytes;
    place->end = end > place->end ? end : place->end;
  }

  /// Whether the capture's first checked launch was on this stream. Asked at each of them.
  [[nodiscard]] bool is_first_branch(cudaStream_t stream) const noexcept {
    if (first_branch_ == nullptr) first_branch_ = stream;
    return first_branch_ == stream;
  }

  /// Tells every graph that the buffer at `data` has a new size.
  static void note_resize(const void* data, std::size_t old_bytes, std::size_t new_bytes) noexcept {
    const auto first = reinterpret_cast<std::uintptr_t>(data);
    const lock held(list_mutex);
    for (checked_graph* graph = newest; graph != nullptr; graph = graph->older_) {
      const bool is_open = this_thread.capture != nullptr && this_thread.capture->checked_note == graph;
      for (use& each : graph->uses_) {
        if (first - each.facts.first >= each.facts.bytes) continue;
        if (is_open && each.end >= first + old_bytes) each.end = first + unknown_length;
        if (is_open || each.buffer == 0) each.captured_bytes = is_open ? new_bytes : old_bytes;
        each.buffer = first;
        each.present_bytes = new_bytes;
      }
    }
  }

  [[nodiscard]] origin_id origin() const noexcept { return origin_; }

  void before_replay(const stream_ref& stream, source_location where) const override {
    require_unchanged_memory(where);
    if (!is_capturing(native(stream), where)) fault_origins::note_launch(stream, origin_, where);
  }

 private:
  struct use {
    /// Whether a resize invalidated the use. A subrange that ends before its buffer does stays valid while it fits.
    [[nodiscard]] bool is_outdated() const noexcept {
      return present_bytes != captured_bytes && (end >= buffer + captured_bytes || end > buffer + present_bytes);
    }

    allocation_facts facts;
    const volatile void* address;
    source_location where;
    std::uintptr_t end = 0;
    std::uintptr_t buffer = 0;  ///< This and the sizes are 0 until the buffer is first resized.
    std::size_t captured_bytes = 0;
    std::size_t present_bytes = 0;
  };

  void require_unchanged_memory(source_location where) const {
    const lock held(list_mutex);
    for (const use& each : uses_) {
      if (facts_of(each.address).number != each.facts.number) {
        refuse(text("cannot replay the graph: the %zu bytes that it was given at %s:%u have been freed or replaced; "
                    "keep that buffer, or update the graph",
                    each.facts.bytes, each.where.file_name(), each.where.line()),
               where);
      }
      if (each.is_outdated()) {
        refuse(text("cannot replay the graph: the buffer of %zu bytes that it was given at %s:%u has been resized or "
                    "moved; update the graph",
                    each.captured_bytes, each.where.file_name(), each.where.line()),
               where);
      }
    }
  }

  CURAIL_DETAIL_PROCESS_WIDE static inline mutex list_mutex;  ///< Guards the list, and each graph's uses.
  CURAIL_DETAIL_PROCESS_WIDE static inline checked_graph* newest = nullptr;

  checked_graph* older_ = nullptr;
  checked_graph* newer_ = nullptr;
  std::vector<use> uses_;  ///< Sorted by buffer ID.
  origin_id origin_ = fault_origins::new_id();
  mutable cudaStream_t first_branch_ = nullptr;
};

// Unchecked files never include this header, so they reach these two only through dependent calls.

inline void note_use(const tagged_range& range, source_location where) { checked_graph::note_use(range, where); }

template <class T>
void note_resize(type_tag<T> /*type*/, const void* data, std::size_t old_bytes, std::size_t new_bytes) noexcept {
  checked_graph::note_resize(data, old_bytes, new_bytes);
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
