// Maps each stamp to its agent, so that 32 bits of a shadow entry name a launch, a block and a time.
#pragma once

#include <mutex>
#include <stdexcept>

#include "check/clock.hpp"

namespace curail::tools::check {

/// A block's threads, or their asynchronous copies.
struct agent {
  activity* part_of = nullptr;
  std::uint32_t id = 0;
  std::uint32_t block : 31 = 0;  ///< Counted x fastest.
  std::uint32_t is_asynchronous : 1 = 0;
};

class timeline {
 public:
  /// An agent takes this many stamps at a time.
  static constexpr stamp batch = 32;

  /// Thread-safe for a stamp that was read from a shadow entry.
  [[nodiscard]] const agent& agent_of(stamp moment) const noexcept {
    return (*segments_[moment / batch / segment_size])[moment / batch % segment_size];
  }

  /// The agent's next stamp. The first one gives it its id. Throws std::length_error once there is none left.
  stamp after(stamp moment, agent& owner) {
    if (moment != 0 && (moment + 1) % batch != 0) return moment + 1;
    const std::lock_guard lock(mutex_);
    if (taken_ == most_batches) {
      throw std::length_error("race detection follows up to 2^26 blocks, or 2^31 barriers and fences, in a launch");
    }
    std::unique_ptr<segment>& part = segments_[taken_ / segment_size];
    if (part == nullptr) part = std::make_unique<segment>();
    if (moment == 0) owner.id = taken_;
    (*part)[taken_ % segment_size] = owner;
    return batch * taken_++;
  }

  // Call these two only when no agent is running.
  [[nodiscard]] bool is_half_used() const noexcept { return taken_ > most_batches / 2; }
  void restart() noexcept { taken_ = 1; }

 private:
  static constexpr std::uint32_t most_batches = 1 << 27, segment_size = 1 << 14;
  using segment = std::array<agent, segment_size>;

  std::mutex mutex_;
  std::uint32_t taken_ = 1;
  std::array<std::unique_ptr<segment>, most_batches / segment_size> segments_;
};

}  // namespace curail::tools::check
