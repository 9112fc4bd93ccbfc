// What only the simulator does with a kernel.
#include <cooperative_groups.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <numeric>
#include <string>
#include <vector>

#include "support/simulator.hpp"

namespace execution_test {

#define CHECK_FINDING(...) CHECK_SAYS(cr::error, cr::synchronize(), __VA_ARGS__)

__global__ void note_order(cr::device_span<int> order, int* next) {
  order[atomicAdd(next, 1)] = static_cast<int>(cr::global_index());
}

std::vector<int> order_with_seed(std::uint64_t seed) {
  cr::sim::set_seed(seed);
  cr::device_buffer<int> order(12 * 40);
  cr::device_value<int> next;
  cr::launch<12, 40>(note_order, order, next);
  return order.to_vector();
}

SIMULATOR_CASE("a seed permutes blocks and threads, the same way each time") {
  std::vector<int> in_order(12 * 40);
  std::iota(in_order.begin(), in_order.end(), 0);
  CHECK(order_with_seed(0) == in_order);
  const std::vector<int> permuted = order_with_seed(5);
  CHECK(permuted == order_with_seed(5));
  CHECK(permuted != order_with_seed(6));
  CHECK(std::is_permutation(permuted.begin(), permuted.end(), in_order.begin()));
  CHECK(!std::is_sorted(permuted.begin(), permuted.begin() + 40));
  CHECK(!std::is_sorted(permuted.begin(), permuted.end(), [](int left, int right) { return left / 40 < right / 40; }));
}

__global__ void read_fresh(cr::device_span<unsigned> seen) {
  __shared__ volatile unsigned fixed;
  seen[3 * blockIdx.x] = fixed;
  seen[(3 * blockIdx.x) + 1] = cr::dynamic_shared<unsigned>()[0];
  seen[(3 * blockIdx.x) + 2] = __shfl_sync(1, 0U, 5);
  fixed = cr::dynamic_shared<unsigned>()[0] = 0;
}

SIMULATOR_CASE("fresh memory and absent lanes are poisoned") {
  cr::device_buffer<unsigned> seen(7, cr::uninitialized);
  cr::launch(cr::config<2, 1>().shared<unsigned>(1), read_fresh, seen);
  CHECK(seen.to_vector() == std::vector(7, 0xFEFEFEFEU));
}

enum class mistake {
  split_barrier,
  barrier_and_warp,
  masks,
  own_lane,
  width,
  spin,
  grid_exit,
  grid_plain,
  cluster_rank
};

constexpr int first_line = __LINE__;
__global__ void blunder(mistake which, int* flag) {
  const bool odd = blockIdx.x == 1 && threadIdx.x == 3;
  switch (which) {
    case mistake::split_barrier: odd ? __syncthreads() : __syncthreads(); break;  // NOLINT(bugprone-branch-clone)
    case mistake::barrier_and_warp: odd ? __syncthreads() : __syncwarp(); break;
    case mistake::masks: __syncwarp(odd ? 0xFFU : ~0U); break;
    case mistake::own_lane: __syncwarp(odd ? 1U : ~0U); break;
    case mistake::width: __shfl_sync(~0U, 0, 0, 3); break;
    case mistake::spin:
      while (odd && atomicCAS(flag, 1, 2) == 0) {
      }
      break;
    case mistake::grid_exit:
      if (blockIdx.x == 0) cooperative_groups::this_grid().sync();
      break;
    case mistake::grid_plain: cooperative_groups::this_grid().sync(); break;
    case mistake::cluster_rank: cooperative_groups::this_cluster().map_shared_rank(flag, 1); break;
  }
}

SIMULATOR_CASE("a kernel that cannot go on is reported at the next wait, and later ones run") {
  cr::sim::set_seed(0);
  cr::device_value<int> flag;
  const auto line = [](int offset) { return support::at_line(first_line + offset); };
  cr::launch<2, 32>(blunder, mistake::split_barrier, flag);
  CHECK_FINDING("launch of blunder", "block (1, 0, 0) reach a barrier at different places", "thread (3, 0, 0)",
                line(4));
  cr::launch<2, 32>(blunder, mistake::barrier_and_warp, flag);
  CHECK_FINDING("deadlock in block (1, 0, 0)", "thread (0, 0, 0) is at __syncwarp", "(3, 0, 0) is at __syncthreads",
                line(5));
  cr::launch<2, 32>(blunder, mistake::masks, flag);
  CHECK_FINDING("deadlock", "with another mask");
  cr::launch<2, 32>(blunder, mistake::own_lane, flag);
  CHECK_FINDING("omits its own lane");
  cr::launch<2, 32>(blunder, mistake::width, flag);
  CHECK_FINDING("width is 3");
  cr::launch<2, 32>(blunder, mistake::spin, flag);
  CHECK_FINDING("spins on an atomic that nothing changes");
  cr::launch(cr::config<2, 32>().cooperative(), blunder, mistake::grid_exit, flag);
  CHECK_FINDING("a grid's sync", "block (1, 0, 0) never reaches");
  cr::launch<2, 32>(blunder, mistake::cluster_rank, flag);
  CHECK_FINDING("rank 1 is outside a cluster of 1");
  CHECK(order_with_seed(0).back() == 479);

  const support::failure_log failures;
  cr::launch<2, 32>(blunder, mistake::grid_plain, flag);
  CHECK_FINDING("needs a cooperative launch", "every later call fails");
  cr::sim::reset();
}

/// What a child process prints as it aborts.
template <class Work>
std::string last_words(Work work) {
  int ends[2];
  REQUIRE(pipe(ends) == 0);
  const pid_t child = fork();
  if (child == 0) {
    dup2(ends[1], STDERR_FILENO);
    static_cast<void>(std::signal(SIGABRT, SIG_DFL));
    work();
    _exit(0);
  }
  close(ends[1]);
  int status = 0;
  waitpid(child, &status, 0);
  char words[256]{};
  const bool spoke = read(ends[0], words, sizeof words - 1) > 0;
  close(ends[0]);
  return spoke && WIFSIGNALED(status) ? words : "";
}

SIMULATOR_CASE("host code that acts as device code is stopped") {
  cr::device_buffer<int> cells(4);
  CHECK(support::says(last_words([&] { cells.span()[0] = 1; }), {"host code indexed a device view"}));
  CHECK(support::says(last_words([&] { static_cast<void>(cells.span().begin()); }), {"host code indexed"}));
  CHECK(support::says(last_words([] { __syncthreads(); }), {"exists only in kernels"}));
  CHECK(support::says(last_words([] { setenv("CURAIL_SIM_SEED", "x1", 1), cr::sim::reset(); }), {"'x1'"}));
}

SIMULATOR_CASE("CURAIL_SIM_SEED sets the seed") {
  const std::vector<int> wanted = order_with_seed(9);
  cr::device_buffer<int> order(wanted.size());
  cr::device_value<int> next;
  setenv("CURAIL_SIM_SEED", "9", 1);
  cr::sim::reset();
  unsetenv("CURAIL_SIM_SEED");
  cr::launch<12, 40>(note_order, order, next);
  CHECK(order.to_vector() == wanted);
}

}  // namespace execution_test
