// Shadow memory: the last accesses to each part of an allocation or a variable.
#pragma once

#include <bitset>
#include <thread>
#include <utility>

#include "check/clock.hpp"

namespace curail::tools::check {

/// One thread's access, packed in 64 bits. Zero means none.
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

  [[nodiscard]] entry plus_threads(unsigned count) const noexcept {
    entry made = *this;
    made.bits_ += count;
    return made;
  }

  // These are 0 if there is none, and vectorise. Being read-only counts as a time.
  [[nodiscard]] std::uint64_t difference_in_time(entry other) const noexcept {
    return (bits_ ^ other.bits_) & 0xFFFF'FFFF'0000'0400;
  }
  [[nodiscard]] std::uint64_t difference_in_thread(entry other) const noexcept { return (bits_ ^ other.bits_) & 1023; }

  explicit operator bool() const noexcept { return bits_ != 0; }

  [[nodiscard]] stamp moment() const noexcept { return static_cast<stamp>(bits_ >> 32); }
  [[nodiscard]] place_id place() const noexcept { return static_cast<place_id>(bits_) >> 15; }
  [[nodiscard]] scope reach() const noexcept { return static_cast<scope>(bits_ >> 13 & 3); }
  [[nodiscard]] strength kind() const noexcept { return static_cast<strength>(bits_ >> 11 & 3); }
  [[nodiscard]] bool is_read_only() const noexcept { return (bits_ >> 10 & 1) != 0; }
  [[nodiscard]] unsigned thread() const noexcept { return static_cast<unsigned>(bits_ & 1023); }

  /// Volatile or atomic, which PTX treats alike.
  [[nodiscard]] bool is_strong() const noexcept { return kind() != strength::plain; }

 private:
  std::uint64_t bits_ = 0;
};

/// Shadow cells for 1 KiB, as coarse as the accesses allow. A cell keeps two writes and two reads: the oldest that may
/// still be concurrent, and a later one. Each of the four is a plane, allocated at its first use.
struct shadow_page {
  static constexpr std::size_t bytes = 1024;
  static constexpr std::size_t writes = 0, reads = 2;  ///< The first of each pair of planes.

  explicit shadow_page(std::size_t used_bytes) noexcept
      : size_bits(static_cast<int>(std::bit_width(std::min(used_bytes, bytes) - 1))) {}

  void lock() noexcept {
    while (is_locked.exchange(true, std::memory_order_acquire)) std::this_thread::yield();
  }
  void unlock() noexcept { is_locked.store(false, std::memory_order_release); }

  /// Clears the page if it was last used in another era.
  void enter(std::uint64_t current_era) noexcept {
    if (std::exchange(era, current_era) == current_era) return;
    for (std::vector<entry>& plane : planes) plane.clear();
    cell_bits = size_bits;
    polled.reset();
  }

  /// Splits the cells until both offsets are cell boundaries.
  void cut_at(std::size_t first, std::size_t end) {
    if (((first | end) & ((std::size_t{1} << cell_bits) - 1)) != 0) refine(std::countr_zero(first | end));
  }

  [[nodiscard]] entry at(std::size_t plane, std::size_t cell) const noexcept {
    return planes[plane].empty() ? entry() : planes[plane][cell];
  }

  entry* cells_of(std::size_t plane) {
    if (planes[plane].empty()) planes[plane].resize(std::size_t{1} << (size_bits - cell_bits));
    return planes[plane].data();
  }

  void set(std::size_t plane, std::size_t cell, entry made) { cells_of(plane)[cell] = made; }

  void refine(int bits);

  std::atomic<bool> is_locked = false;
  const int size_bits;  ///< An allocation's last page may be smaller.
  int cell_bits = 0;
  std::uint64_t era = 0;
  std::array<std::vector<entry>, 4> planes;
  std::bitset<bytes / 4> polled;  ///< The words that a spin loop has read.
};

/// What a report says of a memory.
struct memory_label {
  std::string name;  ///< Empty for an allocation.
  std::uintptr_t first = 0;
  std::size_t bytes = 0;
  bool is_shared = false;
  call_stack allocated_by{};
};

/// The shadow memory of an allocation or a variable. Shared memory's is used by one host thread at a time.
class watched_memory {
 public:
  watched_memory(memory_label called, void* stored);

  ~watched_memory() {
    for (const std::atomic<shadow_page*>& each : pages_) delete each.load(std::memory_order_relaxed);
  }

  watched_memory(const watched_memory&) = delete;
  watched_memory& operator=(const watched_memory&) = delete;

  shadow_page& page(std::size_t index) {
    shadow_page* known = pages_[index].load(std::memory_order_acquire);
    if (known != nullptr) return *known;
    auto made = std::make_unique<shadow_page>(label.bytes - (index * shadow_page::bytes));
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
  std::uint64_t lives = 1;                    ///< Shared memory's era; raising it clears the shadow.
  std::atomic<std::uint64_t> written_by = 0;  ///< If host-visible: the last writer's queued_at.

 private:
  std::vector<std::atomic<shadow_page*>> pages_;
};

std::string name_of(const memory_label& memory);

/// "shared memory, byte 8 of tile"
std::string part_of(const memory_label& memory, std::size_t offset);

}  // namespace curail::tools::check
