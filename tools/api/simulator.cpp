// The simulator's side of api/front.hpp, and the entry points behind <curail/sim/overloads.hpp>.
#include <memory>

#include "api/launches.hpp"
#include "report/symbols.hpp"

namespace curail::tools::api {

error_text describe_error(cudaError_t error) noexcept {
#define CURAIL_TEXT(name, number, description) \
  case name: return {#name, description};
  switch (error) { CURAIL_DETAIL_ERRORS(CURAIL_TEXT) }
  return {"unrecognized error code", "unrecognized error code"};
}

void add_attributes() {}
void add_properties(cudaDeviceProp& /*to*/, int /*device*/) {}
void* driver_function(std::string_view /*name*/, unsigned /*version*/) { return nullptr; }

work node_from(graph_state& /*graph*/, cudaGraphNodeParams& /*given*/) {
  throw refusal{status::not_supported, "any node but a conditional one"};
}

}  // namespace curail::tools::api

using namespace curail::tools::api;

cudaError_t cudaOccupancyMaxPotentialBlockSize(int* blocks, int* threads, const void* kernel, std::size_t dynamic_bytes,
                                               int most_threads) {
  return call(__func__, [=] {
    std::tie(output(blocks), output(threads)) =
        fullest_launch(kernel, most_threads, [=](int) { return dynamic_bytes; });
  });
}

namespace curail::sim::detail {
namespace {

std::shared_ptr<const bound_call> owned(bound_call bound) {
  return {new bound_call(bound), [](const bound_call* last) { last->destroy(last->closure), delete last; }};
}

}  // namespace

cudaError_t launch_bound(const cudaLaunchConfig_t* config, const void* kernel, bound_call bound) {
  std::shared_ptr<const bound_call> closure = owned(bound);
  void* arguments[] = {&closure};
  return launch_as("cudaLaunchKernelEx", config, kernel, arguments);
}

cudaError_t launch_bound_unseen(cudaStream_t stream, bound_call bound) {
  bound.is_unseen = true;
  kernel_work launch;
  launch.arguments = owned(bound);
  const machine_lock lock;
  try {
    submit_kernel(stream_for(stream), std::move(launch));
  } catch (const refusal& refused) {
    return static_cast<cudaError_t>(refused.code);
  }
  return cudaSuccess;
}

const void* listed(const void* variable, std::size_t bytes) {
  const machine_lock lock;
  if (const auto known = allocation_holding(variable); known != nullptr && known->from == origin::variable) {
    if (known->kind == memory_kind::device) known->device = caller.device;
  } else if (tools::file_holding(address_of(variable)).path != nullptr) {
    list_memory(variable, bytes, memory_kind::device, origin::variable, caller.device);
  }
  return variable;
}

void list_managed(const char* first, const char* end) {
  const machine_lock lock;
  if (first != end) list_memory(first, address_of(end) - address_of(first), memory_kind::managed, origin::variable, 0);
}

}  // namespace curail::sim::detail
