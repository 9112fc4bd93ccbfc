// Runs a cluster of blocks, which is most often one block, on one host thread.
#pragma once

#include <span>
#include <vector>

#include "emulate/execute/lockstep.hpp"

namespace curail::tools::emulate {

/// What happened while a warp or a cluster had its turn: any of these bits.
using turn = unsigned;
inline constexpr turn advanced = 1;  ///< Reached a barrier, or exited.
inline constexpr turn preempted = 2;
inline constexpr turn spinning = 4;  ///< It may be waiting for another block, another kernel or the host.

/// Reusable: start() may be called again once it has finished.
class cluster {
 public:
  explicit cluster(worker& host);

  /// Clusters are counted x fastest.
  void start(u64 index);

  /// Runs until it finishes, or a warp is preempted or spins. Throws a verdict.
  turn run(std::span<const u32> warp_order);

  /// Tells the observers that it will run no further. run() does so for one that finishes.
  void end();

  [[nodiscard]] bool has_finished() const noexcept;
  [[nodiscard]] std::span<const block> blocks() const noexcept { return blocks_; }

 private:
  const launch* running_;
  std::vector<block> blocks_;
  std::unique_ptr<lockstep> lockstep_;  ///< Null if the warps always run by themselves.
  bool is_new_ = false;                 ///< It has been started, and has not run.
};

/// Runs until no lane can go on, or for a time slice. Throws a verdict.
turn run_warp(warp& running);

/// For lanes that are all there.
void run_collective(warp& running, const path& all);

}  // namespace curail::tools::emulate
