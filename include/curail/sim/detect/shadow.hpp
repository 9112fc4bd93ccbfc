// The last accesses to each part of a memory.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <curail/sim/detect/clock.hpp>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace curail::sim::detail::detect {

/// One thread's access. It is all zeros for none.
class entry {
 public:
  static constexpr place_id most_places = 1 << 17;

  entry() = default;
  entry(stamp moment, const access_traits& how, place_id place) noexcept
      : bits_(std::uint64_t{moment} << 32 | place << 15 | static_cast<unsigned>(how.reach) << 13 |
              static_cast<unsigned>(how.kind) << 11 | (how.is_read_only ? 1U << 10 : 0)) {}

  [[nodiscard]] entry by(unsigned thread) const noexcept {
    entry made = *this;
    made.bits_ |= thread;
    return made;
  }

  explicit operator bool() const noexcept { return bits_ != 0; }

  [[nodiscard]] stamp moment() const noexcept { return static_cast<stamp>(bits_ >> 32); }
  [[nodiscard]] place_id place() const noexcept { return static_cast<place_id>(bits_) >> 15; }
  [[nodiscard]] scope reach() const noexcept { return static_cast<scope>(bits_ >> 13 & 3); }
  [[nodiscard]] flavour kind() const noexcept { return static_cast<flavour>(bits_ >> 11 & 3); }
  [[nodiscard]] bool is_read_only() const noexcept { return (bits_ >> 10 & 1) != 0; }
  [[nodiscard]] unsigned thread() const noexcept { return static_cast<unsigned>(bits_ & 1023); }

  /// Volatile or atomic, which PTX treats alike.
  [[nodiscard]] bool is_strong() const noexcept { return kind() != flavour::plain; }

 private:
  std::uint64_t bits_ = 0;
};

/// Is cut into cells as large as its accesses allow. A cell keeps two writes and two reads: the oldest that may still
/// be concurrent, and a later one. Each of the four is a plane, which takes no room until it is used.
struct shadow_page {
  static constexpr std::size_t bytes = 1024;
  static constexpr std::size_t writes = 0, reads = 2;  ///< The first of each pair of planes.

  void lock() noexcept {
    while (is_locked.exchange(true, std::memory_order_acquire)) std::this_thread::yield();
  }
  void unlock() noexcept { is_locked.store(false, std::memory_order_release); }

  /// Forgets what another era left.
  void enter(std::uint64_t current_era) noexcept {
    if (std::exchange(era, current_era) == current_era) return;
    for (std::vector<entry>& plane : planes) plane.clear();
    cell_bits = std::countr_zero(bytes);
    polled.reset();
  }

  /// Makes the cells small enough to begin at both offsets.
  void cut_at(std::size_t first, std::size_t end) {
    if (((first | end) & ((std::size_t{1} << cell_bits) - 1)) != 0) refine(std::countr_zero(first | end));
  }

  [[nodiscard]] entry at(std::size_t plane, std::size_t cell) const noexcept {
    return planes[plane].empty() ? entry() : planes[plane][cell];
  }

  entry* cells_of(std::size_t plane) {
    if (planes[plane].empty()) planes[plane].resize(bytes >> cell_bits);
    return planes[plane].data();
  }

  void set(std::size_t plane, std::size_t cell, entry made) { cells_of(plane)[cell] = made; }

  [[gnu::noinline]] void refine(int bits) {
    const int shift = std::exchange(cell_bits, bits) - bits;
    for (std::vector<entry>& plane : planes) {
      plane.resize(plane.size() << shift);
      for (std::size_t cell = plane.size(); cell-- > 0;) plane[cell] = plane[cell >> shift];
    }
  }

  std::atomic<bool> is_locked = false;
  int cell_bits = 0;
  std::uint64_t era = 0;
  std::array<std::vector<entry>, 4> planes;
  std::bitset<bytes / 4> polled;  ///< The words that a loop has waited on.
};

/// What a report says of a memory.
struct memory_label {
  std::string name;  ///< Empty for an allocation.
  std::uintptr_t first = 0;
  std::size_t bytes = 0;
  bool is_shared = false;
  call_stack allocated_by{};
};

/// An allocation, or a variable. A shared one belongs to one host thread at a time.
class watched_memory {
 public:
  watched_memory(memory_label called, void* stored)
      : label(std::move(called)),
        contents(static_cast<unsigned char*>(stored)),
        pages_((label.bytes + shadow_page::bytes - 1) / shadow_page::bytes) {}

  ~watched_memory() {
    for (const std::atomic<shadow_page*>& each : pages_) delete each.load(std::memory_order_relaxed);
  }

  watched_memory(const watched_memory&) = delete;
  watched_memory& operator=(const watched_memory&) = delete;

  shadow_page& page(std::size_t index) {
    shadow_page* known = pages_[index].load(std::memory_order_acquire);
    if (known != nullptr) return *known;
    auto made = std::make_unique<shadow_page>();
    return pages_[index].compare_exchange_strong(known, made.get()) ? *made.release() : *known;
  }

  /// Whether nothing has written any of these bytes.
  [[nodiscard]] bool is_unwritten(std::size_t offset, std::size_t bytes) const noexcept {
    return written != nullptr &&
           std::all_of(written + offset, written + offset + bytes, [](auto flag) { return flag == 0; });
  }

  memory_label label;
  unsigned char* const contents;
  unsigned char* written = nullptr;  ///< A flag for each byte, or null if all count as written.
  bool is_host_visible = false;
  std::uint64_t lives = 1;                    ///< Of shared memory: raising it forgets all accesses.
  std::atomic<std::uint64_t> written_by = 0;  ///< If the host can see it: the last writer's queued_at.

 private:
  std::vector<std::atomic<shadow_page*>> pages_;
};

}  // namespace curail::sim::detail::detect
