// What an executor tells race detection.
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace curail::sim::detail::detect {

inline constexpr unsigned warp_lanes = 32;

/// A bit for each lane.
using lane_set = std::uint32_t;

constexpr unsigned first_of(lane_set lanes) noexcept { return static_cast<unsigned>(std::countr_zero(lanes)); }
constexpr lane_set only(unsigned lane) noexcept { return lane_set{1} << lane; }

template <class Visit>
void for_each_lane(lane_set lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(first_of(lanes));
}

/// The threads for which an atomic or a fence holds. Also the narrowest such group that has two given threads.
enum class scope : std::uint8_t { block, cluster, device, system };

enum class flavour : std::uint8_t { plain, is_volatile, atomic };

/// What an instruction does to memory, whoever runs it.
struct access_traits {
  bool reads = false;
  bool writes = false;
  flavour kind = flavour::plain;
  scope reach = scope::system;
  bool acquires = false;
  bool releases = false;
  bool polls = false;            ///< A loop waits for what it reads.
  bool observes = false;         ///< It is an atomic update whose result is used.
  bool compares = false;         ///< It is a compare-and-swap.
  bool is_asynchronous = false;  ///< It is part of a copy that the thread has yet to wait for.
  bool is_bulk = false;          ///< That copy goes through the async proxy.
  bool is_read_only = false;     ///< It is a plain load through a cache that stores do not update.
};

/// Numbers the places that the detector has been told of.
using place_id = std::uint32_t;

/// Stands for the end of a block, which counts as a write of its shared memory.
inline constexpr place_id block_exit = 1;

class watched_memory;

/// One instruction's accesses to one memory. The arrays are by lane.
struct warp_access {
  access_traits traits;
  place_id place = 0;
  unsigned warp = 0;
  lane_set lanes = 0;
  watched_memory* memory = nullptr;
  std::size_t bytes = 0;
  lane_set unchanged = 0;  ///< Those whose write left what was there.

  /// What a store is about to write, with a lane's `bytes` after the last one's. The detector then makes the store
  /// itself, so that no other host thread's comes between, and finds `unchanged` out.
  const unsigned char* values = nullptr;

  const std::uint64_t* replaced = nullptr;  ///< What a compare-and-swap found.
  const std::size_t* offsets = nullptr;
};

/// The indices of a block or a thread, from its number. x counts fastest.
constexpr std::array<std::size_t, 3> coordinates(std::size_t number, const std::array<std::size_t, 3>& sides) noexcept {
  return {number % sides[0], number / sides[0] % sides[1], number / sides[0] / sides[1]};
}

/// Return addresses, the innermost first.
using call_stack = std::shared_ptr<const std::vector<const void*>>;

/// One launch, copy, allocation or release. Activities form chains, in each of which one follows the other.
struct activity {
  /// Whether it is a dependent launch whose threads follow the other only once they have waited for it.
  [[nodiscard]] bool overlaps(const activity& earlier) const noexcept {
    return earlier.queued_at == producer && earlier.is_kernel &&
           earlier.awaited_at.load(std::memory_order_relaxed) >= queued_at;
  }

  /// Whether it is queued behind the other.
  [[nodiscard]] bool follows(const activity& earlier) const {
    if (earlier.chain == chain || earlier.awaited_at.load(std::memory_order_relaxed) < queued_at) return true;
    const auto known = after.find(earlier.chain);
    return known != after.end() && earlier.position <= known->second;
  }

  std::string name;  ///< Of the kernel, or of the runtime's function.
  call_stack caller;
  bool is_kernel = false;
  int device = 0;
  std::array<std::size_t, 3> grid{1, 1, 1}, block{1, 1, 1}, cluster{1, 1, 1};

  std::shared_ptr<const void> chain;
  std::uint64_t position = 0;
  std::map<std::shared_ptr<const void>, std::uint64_t> after;  ///< How much of other chains comes first.

  // These three are moments on the host.
  std::uint64_t queued_at = 0;
  std::uint64_t producer = 0;  ///< Of a dependent launch: when the work before it was queued.
  std::atomic<std::uint64_t> awaited_at = UINT64_MAX;

  std::atomic<bool> wrote_host_memory = false;
};

}  // namespace curail::sim::detail::detect
