// Configs sized by what the current device can hold. Each asks CUDA, so make it once and launch it many times.
#pragma once

#include <cstddef>
#include <curail/launch/preparation.hpp>

namespace curail::inline CURAIL_DETAIL_ABI {
namespace detail {

template <class... Parameters>
CURAIL_DETAIL_LOCAL launch_shape best_block(void (*kernel)(Parameters...), std::size_t shared_bytes,
                                            source_location where) {
  launch_plan plan{1, 1, where};
  plan.shared_count = shared_bytes;
  const launch_request launch{plan, reinterpret_cast<const void*>(kernel)};
  int blocks = 0;
  int threads = 0;
  expect_launch_step(launch,
                     cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, kernel, allow_shared_memory(launch)));
  return threads;
}

/// Sizes the grid to the resident blocks. If none fits, the grid is unchanged and the launch reports why.
CURAIL_DETAIL_LOCAL inline void fit_grid(launch_plan& plan) {
  const launch_request launch{plan, plan.resident_kernel};
  const std::size_t count = count_resident_blocks(launch, allow_shared_memory(launch));
  if (count != 0) plan.grid = {count / plan.cluster.y / plan.cluster.z, plan.cluster.y, plan.cluster.z};
}

/// Refits only cooperative and cluster launches. A plain one keeps the grid that its caller may have read.
CURAIL_DETAIL_LOCAL inline void refit_grid(launch_plan& plan) noexcept {
  if (!plan.cooperative && plan.cluster.size() == 1) return;
  try {
    fit_grid(plan);
  } catch (const error&) {  // Options are noexcept. One cluster is a valid grid, or else the launch reports why.
    plan.grid = plan.cluster;
  }
}

CURAIL_DETAIL_LOCAL inline launch_plan resident_plan(const void* kernel, launch_shape block, std::size_t shared_bytes,
                                                     source_location where) {
  launch_plan plan{1, block, where};
  plan.shared_count = shared_bytes;
  plan.resident_kernel = kernel;
  plan.refit = refit_grid;
  plan.grid = plan.cluster = declared_cluster({plan, kernel});
  fit_grid(plan);
  return plan;
}

}  // namespace detail

/// A config with as many blocks as the current device can hold at once: the grid for a grid-stride loop or a
/// cooperative launch. With `.cooperative()` or `.cluster`, the grid is fitted again after each option, so it may
/// shrink. It asks CUDA, so make it once and launch it many times.
template <auto Block, class... Parameters>
CURAIL_DETAIL_LOCAL launch_config<detail::constant_shape<Block, is_valid_launch(1, Block)>> resident(
    void (*kernel)(Parameters...), detail::any_count shared_bytes = 0,
    source_location where = source_location::current()) {
  detail::refuse_constant_shape<validate_launch(1, Block)>();
  return decltype(resident<Block>(kernel))(
      detail::resident_plan(reinterpret_cast<const void*>(kernel), Block, shared_bytes.value, where));
}

/// A config with the block size that gives the kernel its highest occupancy, and as many blocks as the current device
/// can hold at once. It asks CUDA, so make it once and launch it many times.
template <class... Parameters>
CURAIL_DETAIL_LOCAL launch_config<> resident(void (*kernel)(Parameters...), detail::any_count shared_bytes = 0,
                                             source_location where = source_location::current()) {
  const launch_shape block = detail::best_block(kernel, shared_bytes.value, where);
  return launch_config<>(
      detail::resident_plan(reinterpret_cast<const void*>(kernel), block, shared_bytes.value, where));
}

/// A config that gives each of `count` elements a thread, with the block size that gives the kernel its highest
/// occupancy. It asks CUDA, so make it once and launch it many times.
template <class... Parameters>
CURAIL_DETAIL_LOCAL launch_config<> cover(detail::any_count count, void (*kernel)(Parameters...),
                                          detail::any_count shared_bytes = 0,
                                          source_location where = source_location::current()) {
  const launch_shape block = detail::best_block(kernel, shared_bytes.value, where);
  detail::launch_plan plan = detail::covering({count.value, 1, 1}, 1, block, where);
  plan.grid =
      detail::whole_clusters(plan.grid, detail::declared_cluster({plan, reinterpret_cast<const void*>(kernel)}), 1);
  return launch_config<>(plan).shared<char>(shared_bytes);
}

}  // namespace curail::inline CURAIL_DETAIL_ABI
