#include "device/launches.hpp"

#include <algorithm>

namespace curail::tools::device {
namespace {

void demand_sides(const char* what, extent3 sides, capability x, capability y, capability z) {
  const auto side = [](capability which) { return static_cast<std::size_t>(capability_of(which)); };
  const extent3 most{side(x), side(y), side(z)};
  demand(sides.x - 1 < most.x && sides.y - 1 < most.y && sides.z - 1 < most.z, status::invalid_value,
         [=] { return std::string(what) + " of " + text_of(sides) + " is outside 1 x 1 x 1 to " + text_of(most); });
}

void demand_at_most(std::size_t value, int limit, const char* what, status otherwise = status::invalid_value) {
  demand(std::cmp_less_equal(value, limit), otherwise, [=] {
    return "it has " + std::to_string(value) + ' ' + what + ", and the limit is " + std::to_string(limit);
  });
}

}  // namespace

kernel_limits::kernel_limits(const void* kernel) {
  demand(kernel != nullptr, status::invalid_function);
  facts = machine().kernels->describe(kernel);
  // Each quarter of a multiprocessor has its own registers, and gives them to warps in units of 256.
  warps = capability_of(capability::block_registers) / 4 / ((facts.registers + 7) / 8 * 256) * 4;
  block_threads = std::min({facts.most_threads, warps * 32, capability_of(capability::block_threads)});
  const auto& raised = context_of(caller.device).dynamic_shared_limits;
  dynamic_shared_bytes = raised.contains(kernel) ? raised.at(kernel)
                                                 : capability_of(capability::block_shared_bytes) -
                                                       static_cast<int>(facts.static_shared_bytes);
}

void set_dynamic_shared_limit(const void* kernel, int bytes) {
  const auto static_bytes = static_cast<int>(kernel_limits(kernel).facts.static_shared_bytes);
  demand(bytes >= 0 && bytes <= capability_of(capability::optin_shared_bytes) - static_bytes);
  context_of(caller.device).dynamic_shared_limits[kernel] = bytes;
}

int blocks_per_multiprocessor(const void* kernel, int threads, std::size_t dynamic_bytes) {
  const kernel_limits limits(kernel);
  demand(threads > 0);
  if (threads > capability_of(capability::block_threads) ||
      std::cmp_greater(dynamic_bytes, limits.dynamic_shared_bytes))
    return 0;
  constexpr std::size_t reserved_per_block = 1024;
  const auto shared =
      static_cast<int>(limits.facts.static_shared_bytes + dynamic_bytes + reserved_per_block + 127) / 128 * 128;
  const int warps = (threads + 31) / 32;
  return std::min({capability_of(capability::multiprocessor_blocks), limits.warps / warps,
                   capability_of(capability::multiprocessor_threads) / (warps * 32),
                   capability_of(capability::multiprocessor_shared_bytes) / shared});
}

int resident_blocks(const kernel_work& launch) {
  const auto cluster = static_cast<int>(launch.cluster.volume());
  const int each =
      blocks_per_multiprocessor(launch.kernel, static_cast<int>(launch.block.volume()), launch.shared_bytes);
  return (cluster > 1 ? std::min(each, 8) : each) * capability_of(capability::multiprocessors) / cluster * cluster;
}

std::size_t most_cluster_blocks(const void* kernel) {
  return context_of(caller.device).large_clusters.contains(kernel) ? 16 : 8;
}

bool has_valid_cluster(const kernel_work& launch) {
  const extent3 cluster = launch.cluster;
  return cluster.volume() == 1 ||
         (capability_of(capability::cluster_launch) != 0 && cluster.volume() != 0 &&
          cluster.volume() <= most_cluster_blocks(launch.kernel) && launch.grid.x % cluster.x == 0 &&
          launch.grid.y % cluster.y == 0 && launch.grid.z % cluster.z == 0);
}

void apply_directives(kernel_work& launch) {
  const kernel_facts facts = kernel_limits(launch.kernel).facts;
  const std::optional<extent3> cluster = facts.required_cluster;
  demand(cluster ? !launch.has_clusters || launch.cluster == *cluster : launch.has_clusters || !facts.needs_cluster,
         status::invalid_cluster, [] { return "its clusters are not those that the kernel declares"; });
  launch.has_clusters = launch.has_clusters || cluster;
  launch.cluster = cluster.value_or(launch.cluster);
  if (facts.largest_cluster) {
    demand_at_most(launch.cluster.volume(), static_cast<int>(facts.largest_cluster->x), "blocks in a cluster",
                   status::invalid_cluster);
  }
  const extent3 block = facts.required_block.value_or(launch.block);
  demand(block == launch.block, status::invalid_value,
         [&] { return "the kernel needs a block of " + text_of(block) + ", not " + text_of(launch.block); });
}

void validate(const kernel_work& launch) {
  const kernel_limits limits(launch.kernel);
  demand_sides("a grid", launch.grid, capability::grid_x, capability::grid_y, capability::grid_z);
  demand_sides("a block", launch.block, capability::block_x, capability::block_y, capability::block_z);
  const std::size_t threads = launch.block.volume();
  demand_at_most(threads, std::min(capability_of(capability::block_threads), limits.facts.most_threads),
                 "threads in a block");
  demand_at_most(threads, limits.block_threads, "threads in a block for its registers", status::out_of_resources);
  demand_at_most(launch.shared_bytes, limits.dynamic_shared_bytes, "bytes of dynamic shared memory");
  demand(has_valid_cluster(launch), status::invalid_cluster, [&] {
    return "a cluster of " + text_of(launch.cluster) + " must have 1 to " +
           std::to_string(most_cluster_blocks(launch.kernel)) + " blocks, and divide the grid of " +
           text_of(launch.grid);
  });
  if (launch.cooperative) {
    demand(capability_of(capability::cooperative_launch) != 0, status::not_supported);
    demand_at_most(launch.grid.volume(), resident_blocks(launch), "cooperating blocks", status::cooperative_too_large);
  }
}

void refuse_launch(const stream_state& stream, refusal why, const char* kernel) {
  if (stream.capture != nullptr) stream.capture->invalidated = true;
  if (why.mistake.empty())
    why.mistake =
        "its kernel, arguments or attributes are invalid (error " + std::to_string(static_cast<int>(why.code)) + ')';
  why.mistake = "a launch that CUDA refuses: " + why.mistake;
  why.kernel = kernel;
  throw why;
}

}  // namespace curail::tools::device
