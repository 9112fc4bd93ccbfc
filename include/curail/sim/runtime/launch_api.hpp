// Launches, kernel attributes and occupancy.
#pragma once

#include <algorithm>
#include <cstddef>
#include <curail/sim/execution/grid_runner.hpp>
#include <curail/sim/runtime/queues.hpp>
#include <memory>
#include <set>
#include <tuple>
#include <utility>

namespace curail::sim::detail {

inline kernel_properties properties_of(const void* kernel) {
  demand(kernel != nullptr, cudaErrorInvalidDeviceFunction);
  const auto given = machine().kernels.find(kernel);
  const kernel_properties properties = given != machine().kernels.end() ? given->second : kernel_properties();
  demand(properties.is_global, cudaErrorInvalidResourceHandle);
  demand(properties.has_code, cudaErrorNoKernelImageForDevice);
  return properties;
}

inline std::shared_ptr<const kernel_symbols> symbols_of(const void* kernel) {
  auto& known = machine().symbols[kernel];
  if (known == nullptr || known->unloads != file_holding(address_of(kernel)).unloads) {
    known = std::make_shared<const kernel_symbols>(kernel);
  }
  return known;
}

inline cudaFuncAttributes attributes_of(const void* kernel) {
  const kernel_properties properties = properties_of(kernel);
  cudaFuncAttributes attributes{};
  std::set<std::string_view> counted;
  for (const symbol& variable : symbols_of(kernel)->shared) {
    if (counted.insert(variable.name).second) attributes.sharedSizeBytes += variable.bytes;
  }
  attributes.numRegs = properties.registers;
  const int warps = attribute(cudaDevAttrMaxRegistersPerBlock) / 4 / ((properties.registers + 7) / 8 * 256) * 4;
  attributes.maxThreadsPerBlock =
      (std::min)({properties.max_threads, warps * 32, attribute(cudaDevAttrMaxThreadsPerBlock)});
  const auto& limits = device_at(caller.device).dynamic_shared_limits;
  attributes.maxDynamicSharedSizeBytes = limits.contains(kernel) ? limits.at(kernel)
                                                                 : attribute(cudaDevAttrMaxSharedMemoryPerBlock) -
                                                                       static_cast<int>(attributes.sharedSizeBytes);
  return attributes;
}

inline int blocks_per_multiprocessor(const void* kernel, int threads, std::size_t dynamic_bytes) {
  const cudaFuncAttributes attributes = attributes_of(kernel);
  demand(threads > 0);
  if (threads > attributes.maxThreadsPerBlock || std::cmp_greater(dynamic_bytes, attributes.maxDynamicSharedSizeBytes))
    return 0;
  constexpr std::size_t reserved_per_block = 1024;
  const auto shared = static_cast<int>(attributes.sharedSizeBytes + dynamic_bytes + reserved_per_block);
  return (std::min)({attribute(cudaDevAttrMaxBlocksPerMultiprocessor),
                     attribute(cudaDevAttrMaxThreadsPerMultiProcessor) / ((threads + 31) / 32 * 32),
                     attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor) / shared});
}

inline void demand_sides(dim3 sides, cudaDeviceAttr x, cudaDeviceAttr y, cudaDeviceAttr z) {
  demand(volume(sides) != 0 && std::cmp_less_equal(sides.x, attribute(x)) &&
         std::cmp_less_equal(sides.y, attribute(y)) && std::cmp_less_equal(sides.z, attribute(z)));
}

inline void validate(const kernel_launch& launch) {
  const cudaFuncAttributes attributes = attributes_of(launch.kernel);
  demand_sides(launch.grid, cudaDevAttrMaxGridDimX, cudaDevAttrMaxGridDimY, cudaDevAttrMaxGridDimZ);
  demand_sides(launch.block, cudaDevAttrMaxBlockDimX, cudaDevAttrMaxBlockDimY, cudaDevAttrMaxBlockDimZ);
  const auto threads = static_cast<int>(volume(launch.block));
  demand(threads <= attribute(cudaDevAttrMaxThreadsPerBlock) && threads <= properties_of(launch.kernel).max_threads);
  demand(threads <= attributes.maxThreadsPerBlock, cudaErrorLaunchOutOfResources);
  demand(std::cmp_less_equal(launch.shared_bytes, attributes.maxDynamicSharedSizeBytes));
  if (const dim3 cluster = launch.cluster; volume(cluster) != 1) {
    demand(attribute(cudaDevAttrClusterLaunch) != 0 && volume(cluster) != 0 && volume(cluster) <= 8 &&
               launch.grid.x % cluster.x == 0 && launch.grid.y % cluster.y == 0 && launch.grid.z % cluster.z == 0,
           cudaErrorInvalidClusterSize);
  }
  if (launch.cooperative) {
    demand(attribute(cudaDevAttrCooperativeLaunch) != 0, cudaErrorNotSupported);
    const int resident = blocks_per_multiprocessor(launch.kernel, threads, launch.shared_bytes) *
                         attribute(cudaDevAttrMultiProcessorCount);
    demand(std::cmp_less_equal(volume(launch.grid), resident), cudaErrorCooperativeLaunchTooLarge);
  }
}

inline void execute(const kernel_launch& launch) {
  machine_state& state = machine();
  const launch_outcome outcome = run_grid(launch, state.seed, state.fibers);
  if (state.finding.empty() || outcome.trapped) state.finding = outcome.finding;
  if (outcome.trapped) state.sticky = cudaErrorLaunchFailure;
}

inline void submit_launch(const cudaLaunchConfig_t& config, kernel_launch launch) {
  launch.grid = config.gridDim;
  launch.block = config.blockDim;
  launch.shared_bytes = config.dynamicSmemBytes;
  for (const auto& [id, value] : std::span(config.attrs, config.numAttrs)) {
    if (id == cudaLaunchAttributeCooperative) launch.cooperative = value.cooperative != 0;
    if (id == cudaLaunchAttributeClusterDimension)
      launch.cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
  }
  const stream_pointer stream = stream_for(config.stream);
  demand(stream->device == caller.device, cudaErrorInvalidResourceHandle);
  validate(launch);
  launch.symbols = symbols_of(launch.kernel);
  submit(stream, {operation_kind::kernel, [launch] { execute(launch); }});
}

inline cudaError_t launch_call(const cudaLaunchConfig_t* config, const kernel_launch& launch) {
  return call([&] { submit_launch(output(config), launch); }, "cudaLaunchKernelEx");
}

template <class... Parameters>
struct bound_kernel {
  static void call(const void* bound) {
    const auto& self = *static_cast<const bound_kernel*>(bound);
    std::apply(self.kernel, self.arguments);
  }

  void (*kernel)(Parameters...);
  std::tuple<Parameters...> arguments;
};

/// A kernel, given as a function or as its address.
struct kernel_address {
  kernel_address(const void* kernel) noexcept : value(kernel) {}
  template <class... Parameters>
  kernel_address(void (*kernel)(Parameters...)) noexcept : value(reinterpret_cast<const void*>(kernel)) {}

  const void* value;
};

namespace api {

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               Arguments&&... arguments) {
  using bound = bound_kernel<Parameters...>;
  kernel_launch launch;
  launch.kernel = kernel_address(kernel).value;
  launch.call = bound::call;
  const void* const stored = new bound{kernel, std::tuple<Parameters...>(std::forward<Arguments>(arguments)...)};
  launch.arguments = {stored, +[](const void* owned) { delete static_cast<const bound*>(owned); }};
  launch.argument_bytes = sizeof(bound);
  return launch_call(config, launch);
}

inline cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, kernel_address kernel) {
  return call([=] { output(attributes) = attributes_of(kernel.value); });
}

inline cudaError_t cudaFuncSetAttribute(kernel_address kernel, cudaFuncAttribute /*which*/, int bytes) {
  return call([=] {
    const auto static_bytes = static_cast<int>(attributes_of(kernel.value).sharedSizeBytes);
    demand(bytes >= 0 && bytes <= attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) - static_bytes);
    device_at(caller.device).dynamic_shared_limits[kernel.value] = bytes;
    caller.last_error = cudaSuccess;  // As CUDA 13.0 does.
  });
}

inline cudaError_t cudaFuncGetName(const char** name, kernel_address kernel) {
  return call([=] {
    properties_of(kernel.value);
    output(name) = symbols_of(kernel.value)->name.c_str();
  });
}

inline cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, kernel_address kernel, int threads,
                                                                 std::size_t dynamic_bytes) {
  return call([=] { output(blocks) = blocks_per_multiprocessor(kernel.value, threads, dynamic_bytes); });
}

inline cudaError_t cudaOccupancyMaxPotentialBlockSize(int* blocks, int* threads, kernel_address kernel,
                                                      std::size_t dynamic_bytes = 0, int most_threads = 0) {
  return call([=] {
    output(blocks) = output(threads) = 0;
    for (int size = (most_threads > 0 ? most_threads : 1024) / 32 * 32; size > 0; size -= 32) {
      const int resident =
          blocks_per_multiprocessor(kernel.value, size, dynamic_bytes) * attribute(cudaDevAttrMultiProcessorCount);
      if (resident * size <= *blocks * *threads) continue;
      *blocks = resident;
      *threads = size;
    }
  });
}

}  // namespace api
}  // namespace curail::sim::detail
