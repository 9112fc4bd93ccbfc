#pragma once

#include <nvtx3/nvToolsExt.h>

#include <curail/config.hpp>

namespace curail::inline CURAIL_DETAIL_ABI {

/// Names a scope of the calling thread on a profiler's timeline. Without a profiler it does nothing.
class [[nodiscard]] nvtx_range {
 public:
  /// Begins the range, which ends when this is destroyed.
  explicit nvtx_range(const char* name) noexcept { nvtxRangePushA(name); }
  ~nvtx_range() { nvtxRangePop(); }

  nvtx_range(const nvtx_range&) = delete;
  nvtx_range& operator=(const nvtx_range&) = delete;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI
