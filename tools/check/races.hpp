// Checks one block's accesses against shadow memory. Each running block has a detector of its own.
#pragma once

#include <cstring>
#include <optional>
#include <span>
#include <tuple>

#include "check/deferred_reads.hpp"
#include "check/history.hpp"
#include "check/proxy_fences.hpp"

namespace curail::tools::check {

enum class race_cause : std::uint8_t {
  unordered,
  not_acquired,  ///< The later thread saw the release, but made no fence.
  unfenced_lock,
  narrow_scope,
  only_volatile,  ///< No race in PTX's terms, but nothing orders the two.
  streams,
  read_only,         ///< One of the two is a read-only load.
  no_proxy_fence,    ///< The later one is a bulk copy.
  dependent_launch,  ///< The later thread has not waited for the kernel before its own.
  exited_block,      ///< One of the two is the end of the block that owns the memory.
};

struct race {
  struct side {
    entry access;
    agent by;
    bool writes;
  };

  race_cause cause;
  side earlier, later;
  memory_label memory;
  std::size_t offset;
  std::uint64_t count = 0;
};

class race_detector {
 public:
  explicit race_detector(history& shared) : order(shared.time, shared.releases), past_(shared) {}

  /// `leader` is the first block of its cluster, or null if there are no clusters.
  void begin_block(activity& launch, std::uint32_t block, race_detector* leader = nullptr);
  void fence(unsigned warp, lane_mask lanes, scope reach);
  void proxy_fence(unsigned warp, lane_mask lanes);

  /// Records a cluster block's exit as a write of this shared variable. Call order.barrier() first.
  void release_shared(watched_memory& memory);

  /// Whether history::strong_accesses must be held across the access and its event, if blocks run on several threads.
  [[nodiscard]] bool needs_lock(const warp_access& made) const noexcept {
    return made.traits.kind != strength::plain &&
           (!made.memory->label.is_shared || made.traits.compares || !locks_.is_empty());
  }

  /// `flag_if_news` is for an executor that cannot see spin loops: a read that observes a new release is a poll.
  void access(const warp_access& made, bool flag_if_news = false);

  /// A plain access of global memory, by consecutive threads from `thread` to consecutive elements from `offset`. It
  /// reads no lanes or offsets of `made`, whose values are by thread. Returns false unless all earlier accesses to the
  /// elements are plainly ordered; each warp's access must then follow.
  bool try_dense(const warp_access& made, unsigned thread, std::size_t offset, unsigned threads);

  block_order order;
  std::vector<race> races;  ///< One for each cause and pair of places, in the order they were found.

  std::vector<race> take_races();

 private:
  /// A cursor over the shadow pages of an access. It holds the current page's lock, except in shared memory.
  struct page_cursor {
    page_cursor(const warp_access& access, std::uint64_t current_era, bool is_poll) noexcept
        : made(access),
          memory(*access.memory),
          is_shared(memory.label.is_shared),
          polls(is_poll),
          era(is_shared ? memory.lives : current_era) {}

    ~page_cursor() { leave(); }
    page_cursor(const page_cursor&) = delete;
    page_cursor& operator=(const page_cursor&) = delete;

    void turn_to(std::size_t wanted) {
      if (wanted == index) return;
      leave();
      page = &memory.page(index = wanted);
      if (!is_shared) page->lock();
      page->enter(era);
    }

    void leave() noexcept {
      if (shadow_page* const left = std::exchange(page, nullptr); left != nullptr && !is_shared) left->unlock();
    }

    [[nodiscard]] std::size_t word_of(std::size_t cell) const noexcept { return (cell << page->cell_bits) / 4; }

    const warp_access& made;
    watched_memory& memory;
    const bool is_shared, polls;
    const std::uint64_t era;
    std::size_t index = SIZE_MAX;
    shadow_page* page = nullptr;
  };

  void note_host_write(watched_memory& memory) const noexcept;

  /// Applies a strong access's release, acquire and locking. Returns whether a read observed a new release.
  bool synchronise(const warp_access& made);
  void follow_lock(const warp_access& made, unsigned lane, const void* word);
  void check_deferred(const deferred_reads::read& earlier);
  void judge(const warp_access& made, entry common, bool polls);
  void check_proxy(const warp_access& made, entry common);

  /// Fast path for a coalesced run of lanes whose cells' earlier accesses are all ordered. Returns whether it applied,
  /// and removes the lanes that it has checked from `rest`.
  bool try_coalesced(page_cursor& cursor, entry common, lane_mask run, lane_mask& rest);

  /// Records consecutive threads' accesses up to the page's end, if the earlier ones are over. Returns how many.
  unsigned record_run(page_cursor& cursor, entry own, std::size_t offset, unsigned threads, unsigned first_value);

  /// Whether the entries have one stamp, and each happens before the access of its own lane. `own` is the first lane's.
  [[nodiscard]] bool is_over(std::span<const entry> run, entry own) const noexcept;

  template <bool Writes>
  [[gnu::always_inline]] void check_lane(page_cursor& cursor, unsigned lane, entry own) {
    const warp_access& made = cursor.made;
    std::size_t offset = made.offsets[lane];
    cursor.turn_to(offset / shadow_page::bytes);
    bool is_unchanged = (made.unchanged & only(lane)) != 0;
    if (Writes && made.values != nullptr) {
      is_unchanged = !store(cursor.memory.contents + offset, made.values + (lane * made.bytes), made.bytes);
    }
    for (const std::size_t end = offset + made.bytes;; cursor.turn_to(offset / shadow_page::bytes)) {
      shadow_page& page = *cursor.page;
      const std::size_t first = offset % shadow_page::bytes,
                        last = std::min(shadow_page::bytes, first + (end - offset));
      page.cut_at(first, last);
      if (cursor.polls) page.polled.set(first / 4);
      for (std::size_t cell = first >> page.cell_bits; cell != last >> page.cell_bits; ++cell) {
        check_cell<Writes>(cursor, cell, own, is_unchanged);
      }
      offset += last - first;
      if (offset == end) return;
    }
  }

  /// Returns whether the store changed the value.
  static bool store(unsigned char* to, const unsigned char* from, std::size_t bytes) noexcept {
    if (bytes == 4) return std::memcmp(to, from, 4) != 0 && std::memcpy(to, from, 4) != nullptr;
    return std::memcmp(to, from, bytes) != 0 && std::memcpy(to, from, bytes) != nullptr;
  }

  static std::size_t slot_of(const agent& by) noexcept {
    return reinterpret_cast<std::uintptr_t>(by.part_of) * 0x9E3779B97F4A7C15 >> 61;
  }

  /// Fast happens-before test, which decides most accesses. False means unknown.
  [[nodiscard]] bool plainly_follows(entry earlier, entry own, unsigned thread) const noexcept {
    if (!earlier) return true;
    const agent& by = past_.time.agent_of(earlier.moment());
    if (by.id != order.self().id) return by.part_of == precursors_[slot_of(by)];
    return (earlier.moment() < order.barrier_at() || earlier.thread() == thread) &&
           earlier.is_read_only() == own.is_read_only();
  }

  template <bool Writes>
  [[gnu::always_inline]] void check_cell(page_cursor& cursor, std::size_t cell, entry own, bool is_unchanged) {
    shadow_page& page = *cursor.page;
    // Threads that store the same value do not race.
    for (std::size_t plane = Writes && is_unchanged ? shadow_page::reads : 0; plane < (Writes ? 4 : 2); ++plane) {
      if (!plainly_follows(page.at(plane, cell), own, own.thread())) check_pair(cursor, plane, cell, own);
    }
    constexpr std::size_t plane = Writes ? shadow_page::writes : shadow_page::reads;
    const entry oldest = page.at(plane, cell);
    if (!oldest || (!own.is_strong() && plainly_follows(oldest, own, own.thread()))) {
      page.set(plane, cell, own);
    } else if (cursor.is_shared && !own.is_strong() && !order.may_know_more(own.thread() / warp_lanes)) {
      page.set(plane + 1, cell, own);
    } else {
      remember(cursor, plane, cell, own);
    }
  }

  [[nodiscard]] scope distance_to(const agent& other) const noexcept;
  [[nodiscard]] bool are_in_scope(entry earlier, const agent& by, entry own) const noexcept;

  /// Happens-before. Strong accesses bypass the caches, so a seen flag is enough, unless it is an unfenced lock.
  [[nodiscard]] bool follows(relation known, const agent& by, entry own) const;

  /// Whether a read-only load meets a write of its own launch. Only one thread's load and then store is safe.
  [[nodiscard]] bool breaks_read_only(const race::side& earlier, entry own) const noexcept;
  void check_pair(const page_cursor& cursor, std::size_t plane, std::size_t cell, entry own);

  /// Why the two accesses race, if they do.
  std::optional<race_cause> missing_order(const page_cursor& cursor, std::size_t cell, entry earlier, const agent& by,
                                          entry own);
  void note(const page_cursor& cursor, std::size_t cell, race_cause cause, const race::side& earlier, entry own);

  /// Whether whatever would race with the earlier access races with this one too.
  [[nodiscard]] bool supersedes(const page_cursor& cursor, entry own, entry earlier) const;
  void remember(const page_cursor& cursor, std::size_t plane, std::size_t cell, entry own);

  history& past_;
  held_locks locks_;
  proxy_fences proxy_fences_;
  deferred_reads deferred_;
  std::array<const activity*, 8> precursors_{};  ///< Cache of activities that happen before this one.
  std::uint64_t precursors_of_ = 0;
  std::map<std::tuple<race_cause, bool, const activity*, place_id, place_id>, std::size_t> known_races_;
};

}  // namespace curail::tools::check
