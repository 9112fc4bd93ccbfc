// Turns the parameters of a graph's node into the device's work, and back.
#pragma once

#include <span>

#include "api/copies.hpp"
#include "api/graphs.hpp"
#include "api/launches.hpp"

namespace curail::tools::api {

/// Templates, since CUDA has two structs with the same members for each of a kernel, a memset and a host function.
template <class Parameters>
work kernel_node(const Parameters& given, std::vector<cudaLaunchAttribute> attributes = {}) {
  demand_modelled(given.extra == nullptr, "arguments in `extra`");
  const cudaLaunchConfig_t config{given.gridDim, given.blockDim,    given.sharedMemBytes,
                                  nullptr,       attributes.data(), static_cast<unsigned>(attributes.size())};
  return {.kind = work_kind::kernel,
          .launch = std::make_shared<const kernel_work>(prepare_launch(config, given.func, given.kernelParams))};
}

template <class Parameters>
work set_node(const Parameters& given) {
  const unsigned size = given.elementSize;
  demand((size == 1 || size == 2 || size == 4) && address_of(given.dst) % size == 0 && given.width != 0 &&
         given.height != 0);
  const std::size_t row_bytes = given.width * size;
  work set{.kind = work_kind::set,
           .written = {given.dst, given.height > 1 ? given.pitch : row_bytes},
           .bytes = {row_bytes, given.height, 1},
           .value = static_cast<int>(given.value),
           .value_bytes = size};
  classify(set.written, set.bytes, true, true, true);
  demand(!set.written.is_pageable);
  return set;
}

template <class Parameters>
work host_node(const Parameters& given) {
  demand(given.fn != nullptr);
  return callback_work([function = given.fn, data = given.userData](status /*success*/) { function(data); }, false);
}

work copy_node(const cudaMemcpy3DParms& given);

template <class Parameters>
work allocation_node(graph_state& graph, Parameters& given) {
  const int device = device_in(given.poolProps.location);
  for (const cudaMemAccessDesc& each : std::span(given.accessDescs, given.accessDescCount)) {
    demand_modelled(device_in(each.location) == device, "access from another device");
  }
  demand(given.bytesize != 0);
  work allocation{.kind = work_kind::allocate, .memory = graph_block(graph, given.bytesize, device)};
  given.dptr = allocation.memory->data;
  return allocation;
}

work free_node(const void* pointer);

inline work event_node(work_kind kind, cudaEvent_t event) {
  return {.kind = kind, .event = machine().events.at(event, status::invalid_value)};
}

/// All kinds but an allocation, which belongs to its graph.
work any_node(const cudaGraphNodeParams& given);

cudaKernelNodeParams kernel_parameters(const work& what);
cudaMemsetParams set_parameters(const work& what) noexcept;
cudaMemcpy3DParms copy_parameters(const work& what) noexcept;

}  // namespace curail::tools::api
