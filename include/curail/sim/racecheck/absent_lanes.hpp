// Finds out whether a value that was shuffled from an absent lane matters. Correct kernels read such values and drop
// them, and no hook sees arithmetic. So a copy of the process runs the rest of the block's turn with another value, and
// the two compare what they wrote to global memory.
#pragma once

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <cstdio>
#include <curail/sim/execution/launch_state.hpp>
#include <span>
#include <string>
#include <utility>

namespace curail::sim::detail {

class absent_lane_trial {
 public:
  absent_lane_trial() noexcept = default;
  absent_lane_trial(const absent_lane_trial&) = delete;
  absent_lane_trial& operator=(const absent_lane_trial&) = delete;

  /// Returns the byte that fills the absent lane's value. The first call of a turn begins a trial.
  template <class Describe>
  unsigned char value_for(Describe shuffle) {
    constexpr int most_trials = 16;  // For a launch: each costs a fork.
    if (child_ < 0 && trials_++ < most_trials) begin(shuffle());
    return child_ == 0 ? 0x7E : poison;  // As far from zero as poison is, on the other side.
  }

  void note_write(std::span<const unsigned char> bytes) noexcept {
    if (child_ < 0) return;
    mix(address_of(bytes.data()));
    for (const unsigned char byte : bytes) mix(byte);
  }

  /// Ends the trial, if there is one. Returns the shuffle's description if its value made a difference.
  std::string finish() {
    if (child_ < 0) return {};
    if (child_ == 0) _exit(write(channel_, &digest_, sizeof digest_) < 0 ? 1 : 0);

    constexpr int patience_ms = 10'000;  // The other value may have made a loop endless, which is a difference too.
    std::uint64_t other = ~digest_;
    pollfd answer{channel_, POLLIN, 0};
    while (::poll(&answer, 1, patience_ms) < 0 && errno == EINTR) {
    }
    const bool same = (answer.revents & POLLIN) != 0 && read(channel_, &other, sizeof other) > 0 && other == digest_;
    close(channel_);
    kill(child_, SIGKILL);
    waitpid(std::exchange(child_, -1), nullptr, 0);
    return same ? std::string() : std::move(shuffle_);
  }

 private:
  void begin(std::string shuffle) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return;
    shuffle_ = std::move(shuffle);
    digest_ = 0;
    child_ = fork();
    channel_ = ends[child_ == 0 ? 1 : 0];
    close(ends[child_ == 0 ? 0 : 1]);
    if (child_ < 0) close(channel_);
    if (child_ == 0) {  // The kernel's printf must speak once.
      close(STDOUT_FILENO);
      close(STDERR_FILENO);
    }
  }

  void mix(std::uint64_t value) noexcept { digest_ = (digest_ ^ value) * 0x100000001B3; }

  pid_t child_ = -1;  ///< 0 in the child, and -1 between trials.
  int channel_ = -1;
  int trials_ = 0;
  std::uint64_t digest_ = 0;
  std::string shuffle_;
};

}  // namespace curail::sim::detail
