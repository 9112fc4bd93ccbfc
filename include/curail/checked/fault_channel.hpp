// Data shared by checked kernels (fault_report.hpp) and the host (fault_watch.hpp).
#pragma once

#include <curail/core/bad_access.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// The number that the host gave a stream, or a captured graph. 0 is none.
using origin_id = unsigned;

/// How many recent streams and graphs are told apart.
inline constexpr unsigned most_origins = 4096;

/// For a kernel that curail did not launch.
inline constexpr origin_id unknown_origin = 1;

/// The first fault of one origin that no wait has taken yet.
struct fault_record {
  origin_id origin;  ///< 0 while the record is free.
  unsigned complete;
  bool is_guess;  ///< The origin is a graph matched only by launch shape, or is unknown.
  unsigned long long grid_id;
  bad_access access;
};

/// Lies in host memory that the device can write, so a wait reads it without a copy, even after a sticky error.
struct fault_records {
  static constexpr unsigned capacity = most_origins;

  unsigned any_complete;  ///< Spares most waits the search.
  unsigned overflowed;    ///< A fault found every record taken.
  fault_record records[capacity];
};

/// A kernel cannot read its stream, only its %gridid. So a tiny kernel runs just before each checked launch and writes
/// this. Other threads' kernels can come between the two, so outside graphs a closing kernel follows, and gives an
/// upper bound on the launch's grid ID.
struct announcement {
  static constexpr unsigned long long not_yet = ~0ULL, never = 0;

  unsigned long long grid_id;  ///< The lowest grid ID that the launch can have.
  unsigned long long end;      ///< The closing kernel's grid ID, or not_yet, or never.
  origin_id origin;
  unsigned shape;
  fault_record* claimed;  ///< Claimed under a higher grid ID; the closing kernel confirms it.
};

__host__ __device__ constexpr unsigned shape_digest(dim3 grid, dim3 block) noexcept {
  return (((((((((grid.x * 31) + grid.y) * 31) + grid.z) * 31) + block.x) * 31) + block.y) * 31) + block.z;
}

/// The count of bad accesses by the warp in one hardware slot (%smid, %warpid).
struct warp_tally {
  unsigned block;  ///< Hash of the launch and the block that are using this slot.
  unsigned count;
  unsigned long long spare_cell;
};

/// Lies in device memory. Hash tables; each entry stores its key.
struct launch_tables {
  static constexpr unsigned launches = 256;
  static constexpr unsigned blocks = 4096;
  static constexpr unsigned warps = 16384;

  static constexpr unsigned branches = 256;

  announcement announcements[branches + most_origins];  ///< For the branches of graphs, and then one for each origin.
  unsigned last_announcement;
  unsigned replays[blocks];  ///< A graph's kernels keep their grid_id, so this tells replays apart.

  /// An unannounced kernel keeps its launch key in every replay, so the host clears these after taking its fault.
  struct {
    unsigned posted[launches];                  ///< The launches that have filled a record.
    unsigned long long least_counts[launches];  ///< Runaway launch, and its warps' minimum count.
    unsigned long long ended_threads[blocks];   ///< Block key, and its count of ended threads.
    warp_tally tallies[warps];
  } counts;
};

/// Pointers to the shared state. One per checked file, whose device code sees no other file's variables.
struct fault_channel {
  fault_records* records;
  launch_tables* tables;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
