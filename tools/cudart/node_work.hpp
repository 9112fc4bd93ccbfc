// Turns the parameters of a graph's node into the model's work, and back.
#pragma once

#include "cudart/launch_calls.hpp"
#include "cudart/memory_calls.hpp"

namespace curail::emulator::runtime_api {

/// CUDA has two structs with the same members for each of a kernel, a memset and a host function.
template <class Parameters>
model::work kernel_node(const Parameters& given, std::vector<cudaLaunchAttribute> attributes = {}) {
  demand_modelled(given.extra == nullptr, "arguments in `extra`");
  const cudaLaunchConfig_t config{given.gridDim, given.blockDim,    given.sharedMemBytes,
                                  nullptr,       attributes.data(), static_cast<unsigned>(attributes.size())};
  return {.kind = model::work_kind::kernel,
          .launch = std::make_shared<const model::kernel_work>(bound(config, given.func, given.kernelParams))};
}

template <class Parameters>
model::work set_node(const Parameters& given) {
  const unsigned size = given.elementSize;
  demand((size == 1 || size == 2 || size == 4) && model::address_of(given.dst) % size == 0 && given.width != 0 &&
         given.height != 0);
  const std::size_t row_bytes = given.width * size;
  model::work set{.kind = model::work_kind::set,
                  .written = {given.dst, given.height > 1 ? given.pitch : row_bytes},
                  .bytes = {row_bytes, given.height, 1},
                  .value = static_cast<int>(given.value),
                  .value_bytes = size};
  model::classify(set.written, set.bytes, true, true, true);
  demand(!set.written.is_pageable);
  return set;
}

template <class Parameters>
model::work host_node(const Parameters& given) {
  demand(given.fn != nullptr);
  return model::callback_work([function = given.fn, data = given.userData](status /*success*/) { function(data); },
                              false);
}

inline model::work copy_node(const cudaMemcpy3DParms& given) {
  demand_modelled(given.srcArray == nullptr && given.dstArray == nullptr, "an array");
  model::work copy{.kind = model::work_kind::copy,
                   .written = model::side_at(given.dstPtr, given.dstPos, given.extent),
                   .read = model::side_at(given.srcPtr, given.srcPos, given.extent),
                   .bytes = {given.extent.width, given.extent.height, given.extent.depth}};
  const model::copy_direction claimed = model::direction_of(given.kind);
  demand(copy.bytes.volume() != 0);
  model::classify(copy.written, copy.bytes, true, true);
  if (model::classify(copy.read, copy.bytes, true, false) == model::memory_kind::pinned) copy.pinned_source = copy.read;
  demand(!(claimed.to_device && copy.written.is_pageable) && !(claimed.from_device && copy.read.is_pageable));
  return copy;
}

template <class Parameters>
model::work allocation_node(model::graph_state& graph, Parameters& given) {
  const int device = device_in(given.poolProps.location);
  for (const cudaMemAccessDesc& each : std::span(given.accessDescs, given.accessDescCount)) {
    demand_modelled(device_in(each.location) == device, "access from another device");
  }
  demand(given.bytesize != 0);
  model::work allocation{.kind = model::work_kind::allocate,
                         .memory = model::graph_block(graph, given.bytesize, device)};
  given.dptr = allocation.memory->data;
  return allocation;
}

inline model::work free_node(const void* pointer) {
  const std::shared_ptr<model::allocation> block = model::allocation_holding(pointer);
  demand(block != nullptr && block->data == pointer && block->from == model::origin::graph);
  return model::release_of(block);
}

inline model::work event_node(model::work_kind kind, cudaEvent_t event) {
  return {.kind = kind, .event = machine().events.at(event, status::invalid_value)};
}

inline model::work child_node(cudaGraph_t child) {
  demand(!model::is_unique(model::graph_for(child)), status::not_supported);
  return {.kind = model::work_kind::graph, .nested = model::copy_of(model::graph_for(child))};
}

/// All kinds but an allocation, which belongs to its graph.
inline model::work any_node(const cudaGraphNodeParams& given) {
  switch (given.type) {
    case cudaGraphNodeTypeKernel: return kernel_node(given.kernel);
    case cudaGraphNodeTypeMemcpy: return copy_node(given.memcpy.copyParams);
    case cudaGraphNodeTypeMemset: return set_node(given.memset);
    case cudaGraphNodeTypeHost: return host_node(given.host);
    case cudaGraphNodeTypeGraph: return child_node(given.graph.graph);
    case cudaGraphNodeTypeWaitEvent: return event_node(model::work_kind::wait, given.eventWait.event);
    case cudaGraphNodeTypeEventRecord: return event_node(model::work_kind::record, given.eventRecord.event);
    case cudaGraphNodeTypeMemFree: return free_node(given.free.dptr);
    default: demand_modelled(given.type == cudaGraphNodeTypeEmpty, "this type of node"); return {};
  }
}

inline void demand_plain_edges(const cudaGraphEdgeData* edges, std::size_t count) {
  for (const cudaGraphEdgeData& each : std::span(edges, edges != nullptr ? count : 0)) {
    demand_modelled(each.from_port == 0 && each.to_port == 0 && each.type == cudaGraphDependencyTypeDefault,
                    "data for edges");
  }
}

inline cudaKernelNodeParams kernel_parameters(const model::work& what) {
  const model::kernel_work& launch = *what.launch;
  const auto narrowed = [](model::extent3 wide) {
    return dim3(static_cast<unsigned>(wide.x), static_cast<unsigned>(wide.y), static_cast<unsigned>(wide.z));
  };
  return {const_cast<void*>(launch.kernel),
          narrowed(launch.grid),
          narrowed(launch.block),
          static_cast<unsigned>(launch.shared_bytes),
          const_cast<void**>(bound_in(launch).pointers.data()),
          nullptr};
}

inline cudaMemsetParams set_parameters(const model::work& what) noexcept {
  return {what.written.data,
          what.written.pitch,
          static_cast<unsigned>(what.value),
          what.value_bytes,
          what.bytes.x / what.value_bytes,
          what.bytes.y};
}

inline cudaMemcpy3DParms copy_parameters(const model::work& what) noexcept {
  const auto side = [&](const model::box& from) {
    return cudaPitchedPtr{from.data, from.pitch, what.bytes.x, std::max(from.slice_pitch / from.pitch, what.bytes.y)};
  };
  return {nullptr,
          {},
          side(what.read),
          nullptr,
          {},
          side(what.written),
          {what.bytes.x, what.bytes.y, what.bytes.z},
          cudaMemcpyDefault};
}

}  // namespace curail::emulator::runtime_api
