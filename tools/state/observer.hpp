// What a running block tells whoever checks or measures it. Without an observer, no load or store asks for one.
#pragma once

#include <array>
#include <memory>

#include "state/code.hpp"
#include "state/device.hpp"

namespace curail::emulator {

struct block;
struct path;

/// How much of a value that it has loaded a kernel depends on.
enum class need : u8 { nothing, perhaps, copy, some_bits, all_bits };

/// An instruction that uses memory.
struct access_site {
  detect::access_traits traits;
  u32 bytes = 0;  ///< For each lane.
  u32 alignment = bytes;
  u32 element_bytes = bytes;
  bool is_floating = false;
  bool is_profiled = true;
  std::array<need, 4> needs{};  ///< By element.
  u32 struct_bytes_before = 0;  ///< What it loads may be padding for a member that is this near.
  instruction plain{};          ///< Does the access. It has no handler if the caller does that afterwards.
};

/// The lanes of an access that fall in one region.
struct observed_access {
  const instruction& step;
  const access_site& site;
  lane_mask lanes;
  const region& where;
  const row<u64>& offsets;
};

/// What an operation on an mbarrier means for the order of threads.
enum class signal : u8 { initialize, arrive, copies_arrive, end_phase, see_phase };

/// Belongs to one block at a time, and so to one host thread.
class observer {
 public:
  virtual ~observer() = default;

  virtual void begin_block() = 0;
  virtual void end_block() = 0;

  /// Runs the site's plain instruction too.
  virtual void access(warp& running, const observed_access& made) = 0;

  /// These bytes of the lanes' stacks have just become new variables, or have been given values by a call.
  virtual void renew_stack(warp& running, lane_mask lanes, parameter bytes, bool is_written) = 0;

  virtual void branch(warp& running, const instruction& step, bool diverges) = 0;
  virtual void fence(warp& running, lane_mask lanes, detect::scope reach) = 0;
  virtual void proxy_fence(warp& running, lane_mask lanes) = 0;
  virtual void await_producer(warp& running, lane_mask lanes) = 0;
  virtual void warp_barrier(warp& running, lane_mask lanes) = 0;

  /// Some of a warp's lanes have come to a barrier, and others are elsewhere.
  virtual void part_at_barrier(warp& running, const path& first) = 0;
  virtual void arrive(warp& running, u32 barrier, bool is_for_all) = 0;

  /// Before its warps go on.
  virtual void complete(u32 barrier, bool has_all) = 0;

  /// Only the cluster's first block is told.
  virtual void cluster_barrier() = 0;

  virtual void memory_barrier(warp& running, lane_mask lanes, const void* barrier, signal what) = 0;
  virtual void commit_copies(warp& running, lane_mask lanes, bool is_bulk) = 0;

  /// For all but the latest `left` groups.
  virtual void await_copies(warp& running, lane_mask lanes, bool is_bulk, u64 left) = 0;
};

/// Any thread may call it.
class observer_source {
 public:
  virtual std::unique_ptr<observer> observe(block& watched) = 0;

 protected:
  ~observer_source() = default;
};

}  // namespace curail::emulator
