// A block's threads, and which lanes of each warp have met in a warp operation.
#pragma once

#include <bit>

#include "simulate/fiber.hpp"
#include "simulate/launch.hpp"

namespace curail::sim::detail {

struct simulated_thread {
  uint3 index{};
  unsigned rank = 0;
  wait_kind waits_for = wait_kind::none;
  unsigned mask = 0;
  const char* operation = nullptr;
  site where{};
  std::uint64_t sent = 0;
  warp_values* received = nullptr;
  std::unique_ptr<fiber> stack;  ///< Set only while the thread is suspended.
};

inline std::string describe(const simulated_thread& thread) {
  return "thread " + text(thread.index) + " is at " + thread.operation + " (" + text(thread.where) + ")";
}

class warp_table {
 public:
  explicit warp_table(std::span<simulated_thread> threads) : threads_(threads), warps_((threads.size() + 31) / 32) {}

  void revive_all() noexcept {
    for (warp& each : warps_) each.live = ~0U;
    if (threads_.size() % 32 != 0) warps_.back().live = (1U << threads_.size() % 32) - 1;
  }

  [[nodiscard]] bool first_thread_lives() const noexcept { return (warps_[0].live & 1) != 0; }

  void arrive(const simulated_thread& thread) noexcept { warps_[thread.rank / 32].waiting |= 1U << thread.rank % 32; }

  /// Marks the thread as exited. Returns its warp's waiting lanes, which may now be able to go on.
  unsigned leave(const simulated_thread& thread) noexcept {
    warps_[thread.rank / 32].live &= ~(1U << thread.rank % 32);
    return warps_[thread.rank / 32].waiting;
  }

  /// The lowest of `lanes`, in the warp of `member`.
  [[nodiscard]] simulated_thread& lane_of(const simulated_thread& member, unsigned lanes) const noexcept {
    return threads_[(member.rank / 32 * 32) + static_cast<unsigned>(std::countr_zero(lanes))];
  }

  /// If every live lane of the member's mask has made the same call, hands them their values and returns them.
  unsigned complete(const simulated_thread& member) {
    warp& own = warps_[member.rank / 32];
    const unsigned needed = member.mask & own.live;
    if ((own.waiting & needed) != needed || absent_partner(member) != nullptr) return 0;
    warp_values values{needed};
    for (unsigned lanes = needed; lanes != 0; lanes &= lanes - 1) {
      values.of[std::countr_zero(lanes)] = lane_of(member, lanes).sent;
    }
    for (unsigned lanes = needed; lanes != 0 && member.received != nullptr; lanes &= lanes - 1) {
      *lane_of(member, lanes).received = values;
    }
    own.waiting &= ~needed;
    return needed;
  }

  /// The lanes that ask for __activemask at the same place as `thread`.
  [[nodiscard]] unsigned converged_with(const simulated_thread& thread) const noexcept {
    unsigned together = 0;
    for (unsigned lanes = warps_[thread.rank / 32].live; lanes != 0; lanes &= lanes - 1) {
      const simulated_thread& lane = lane_of(thread, lanes);
      if (lane.waits_for == wait_kind::convergence && lane.where == thread.where) together |= 1U << lane.rank % 32;
    }
    return together;
  }

  /// Names a thread that is stuck in a warp operation, and a lane that it waits for in vain.
  [[nodiscard]] std::string describe_deadlock() const {
    for (const simulated_thread& stuck : threads_) {
      const simulated_thread* const other = stuck.waits_for == wait_kind::warp ? absent_partner(stuck) : nullptr;
      if (other == nullptr) continue;
      return describe(stuck) + " and waits for a lane, but " + describe(*other) +
             (in_same_operation(stuck, *other) ? " with another mask" : "");
    }
    return {};
  }

 private:
  struct warp {
    unsigned live = 0;
    unsigned waiting = 0;
  };

  static bool in_same_operation(const simulated_thread& member, const simulated_thread& other) noexcept {
    return other.waits_for == wait_kind::warp && std::strcmp(other.operation, member.operation) == 0;
  }

  [[nodiscard]] const simulated_thread* absent_partner(const simulated_thread& member) const noexcept {
    for (unsigned lanes = member.mask & warps_[member.rank / 32].live; lanes != 0; lanes &= lanes - 1) {
      const simulated_thread& lane = lane_of(member, lanes);
      if (!in_same_operation(member, lane) || lane.mask != member.mask) return &lane;
    }
    return nullptr;
  }

  std::span<simulated_thread> threads_;
  std::vector<warp> warps_;
};

}  // namespace curail::sim::detail
