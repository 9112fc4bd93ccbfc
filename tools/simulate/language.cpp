// What the device language in <curail/sim/kernel_calls.hpp> asks of the running block.
#include <bit>
#include <cstdio>
#include <cstdlib>

#include "device/conditionals.hpp"
#include "simulate/block_runner.hpp"

uint3 threadIdx, blockIdx;
constinit dim3 blockDim, gridDim;

namespace curail::sim::detail {

constinit thread_local thread_context here;

void refuse_host_code(const char* problem) noexcept {
  static_cast<void>(std::fprintf(stderr, "curail: %s\n", problem));
  std::abort();
}

void* dynamic_shared_data() noexcept { return kernel_scope()->dynamic_shared.get(); }
unsigned dynamic_shared_bytes() noexcept { return static_cast<unsigned>(kernel_scope()->launch.shared_bytes); }
bool is_cooperative_launch() noexcept { return kernel_scope()->launch.cooperative; }
dim3 cluster_sides() noexcept { return kernel_scope()->launch.cluster; }
unsigned long long grid_id() noexcept { return running_grid_id; }
unsigned converge(site where) noexcept { return kernel_scope()->converge(where); }
void yield() noexcept { kernel_scope()->yield(); }

void end_launch(const char* reason) noexcept {
  const kernel_scope block;
  block->stop([&] { return block->running_thread() + " " + reason; });
}

void trap(const char* reason, site where) noexcept {
  const kernel_scope block;
  block->outcome.sticky = status::launch_failure;
  block->stop([&] { return block->running_thread() + " trapped (" + text(where) + "): " + reason; });
}

void fail_assertion(const char* condition, const char* file, unsigned line, const char* /*function*/) noexcept {
  const kernel_scope block;
  block->outcome.sticky = status::assertion;
  block->stop([&] {
    std::string failure =
        block->running_thread() + " failed the assertion `" + condition + "` (" + text(site{file, line, 0}) + ")";
    static_cast<void>(std::fprintf(stderr, "%s\n", failure.c_str()));  // A GPU prints it too.
    return failure;
  });
}

unsigned barrier(wait_kind kind, const char* operation, bool vote, site where) noexcept {
  return kernel_scope()->barrier(kind, operation, vote, where);
}

void fence(bool block_only) noexcept {
  const kernel_scope block;
  if (watcher != nullptr) watcher->fence(block_only);
}

void meet_in_warp(const char* operation, unsigned mask, std::uint64_t value, warp_values* received,
                  site where) noexcept {
  kernel_scope()->meet_in_warp(operation, mask, value, received, where);
}

std::uint64_t shuffle_bits(const char* operation, unsigned mask, std::uint64_t value, unsigned source, int width,
                           site where) noexcept {
  const kernel_scope block;
  if (width < 1 || width > 32 || !std::has_single_bit(static_cast<unsigned>(width))) {
    block->stop([&] {
      return "a shuffle's width is " + std::to_string(width) + ", not a power of two up to 32 (" + text(where) + ")";
    });
  }
  warp_values values;
  block->meet_in_warp(operation, mask, value, &values, where);
  if ((values.present >> source % 32 & 1) != 0) return values.of[source % 32];
  return 0x0101'0101'0101'0101U *
         (watcher != nullptr ? watcher->read_absent_lane(operation, source % 32, where) : poison);
}

void begin_atomic(const void* address, std::size_t bytes, atomic_kind kind, bool block_only,
                  const void* code) noexcept {
  if (watcher != nullptr) watcher->atomic(address, bytes, kind, block_only, code);
}

void end_atomic(bool has_changed, bool may_spin) noexcept {
  if (has_changed) here.block->outcome.spins = 0;
  if (!has_changed && may_spin) here.block->spin("an atomic", 1);
}

void begin_read_only_load(const void* address, std::size_t bytes, std::size_t alignment, const void* code) noexcept {
  if (watcher != nullptr) watcher->read_only_load(address, bytes, alignment, code);
}

void* shared_in_block(const volatile void* own, int rank, site where) noexcept {
  const kernel_scope block;
  if (static_cast<std::size_t>(rank) >= block->cluster.size()) {
    block->stop([&] {
      return "rank " + std::to_string(rank) + " is outside a cluster of " + std::to_string(block->cluster.size()) +
             " blocks (" + text(where) + ")";
    });
  }
  const block_runner& other = *block->cluster[static_cast<std::size_t>(rank)];
  const std::size_t dynamic_offset = address_of(own) - address_of(block->dynamic_shared.get());
  if (dynamic_offset < block->launch.shared_bytes)
    return static_cast<char*>(other.dynamic_shared.get()) + dynamic_offset;
  return other.file.thread_storage + (address_of(own) - address_of(block->file.thread_storage));
}

}  // namespace curail::sim::detail

void cudaGraphSetConditional(cudaGraphConditionalHandle handle, unsigned value) noexcept {
  const curail::sim::detail::kernel_scope block;
  if (curail::tools::device::set_condition(handle, value)) return;
  block->stop([&] { return block->running_thread() + " set a condition that belongs to no graph"; });
}
