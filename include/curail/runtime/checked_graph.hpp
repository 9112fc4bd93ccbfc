// What checked mode remembers about a graph: the allocations that it uses, and the origin of its kernels' faults.
#pragma once

#include <cstdint>
#include <curail/runtime/fault_origins.hpp>
#include <curail/runtime/memory_checks.hpp>
#include <vector>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// Whether a capture on this stream has allocated the address, which exists only while its graph runs.
inline bool is_allocated_by_capture(const volatile void* address, cudaStream_t stream, source_location where) {
  const char* const action = "looking up a graph's memory";
  cudaGraph_t graph = nullptr;
  std::size_t count = 0;
  expect(get_capture_point(stream, &graph, nullptr, nullptr), action, where);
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
  /// That of the graph which this thread is capturing, or null.
  static checked_graph* current() {
    handle_state* const graph = this_thread.capture;
    if (graph == nullptr) return nullptr;
    if (graph->checked_note == nullptr) graph->add(graph->checked_note = new checked_graph);
    return static_cast<checked_graph*>(graph->checked_note);
  }

  /// Does nothing outside a capture, or for an address that is in no allocation.
  static void note_use(const volatile void* address, source_location where) {
    checked_graph* const graph = current();
    const allocation_facts facts = graph != nullptr ? facts_of(address) : allocation_facts();
    if (facts.bytes == 0) return;
    std::vector<use>& uses = graph->uses_;
    auto place = uses.end();
    while (place != uses.begin() && place[-1].facts.number >= facts.number) --place;
    if (place == uses.end() || place->facts.number != facts.number) uses.insert(place, {facts, address, where});
  }

  [[nodiscard]] origin_id origin() const noexcept { return origin_; }

  void before_replay(const stream_ref& stream, source_location where) const override {
    for (const auto& [facts, address, captured_at] : uses_) {
      if (facts_of(address).number == facts.number) continue;
      refuse(text("cannot replay the graph: the %zu bytes that it was given at %s:%u have been freed or replaced; "
                  "keep that buffer, or update the graph",
                  facts.bytes, captured_at.file_name(), captured_at.line()),
             where);
    }
    if (!is_capturing(stream.get(), where)) fault_origins::note_launch(stream.get(), owner_of(stream), origin_, where);
  }

 private:
  struct use {
    allocation_facts facts;
    const volatile void* address;
    source_location where;
  };

  std::vector<use> uses_;  ///< By number.
  origin_id origin_ = fault_origins::new_id();
};

/// Notes an owner or view, unless its memory is a graph's own, which gets a new number at each replay.
inline void note_use(const tagged_range& range, source_location where) {
  if (range.bytes != 0 && !range.tag.is_unnumbered()) checked_graph::note_use(range.first, where);
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
