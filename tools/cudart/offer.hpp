// The frame of the entry points that the simulator lacks. One of the same name hides the simulator's.
#pragma once

#include <cuda_runtime_api.h>

// CUDA 12 renames these.
#undef cudaGetDeviceProperties
#undef cudaStreamGetCaptureInfo

#include <curail/sim/runtime/copy_api.hpp>
#include <curail/sim/runtime/device_api.hpp>
#include <curail/sim/runtime/graph_api.hpp>
#include <curail/sim/runtime/launch_api.hpp>
#include <curail/sim/runtime/memory_api.hpp>
#include <curail/sim/runtime/pool_api.hpp>
#include <curail/sim/runtime/stream_api.hpp>

#include "cudart/executor.hpp"

namespace curail::emulator::runtime_api {

using namespace model::api;
using model::call_kind, model::caller, model::demand, model::demand_flags, model::demand_modelled, model::machine,
    model::output, model::status, model::stream_for;

/// `name` is the caller's __func__.
template <call_kind Kind = call_kind::ordinary, class Body>
cudaError_t offer(const char* name, const Body& body) {
  return model::call<Kind>({name, nullptr}, body);
}

}  // namespace curail::emulator::runtime_api
