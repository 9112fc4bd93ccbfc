#include "api/toolkit/node_work.hpp"

namespace curail::tools::api {

work copy_node(const cudaMemcpy3DParms& given) {
  demand_modelled(given.srcArray == nullptr && given.dstArray == nullptr, "an array");
  work copy{.kind = work_kind::copy,
            .written = side_at(given.dstPtr, given.dstPos, given.extent),
            .read = side_at(given.srcPtr, given.srcPos, given.extent),
            .bytes = {given.extent.width, given.extent.height, given.extent.depth}};
  const copy_direction claimed = direction_of(given.kind);
  demand(copy.bytes.volume() != 0);
  classify(copy.written, copy.bytes, true, true);
  if (classify(copy.read, copy.bytes, true, false) == memory_kind::pinned) copy.pinned_source = copy.read;
  demand(!(claimed.to_device && copy.written.is_pageable) && !(claimed.from_device && copy.read.is_pageable));
  return copy;
}

work free_node(const void* pointer) {
  const std::shared_ptr<allocation> block = allocation_holding(pointer);
  demand(block != nullptr && block->data == pointer && block->from == origin::graph);
  return release_of(block);
}

work any_node(const cudaGraphNodeParams& given) {
  switch (given.type) {
    case cudaGraphNodeTypeKernel: return kernel_node(given.kernel);
    case cudaGraphNodeTypeMemcpy: return copy_node(given.memcpy.copyParams);
    case cudaGraphNodeTypeMemset: return set_node(given.memset);
    case cudaGraphNodeTypeHost: return host_node(given.host);
    case cudaGraphNodeTypeGraph: return child_node(given.graph.graph);
    case cudaGraphNodeTypeWaitEvent: return event_node(work_kind::wait, given.eventWait.event);
    case cudaGraphNodeTypeEventRecord: return event_node(work_kind::record, given.eventRecord.event);
    case cudaGraphNodeTypeMemFree: return free_node(given.free.dptr);
    default: demand_modelled(given.type == cudaGraphNodeTypeEmpty, "this type of node"); return {};
  }
}

cudaKernelNodeParams kernel_parameters(const work& what) {
  const kernel_work& launch = *what.launch;
  const auto narrowed = [](extent3 wide) {
    return dim3(static_cast<unsigned>(wide.x), static_cast<unsigned>(wide.y), static_cast<unsigned>(wide.z));
  };
  return {const_cast<void*>(launch.kernel),
          narrowed(launch.grid),
          narrowed(launch.block),
          static_cast<unsigned>(launch.shared_bytes),
          const_cast<void**>(launch.parameters.data()),
          nullptr};
}

cudaMemsetParams set_parameters(const work& what) noexcept {
  return {what.written.data,
          what.written.pitch,
          static_cast<unsigned>(what.value),
          what.value_bytes,
          what.bytes.x / what.value_bytes,
          what.bytes.y};
}

cudaMemcpy3DParms copy_parameters(const work& what) noexcept {
  const auto side = [&](const box& from) {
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

work node_from(graph_state& graph, cudaGraphNodeParams& given) {
  return given.type == cudaGraphNodeTypeMemAlloc ? allocation_node(graph, given.alloc) : any_node(given);
}

}  // namespace curail::tools::api
