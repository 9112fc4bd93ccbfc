// Tests whether a value shuffled from an absent lane matters: correct kernels drop such values, and no hook sees
// arithmetic. A fork runs the rest of the block's turn with another value, and the two compare their global writes.
#pragma once

#include <sys/types.h>

#include "simulate/launch.hpp"

namespace curail::sim::detail {

class absent_lane_trial {
 public:
  absent_lane_trial() noexcept = default;
  absent_lane_trial(const absent_lane_trial&) = delete;
  absent_lane_trial& operator=(const absent_lane_trial&) = delete;

  /// Returns the byte that fills the absent lane's value. The first call of a turn begins a trial.
  template <class Describe>
  unsigned char value_for(Describe shuffle) {
    constexpr int most_trials = 16;  // Per launch; each costs a fork.
    if (child_ < 0 && trials_++ < most_trials) begin(shuffle());
    return child_ == 0 ? 0x7E : poison;  // As large as poison, but positive.
  }

  void note_write(std::span<const unsigned char> bytes) noexcept;

  /// Ends the trial, if there is one. Returns the shuffle's description if its value made a difference.
  std::string finish();

 private:
  void begin(std::string shuffle);

  void mix(std::uint64_t value) noexcept { digest_ = (digest_ ^ value) * 0x100000001B3; }

  pid_t child_ = -1;  ///< 0 in the child, and -1 between trials.
  int channel_ = -1;
  int trials_ = 0;
  std::uint64_t digest_ = 0;
  std::string shuffle_;
};

}  // namespace curail::sim::detail
