// The observers of one launch, and what they have gathered.
#pragma once

#include <curail/sim/detect/races.hpp>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "report/profile.hpp"
#include "state/warp.hpp"
#include "watch/annotations.hpp"

namespace curail::emulator {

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

/// What is null or false is not looked for.
struct watch_plan {
  detect::history* past = nullptr;       ///< For races,
  detect::activity* activity = nullptr;  ///< with this.
  bool finds_unwritten = false;
  bool profiles = false;
  tracer* trace = nullptr;
  const annotations* annotated = nullptr;

  /// Adds the name of a finding's memory, and where it was allocated.
  void (*name_memory)(finding&, const detect::memory_label&) = nullptr;
};

class launch_watch final : public observer_source {
 public:
  explicit launch_watch(const watch_plan& wanted) : plan(wanted) {}

  std::unique_ptr<observer> observe(block& watched) override;

  const watch_plan plan;

  // An observer adds to these as it is destroyed.
  std::mutex mutex;
  std::vector<detect::race> races;
  std::map<const place*, line_counts> lines;
};

}  // namespace curail::emulator
