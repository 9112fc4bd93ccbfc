// What a device accepts of a launch, and how many blocks it holds at once.
#pragma once

#include <algorithm>
#include <cstddef>
#include <curail/sim/model/streams.hpp>
#include <memory>
#include <utility>

namespace curail::sim::detail {

/// A kernel on the current device.
struct kernel_limits {
  explicit kernel_limits(const void* kernel) {
    demand(kernel != nullptr, status::invalid_function);
    facts = machine().kernels->describe(kernel);
    const int warps = capability_of(capability::block_registers) / 4 / ((facts.registers + 7) / 8 * 256) * 4;
    block_threads = (std::min)({facts.most_threads, warps * 32, capability_of(capability::block_threads)});
    const auto& raised = device_at(caller.device).dynamic_shared_limits;
    dynamic_shared_bytes = raised.contains(kernel) ? raised.at(kernel)
                                                   : capability_of(capability::block_shared_bytes) -
                                                         static_cast<int>(facts.static_shared_bytes);
  }

  kernel_facts facts;
  int block_threads = 0;
  int dynamic_shared_bytes = 0;
};

inline void set_dynamic_shared_limit(const void* kernel, int bytes) {
  const auto static_bytes = static_cast<int>(kernel_limits(kernel).facts.static_shared_bytes);
  demand(bytes >= 0 && bytes <= capability_of(capability::optin_shared_bytes) - static_bytes);
  device_at(caller.device).dynamic_shared_limits[kernel] = bytes;
}

inline int blocks_per_multiprocessor(const void* kernel, int threads, std::size_t dynamic_bytes) {
  const kernel_limits limits(kernel);
  demand(threads > 0);
  if (threads > limits.block_threads || std::cmp_greater(dynamic_bytes, limits.dynamic_shared_bytes)) return 0;
  constexpr std::size_t reserved_per_block = 1024;
  const auto shared = static_cast<int>(limits.facts.static_shared_bytes + dynamic_bytes + reserved_per_block);
  return (std::min)({capability_of(capability::multiprocessor_blocks),
                     capability_of(capability::multiprocessor_threads) / ((threads + 31) / 32 * 32),
                     capability_of(capability::multiprocessor_shared_bytes) / shared});
}

/// An H100 holds at most 8 blocks of clusters on a multiprocessor.
inline int resident_blocks(const kernel_work& launch) {
  const auto cluster = static_cast<int>(launch.cluster.volume());
  const int each =
      blocks_per_multiprocessor(launch.kernel, static_cast<int>(launch.block.volume()), launch.shared_bytes);
  return (cluster > 1 ? (std::min)(each, 8) : each) * capability_of(capability::multiprocessors) / cluster * cluster;
}

inline void demand_sides(extent3 sides, capability x, capability y, capability z) {
  demand(sides.volume() != 0 && std::cmp_less_equal(sides.x, capability_of(x)) &&
         std::cmp_less_equal(sides.y, capability_of(y)) && std::cmp_less_equal(sides.z, capability_of(z)));
}

inline void demand_cluster(const kernel_work& launch) {
  const extent3 cluster = launch.cluster;
  demand(cluster.volume() == 1 ||
             (capability_of(capability::cluster_launch) != 0 && cluster.volume() != 0 && cluster.volume() <= 8 &&
              launch.grid.x % cluster.x == 0 && launch.grid.y % cluster.y == 0 && launch.grid.z % cluster.z == 0),
         status::invalid_cluster);
}

inline void validate(const kernel_work& launch) {
  const kernel_limits limits(launch.kernel);
  demand_sides(launch.grid, capability::grid_x, capability::grid_y, capability::grid_z);
  demand_sides(launch.block, capability::block_x, capability::block_y, capability::block_z);
  const auto threads = static_cast<int>(launch.block.volume());
  demand(threads <= capability_of(capability::block_threads) && threads <= limits.facts.most_threads);
  demand(threads <= limits.block_threads, status::out_of_resources);
  demand(std::cmp_less_equal(launch.shared_bytes, limits.dynamic_shared_bytes));
  demand_cluster(launch);
  if (launch.cooperative) {
    demand(capability_of(capability::cooperative_launch) != 0, status::not_supported);
    demand(std::cmp_less_equal(launch.grid.volume(), resident_blocks(launch)), status::cooperative_too_large);
  }
}

inline void submit_kernel(const stream_pointer& stream, kernel_work launch) {
  submit(stream, {.kind = work_kind::kernel, .launch = std::make_shared<const kernel_work>(std::move(launch))});
}

/// A launch that is refused breaks its stream's capture.
[[noreturn]] inline void refuse_launch(const stream_state& stream, const refusal& why) {
  if (stream.capture != nullptr) stream.capture->invalidated = true;
  throw why;
}

inline void launch_kernel(const stream_pointer& stream, kernel_work launch) {
  try {
    demand(stream->device == caller.device, status::invalid_handle);
    validate(launch);
  } catch (const refusal& refused) {
    refuse_launch(*stream, refused);
  }
  submit_kernel(stream, std::move(launch));
}

}  // namespace curail::sim::detail
