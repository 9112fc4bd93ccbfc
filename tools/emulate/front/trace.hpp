// --trace: the simulator's table and picture, from the emulator's accesses.
#pragma once

#include <mutex>

#include "check/recorder.hpp"
#include "emulate/watch/launch_watch.hpp"

namespace curail::tools::emulate {

/// Launches on several streams may share it.
class kernel_trace final : public tracer {
 public:
  /// Prints the table and writes the picture, or says that nothing was traced.
  void show();
  void begin_block(const block& begun) override;
  void begin_access(const warp& running, const observed_access& made) override;
  void end_access() override;
  void end_phase(const block& ended, bool is_last) override;

 private:
  static uint3 index_of(const sides& at) noexcept { return {at[0], at[1], at[2]}; }

  static check::element_type type_of(const access_site& site) noexcept;

  /// Replaces cut_notice, which names options that the command line lacks.
  static std::string reworded(std::string text);

  std::mutex mutex_;
  check::recorder recorder_{sim::detail::trace_settings()};
};

}  // namespace curail::tools::emulate
