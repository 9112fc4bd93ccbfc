#include "simulate/absent_lanes.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace curail::sim::detail {

void absent_lane_trial::note_write(std::span<const unsigned char> bytes) noexcept {
  if (child_ < 0) return;
  mix(address_of(bytes.data()));
  for (const unsigned char byte : bytes) mix(byte);
}

std::string absent_lane_trial::finish() {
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

void absent_lane_trial::begin(std::string shuffle) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return;
  shuffle_ = std::move(shuffle);
  digest_ = 0;
  child_ = fork();
  channel_ = ends[child_ == 0 ? 1 : 0];
  close(ends[child_ == 0 ? 0 : 1]);
  if (child_ < 0) close(channel_);
  if (child_ == 0) {  // Or the kernel's printf would print twice.
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
  }
}

}  // namespace curail::sim::detail
