// The entry points that CUDA 12.4 lacks.
#pragma once

#include "cudart/device_calls.hpp"
#include "cudart/launch_calls.hpp"

#define CURAIL_VERSION_CALLS(row)                                                                               \
  row(cudaGetDriverEntryPointByVersion) row(cudaMemcpyBatchAsync) row(cudaStreamGetDevice) row(__cudaGetKernel) \
      row(__cudaLaunchKernel)

namespace curail::emulator::exported {

using namespace runtime_api;

inline constexpr auto& __cudaGetKernel = runtime_api::cudaGetKernel;
inline constexpr auto& __cudaLaunchKernel = runtime_api::cudaLaunchKernel;

inline cudaError_t cudaMemcpyBatchAsync(void* const* to, const void* const* from, const std::size_t* bytes,
                                        std::size_t count, cudaMemcpyAttributes* attributes, std::size_t* firsts,
                                        std::size_t kinds, cudaStream_t handle) {
  return offer(__func__, [=] {
    const model::stream_pointer stream = stream_for(handle);
    demand(!stream->legacy && to != nullptr && from != nullptr && bytes != nullptr && attributes != nullptr &&
           kinds != 0 && output(firsts) == 0 && count != 0 && std::find(bytes, bytes + count, 0) == bytes + count);
    for (const cudaMemcpyAttributes& each : std::span(attributes, kinds))
      demand(each.srcAccessOrder >= cudaMemcpySrcAccessOrderStream &&
             each.srcAccessOrder <= cudaMemcpySrcAccessOrderAny);
    model::refuse_if_capturing(*stream);
    for (std::size_t index = 0, kind = 0; index < count; ++index) {
      while (kind + 1 < kinds && firsts[kind + 1] <= index) ++kind;
      // The model reads a pageable source during the call, and any other in the stream's order.
      const bool is_pageable = model::allocation_holding(from[index]) == nullptr;
      const cudaMemcpySrcAccessOrder order = attributes[kind].srcAccessOrder;
      if (is_pageable && order == cudaMemcpySrcAccessOrderStream) model::run_until(model::end_of(stream));
      model::copy(to[index], from[index], bytes[index], cudaMemcpyDefault, handle, false);
      if (!is_pageable && order == cudaMemcpySrcAccessOrderDuringApiCall) model::run_until(model::end_of(stream));
    }
  });
}

}  // namespace curail::emulator::exported
