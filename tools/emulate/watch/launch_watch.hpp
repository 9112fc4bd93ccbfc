// The observers of one launch, and what they have gathered.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "check/races.hpp"
#include "emulate/state/warp.hpp"
#include "emulate/watch/annotations.hpp"
#include "emulate/watch/read_only_memory.hpp"
#include "report/profile.hpp"

namespace curail::tools::emulate {

/// Records a launch that runs on one host thread.
class tracer {
 public:
  virtual void begin_block(const block& begun) = 0;

  /// Before the access.
  virtual void begin_access(const warp& running, const observed_access& made) = 0;
  virtual void end_access() = 0;
  virtual void end_phase(const block& ended, bool is_last) = 0;

 protected:
  ~tracer() = default;
};

/// The checks to run. Null or false turns one off.
struct watch_plan {
  [[nodiscard]] bool needs_every_access() const noexcept {
    return profiles || trace != nullptr || annotated != nullptr;
  }

  check::history* past = nullptr;       ///< For race detection.
  check::activity* activity = nullptr;  ///< The launch, in `past`.
  bool finds_unwritten = false;
  bool profiles = false;
  tracer* trace = nullptr;
  const annotations* annotated = nullptr;
};

class launch_watch final : public observer_source {
 public:
  explicit launch_watch(const watch_plan& wanted) : plan(wanted) {}

  std::unique_ptr<observer> observe(block& watched) override;

  const watch_plan plan;
  read_only_memory unraced;  ///< Set before the launch runs.

  // An observer adds to these as it is destroyed.
  std::mutex mutex;
  std::vector<check::race> races;
  std::map<const place*, line_counts> lines;
};

}  // namespace curail::tools::emulate
