// The hooks for checks and profiling. Loads and stores that are decoded without observers have none.
#pragma once

#include <array>
#include <memory>

#include "emulate/state/code.hpp"
#include "emulate/state/device.hpp"

namespace curail::tools::emulate {

struct block;
struct path;
struct range_access;

/// An instruction that uses memory.
struct access_site {
  check::access_traits traits;
  u32 bytes = 0;  ///< For each lane.
  u32 alignment = bytes;
  u32 element_bytes = bytes;
  bool is_floating = false;
  bool is_profiled = true;
  bool may_race = true;         ///< False for a load whose every race is also a later store's.
  std::array<need, 4> needs{};  ///< By element.
  u32 struct_bytes_before = 0;  ///< It may load padding of a struct that starts up to this far before.
  instruction plain{};          ///< The unobserved access. Has no handler if the caller does the access.
};

/// The lanes of an access that fall in one region.
struct observed_access {
  void perform(warp& running) const {
    if (site.plain.run != nullptr) site.plain.run(site.plain, running, lanes);
  }

  const instruction& step;
  const access_site& site;
  lane_mask lanes;
  const region& where;
  const row<u64>& offsets;
  lane_mask consecutive;  ///< Lanes that begin where the lane before them ends.
};

/// The release or acquire event of an mbarrier operation.
enum class signal : u8 { initialize, arrive, copies_arrive, end_phase, see_phase };

/// Each has its own groups to commit and to wait for.
enum class group_kind : u8 { copies, bulk_copies, products };

/// Belongs to one block at a time, and so to one host thread.
class observer {
 public:
  virtual ~observer() = default;

  virtual void begin_block() = 0;
  virtual void end_block() = 0;

  /// Runs the site's plain instruction too.
  virtual void access(warp& running, const observed_access& made) = 0;

  /// Returns whether it has checked the whole range, which is then accessed unobserved. If not, each warp's access
  /// follows.
  virtual bool access_range(const instruction& step, const access_site& site, const range_access& made) = 0;

  /// These stack bytes now hold new variables, or a call's arguments if `is_written`.
  virtual void renew_stack(warp& running, lane_mask lanes, parameter bytes, bool is_written) = 0;

  virtual void branch(warp& running, const instruction& step, bool diverges) = 0;
  virtual void fence(warp& running, lane_mask lanes, check::scope reach) = 0;
  virtual void proxy_fence(warp& running, lane_mask lanes) = 0;
  virtual void await_producer(warp& running, lane_mask lanes) = 0;
  virtual void warp_barrier(warp& running, lane_mask lanes) = 0;

  /// Only part of a diverged warp has reached a barrier.
  virtual void part_at_barrier(warp& running, const path& first) = 0;
  virtual void arrive(warp& running, u32 barrier, bool is_for_all) = 0;

  /// A barrier has completed. Called before its warps resume.
  virtual void complete(u32 barrier, bool has_all) = 0;

  /// Only the cluster's first block is told.
  virtual void cluster_barrier() = 0;

  virtual void mbarrier(warp& running, lane_mask lanes, const void* barrier, signal what) = 0;
  virtual void commit_copies(warp& running, lane_mask lanes, group_kind kind) = 0;

  /// cp.async.wait_group: waits for all but the latest `left` groups.
  virtual void await_copies(warp& running, lane_mask lanes, group_kind kind, u64 left) = 0;
};

/// Makes each block's observer. Thread-safe.
class observer_source {
 public:
  virtual std::unique_ptr<observer> observe(block& watched) = 0;

 protected:
  ~observer_source() = default;
};

}  // namespace curail::tools::emulate
