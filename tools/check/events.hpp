// What an executor tells race detection.
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace curail::tools::check {

inline constexpr unsigned warp_lanes = 32;

/// A bit for each lane. A predicate register is one of these.
using lane_mask = std::uint32_t;
inline constexpr lane_mask all_lanes = UINT32_MAX;

constexpr unsigned first_lane(lane_mask lanes) noexcept { return static_cast<unsigned>(std::countr_zero(lanes)); }
constexpr lane_mask only(unsigned lane) noexcept { return lane_mask{1} << lane; }

/// `for (const unsigned lane : lanes_in(mask))`
class lanes_in {
 public:
  explicit lanes_in(lane_mask lanes) noexcept : rest_(lanes) {}

  [[nodiscard]] lanes_in begin() const noexcept { return *this; }
  [[nodiscard]] static lanes_in end() noexcept { return lanes_in(0); }
  unsigned operator*() const noexcept { return first_lane(rest_); }
  void operator++() noexcept { rest_ &= rest_ - 1; }
  bool operator==(const lanes_in&) const = default;

 private:
  lane_mask rest_;
};

/// The first of these lanes, and those after it for as long as they are among `consecutive` too.
constexpr lane_mask first_run(lane_mask lanes, lane_mask consecutive) noexcept {
  const lane_mask first = lanes & -lanes, joined = (lanes & consecutive) | first;
  return joined & ~(joined + first) & -first;
}

/// The scope of an atomic or a fence. Also a distance: the narrowest scope that includes two threads.
enum class scope : std::uint8_t { block, cluster, device, system };

enum class strength : std::uint8_t { plain, is_volatile, atomic };

/// The static properties of a memory instruction.
struct access_traits {
  bool reads = false;
  bool writes = false;
  strength kind = strength::plain;
  scope reach = scope::system;
  bool acquires = false;
  bool releases = false;
  bool polls = false;            ///< A spin loop waits on the value read.
  bool observes = false;         ///< An atomic read-modify-write whose result is used.
  bool compares = false;         ///< A compare-and-swap.
  bool is_asynchronous = false;  ///< Part of an asynchronous copy (cp.async).
  bool is_bulk = false;          ///< Part of a bulk copy, which uses the async proxy.
  bool is_read_only = false;     ///< A non-coherent load (ld.global.nc, or a texture fetch).
};

/// An interned source location; see history::id_of.
using place_id = std::uint32_t;

/// Stands for the end of a block, which counts as a write of its shared memory.
inline constexpr place_id block_exit = 1;

class watched_memory;

/// One instruction's accesses to one memory. The arrays are by lane.
struct warp_access {
  access_traits traits;
  place_id place = 0;
  unsigned warp = 0;
  lane_mask lanes = 0;
  watched_memory* memory = nullptr;
  std::size_t bytes = 0;
  lane_mask unchanged = 0;  ///< Lanes whose write did not change the value.

  /// A pending store's values, `bytes` for each lane. The detector then does the store under the page's lock, so that
  /// no other host thread's intervenes, and finds the unchanged lanes itself.
  const unsigned char* values = nullptr;

  const std::uint64_t* replaced = nullptr;  ///< What a compare-and-swap found.
  const std::size_t* offsets = nullptr;
  lane_mask consecutive = 0;  ///< Lanes that are known to begin where the lane before them ends.
};

/// The indices of a block or a thread, from its number. x counts fastest.
constexpr std::array<std::size_t, 3> coordinates(std::size_t number, const std::array<std::size_t, 3>& sides) noexcept {
  return {number % sides[0], number / sides[0] % sides[1], number / sides[0] / sides[1]};
}

/// Return addresses, the innermost first.
using call_stack = std::shared_ptr<const std::vector<const void*>>;

/// One launch, copy, allocation or free. The activities of a chain run in order.
struct activity {
  /// Whether this is a programmatic dependent launch of `earlier`, ordered only by griddepcontrol.wait.
  [[nodiscard]] bool overlaps(const activity& earlier) const noexcept {
    return earlier.queued_at == producer && earlier.is_kernel &&
           earlier.awaited_at.load(std::memory_order_relaxed) >= queued_at;
  }

  /// Whether `earlier` happens before this, by stream order or a wait on the host.
  [[nodiscard]] bool follows(const activity& earlier) const {
    if (earlier.chain == chain || earlier.awaited_at.load(std::memory_order_relaxed) < queued_at) return true;
    const auto known = after.find(earlier.chain);
    return known != after.end() && earlier.position <= known->second;
  }

  std::string name;  ///< Of the kernel, or of the runtime's function.
  call_stack caller;
  bool is_kernel = false;
  bool is_alone = false;  ///< It is ordered with all other work, unless another thread queues some while it runs.
  int device = 0;
  std::array<std::size_t, 3> grid{1, 1, 1}, block{1, 1, 1}, cluster{1, 1, 1};

  std::shared_ptr<const void> chain;
  std::uint64_t position = 0;
  std::map<std::shared_ptr<const void>, std::uint64_t> after;  ///< Vector clock: the position in each chain.

  // Host times, as the machine's serial numbers.
  std::uint64_t queued_at = 0;
  std::uint64_t producer = 0;  ///< Of a dependent launch: when the work before it was queued.
  std::atomic<std::uint64_t> awaited_at = UINT64_MAX;

  std::atomic<bool> wrote_host_memory = false;
};

}  // namespace curail::tools::check
