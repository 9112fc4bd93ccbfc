// Judges one block's accesses against the earlier ones. Each running block has a detector of its own.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <curail/sim/detect/history.hpp>
#include <curail/sim/detect/proxy_fences.hpp>
#include <curail/sim/detect/quiet_reads.hpp>
#include <curail/sim/detect/race.hpp>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

namespace curail::sim::detail::detect {

class race_detector {
 public:
  explicit race_detector(history& shared) : order(shared.time, shared.releases), past_(shared) {}

  /// `leader` is the first block of its cluster, or null if there are no clusters.
  void begin_block(activity& launch, std::uint32_t block, race_detector* leader = nullptr) {
    order.begin(launch, block, leader != nullptr ? &leader->order : nullptr);
    locks_.clear();
    proxy_fences_.begin_block();
    quiet_.begin_block(leader != nullptr);
    if (std::exchange(precursors_of_, launch.queued_at) != launch.queued_at) precursors_ = {};
  }

  void fence(unsigned warp, lane_set lanes, scope reach) {
    order.fence(warp, lanes, reach);
    for_each_lane(locks_.is_empty() ? 0 : lanes,
                  [&](unsigned lane) { locks_.fence((warp * warp_lanes) + lane, reach, order.now()); });
  }

  void proxy_fence(unsigned warp, lane_set lanes) {
    order.tick();
    proxy_fences_.add(warp, lanes, order.now(), order.barrier_at());
  }

  /// For each shared memory of a cluster's block that has ended, after a barrier of its own.
  void release_shared(watched_memory& memory) {
    const std::size_t first = 0;
    if (memory.label.bytes == 0) return;
    access({.traits{.writes = true},
            .place = block_exit,
            .lanes = 1,
            .memory = &memory,
            .bytes = memory.label.bytes,
            .offsets = &first});
  }

  /// Whether history::strong_accesses must be held across the access and its event, if blocks run on several threads.
  [[nodiscard]] bool needs_turn(const warp_access& made) const noexcept {
    return made.traits.kind != flavour::plain &&
           (!made.memory->label.is_shared || made.traits.compares || !locks_.is_empty());
  }

  /// `flag_if_news` is for an executor that cannot see loops: a read then polls if something was released through it.
  void access(const warp_access& made, bool flag_if_news = false) {
    const access_traits& how = made.traits;
    const entry common(how.is_asynchronous ? order.now_for_copies() : order.now(), how, made.place);
    const auto catch_up = [this](const quiet_reads::read& earlier) { judge_late(earlier); };
    if (made.memory->label.is_shared && quiet_.put_off(made, common, order.barrier_at(), catch_up)) return;
    const bool is_news = how.kind != flavour::plain && synchronise(made);
    if (how.writes && made.memory->is_host_visible) note_host_write(*made.memory);
    if (how.is_bulk && how.reads && made.memory->label.is_shared) judge_proxy(made, common);
    judge(made, common, how.polls || (is_news && flag_if_news && !how.writes));
  }

  block_order order;
  std::vector<race> races;  ///< One for each cause and pair of places, in the order they were found.

  std::vector<race> take_races() {
    known_races_.clear();
    return std::exchange(races, {});
  }

 private:
  /// An access on its way through the pages, one of which it holds.
  struct walk {
    walk(const warp_access& access, std::uint64_t current_era, bool is_poll) noexcept
        : made(access),
          memory(*access.memory),
          is_shared(memory.label.is_shared),
          polls(is_poll),
          era(is_shared ? memory.lives : current_era) {}

    ~walk() { leave(); }
    walk(const walk&) = delete;
    walk& operator=(const walk&) = delete;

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

  void note_host_write(watched_memory& memory) const noexcept {
    activity* const own = order.self().part_of;
    if (memory.written_by.load(std::memory_order_relaxed) == own->queued_at) return;
    memory.written_by = own->queued_at;
    own->wrote_host_memory = true;
  }

  /// Returns whether a read told of anything new.
  bool synchronise(const warp_access& made) {
    const access_traits& how = made.traits;
    bool is_news = false;
    for (lane_set rest = made.lanes, same = 0; (rest &= ~same) != 0;) {
      const std::size_t offset = made.offsets[first_of(rest)];
      const unsigned char* const word = made.memory->contents + offset;
      same = 0;
      for (lane_set next = rest; next != 0 && made.offsets[first_of(next)] == offset; next &= next - 1)
        same |= next & -next;
      const lane_set writers = how.writes ? same & ~(how.compares ? made.unchanged : 0) : 0;
      if (writers != 0 && (how.releases || order.may_publish(made.warp, writers))) {
        order.publish(made.warp, writers, word, how, made.memory->label.is_shared);
      }
      if (how.reads) is_news = order.observe(made.warp, same, word, how, made.memory->label.is_shared) || is_news;
      for_each_lane(how.compares || !locks_.is_empty() ? writers : 0,
                    [&](unsigned lane) { follow_lock(made, lane, word); });
    }
    return is_news;
  }

  void follow_lock(const warp_access& made, unsigned lane, const void* word) {
    const unsigned thread = (made.warp * warp_lanes) + lane;
    if (locks_.give_up(thread, word, past_.locks) || !made.traits.compares) return;
    order.tick();
    locks_.take({word, made.replaced[lane], thread, order.self().id, order.now()}, past_.locks);
    if (made.traits.acquires) locks_.fence(thread, made.traits.reach, order.now());
  }

  [[gnu::noinline]] void judge_late(const quiet_reads::read& earlier) {
    std::array<std::size_t, warp_lanes> offsets{};
    std::copy(earlier.offsets.begin(), earlier.offsets.end(), offsets.begin());
    judge({.traits{.reads = true},
           .warp = earlier.warp,
           .lanes = ~lane_set{0},
           .memory = earlier.memory,
           .bytes = earlier.bytes,
           .offsets = offsets.data()},
          earlier.common, false);
  }

  void judge(const warp_access& made, entry common, bool polls) {
    walk cursor(made, past_.era(), polls);
    if (made.lanes == ~lane_set{0} && !common.is_strong() && settle_row(cursor, common)) return;
    for_each_lane(made.lanes, [&](unsigned lane) {
      const entry own = common.by((made.warp * warp_lanes) + lane);
      made.traits.writes ? judge_lane<true>(cursor, lane, own) : judge_lane<false>(cursor, lane, own);
    });
  }

  [[gnu::noinline]] void judge_proxy(const warp_access& made, entry common) {
    walk cursor(made, past_.era(), false);
    for_each_lane(made.lanes, [&](unsigned lane) {
      const entry own = common.by((made.warp * warp_lanes) + lane);
      for (std::size_t offset = made.offsets[lane]; offset < made.offsets[lane] + made.bytes;) {
        cursor.turn_to(offset / shadow_page::bytes);
        const std::size_t cell = offset % shadow_page::bytes >> cursor.page->cell_bits;
        offset = (offset | ((std::size_t{1} << cursor.page->cell_bits) - 1)) + 1;
        const entry store = cursor.page->at(shadow_page::writes, cell);
        if (!store || proxy_fences_.cover(store, own.thread(), order.barrier_at())) continue;
        const agent& by = past_.time.agent_of(store.moment());
        if (by.id == order.self().id) note(cursor, cell, race_cause::no_proxy_fence, {store, by, true}, own);
      }
    });
  }

  /// The usual access, at a stroke: each lane has the next cell, and all that came before is plainly over.
  bool settle_row(walk& cursor, entry common) {
    const warp_access& made = cursor.made;
    const std::size_t first = made.offsets[0] % shadow_page::bytes, bytes = warp_lanes * made.bytes;
    std::size_t strays = 0;
    for (std::size_t lane = 0, next = made.offsets[0]; lane < warp_lanes; ++lane, next += made.bytes)
      strays |= made.offsets[lane] ^ next;
    if (strays != 0 || first + bytes > shadow_page::bytes) return false;
    cursor.turn_to(made.offsets[0] / shadow_page::bytes);
    shadow_page& page = *cursor.page;
    page.cut_at(first, first + made.bytes);
    if (std::size_t{1} << page.cell_bits != made.bytes) return false;
    const std::size_t cell = first >> page.cell_bits;
    for (const std::vector<entry>& plane : page.planes) {
      if (!plane.empty() && !is_over(&plane[cell], common)) return false;
    }
    if (made.values != nullptr) std::memcpy(cursor.memory.contents + made.offsets[0], made.values, bytes);
    entry* const own = page.cells_of(made.traits.writes ? shadow_page::writes : shadow_page::reads) + cell;
    for (unsigned lane = 0; lane < warp_lanes; ++lane) own[lane] = common.by((made.warp * warp_lanes) + lane);
    return true;
  }

  /// Whether a row of entries is of one moment, which all of this block's threads follow.
  [[nodiscard]] bool is_over(const entry* row, entry own) const noexcept {
    stamp strays = 0;
    for (unsigned lane = 0; lane < warp_lanes; ++lane)
      strays |= (row[lane].moment() ^ row->moment()) | (row[lane].is_read_only() != row->is_read_only() ? 1U : 0U);
    return strays == 0 && plainly_follows(*row, own, UINT32_MAX);
  }

  template <bool Writes>
  [[gnu::always_inline]] void judge_lane(walk& cursor, unsigned lane, entry own) {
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
                        last = (std::min)(shadow_page::bytes, first + (end - offset));
      page.cut_at(first, last);
      if (cursor.polls) page.polled.set(first / 4);
      for (std::size_t cell = first >> page.cell_bits; cell != last >> page.cell_bits; ++cell) {
        judge_cell<Writes>(cursor, cell, own, is_unchanged);
      }
      offset += last - first;
      if (offset == end) return;
    }
  }

  /// Returns whether it changed anything.
  static bool store(unsigned char* to, const unsigned char* from, std::size_t bytes) noexcept {
    if (bytes == 4) return std::memcmp(to, from, 4) != 0 && std::memcpy(to, from, 4) != nullptr;
    return std::memcmp(to, from, bytes) != 0 && std::memcpy(to, from, bytes) != nullptr;
  }

  static std::size_t slot_of(const agent& by) noexcept {
    return reinterpret_cast<std::uintptr_t>(by.part_of) * 0x9E3779B97F4A7C15 >> 61;
  }

  /// Settles most accesses in a few instructions.
  [[nodiscard]] bool plainly_follows(entry earlier, entry own, unsigned thread) const noexcept {
    if (!earlier) return true;
    const agent& by = past_.time.agent_of(earlier.moment());
    if (by.id != order.self().id) return by.part_of == precursors_[slot_of(by)];
    return (earlier.moment() < order.barrier_at() || earlier.thread() == thread) &&
           earlier.is_read_only() == own.is_read_only();
  }

  template <bool Writes>
  [[gnu::always_inline]] void judge_cell(walk& cursor, std::size_t cell, entry own, bool is_unchanged) {
    shadow_page& page = *cursor.page;
    // Threads that store the same value do not race.
    for (std::size_t plane = Writes && is_unchanged ? shadow_page::reads : 0; plane < (Writes ? 4 : 2); ++plane) {
      if (!plainly_follows(page.at(plane, cell), own, own.thread())) judge_pair(cursor, plane, cell, own);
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

  [[nodiscard]] scope distance_to(const agent& other) const noexcept {
    const activity& own = *order.self().part_of;
    if (other.part_of != &own) return other.part_of->device == own.device ? scope::device : scope::system;
    if (other.block == order.self().block) return scope::block;
    const auto theirs = coordinates(other.block, own.grid), ours = coordinates(order.self().block, own.grid);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (theirs[axis] / own.cluster[axis] != ours[axis] / own.cluster[axis]) return scope::device;
    }
    return scope::cluster;
  }

  [[nodiscard]] bool are_in_scope(entry earlier, const agent& by, entry own) const noexcept {
    const scope reach = (std::min)(earlier.reach(), own.reach());
    return (reach >= scope::device && by.part_of == order.self().part_of) || reach >= distance_to(by);
  }

  /// A volatile or atomic access bypasses the caches, so for it seeing a flag is as good as acquiring it. Taking a lock
  /// is not.
  [[nodiscard]] bool follows(relation known, const agent& by, entry own) const {
    if (known != relation::seen) return known != relation::none;
    return own.is_strong() && !locks_.lacks_fence(own.thread(), distance_to(by));
  }

  /// No barrier helps a read-only load. Only an update in place is safe, whose store has to wait for the load.
  [[nodiscard]] bool breaks_read_only(const race::side& earlier, entry own) const noexcept {
    const bool is_own = earlier.by.id == order.self().id && earlier.access.thread() == own.thread();
    return earlier.by.part_of == order.self().part_of &&
           (own.is_read_only() || (earlier.access.is_read_only() && !is_own));
  }

  [[gnu::noinline]] void judge_pair(const walk& cursor, std::size_t plane, std::size_t cell, entry own) {
    const entry earlier = cursor.page->at(plane, cell);
    const race::side witness{earlier, past_.time.agent_of(earlier.moment()), plane < shadow_page::reads};
    if (const std::optional<race_cause> cause = missing_order(cursor, cell, earlier, witness.by, own)) {
      note(cursor, cell, *cause, witness, own);
    } else if (breaks_read_only(witness, own)) {
      note(cursor, cell, race_cause::read_only, witness, own);
    }
  }

  /// Why the two accesses race, if they do.
  std::optional<race_cause> missing_order(const walk& cursor, std::size_t cell, entry earlier, const agent& by,
                                          entry own) {
    const bool are_strong = earlier.is_strong() && own.is_strong(),
               are_atomic = are_strong && are_in_scope(earlier, by, own);
    if (are_atomic && earlier.kind() == flavour::atomic && own.kind() == flavour::atomic) return {};
    // Whoever has waited on a word follows the writes that it waited for.
    if (cursor.page->polled[cursor.word_of(cell)] &&
        (are_strong ? are_atomic : earlier.is_strong() || (own.is_strong() && !by.part_of->is_kernel)))
      return {};

    const relation known = order.relation_to(earlier, by, own.thread());
    if (known == relation::certain && by.part_of != order.self().part_of) precursors_[slot_of(by)] = by.part_of;
    race_cause cause = race_cause::unordered;
    if (follows(known, by, own)) {
      if (known == relation::certain || locks_.is_empty() || (earlier.kind() == flavour::atomic && are_atomic) ||
          !locks_.rival_lacked_fence(own.thread(), earlier, by, distance_to(by))) {
        return {};
      }
      cause = race_cause::unfenced_lock;
    } else if (own.place() == block_exit || earlier.place() == block_exit) {
      if (known == relation::seen || by.block == order.self().block) return {};
      cause = race_cause::exited_block;
    } else if (known == relation::seen) {
      cause = race_cause::not_acquired;
    } else if (by.part_of != order.self().part_of) {
      cause = order.self().part_of->overlaps(*by.part_of) ? race_cause::dependent_launch : race_cause::streams;
    } else if (are_strong && !are_atomic) {
      cause = race_cause::narrow_scope;
    }
    return are_atomic ? race_cause::only_volatile : cause;
  }

  void note(const walk& cursor, std::size_t cell, race_cause cause, const race::side& earlier, entry own) {
    const race::side later{own, past_.time.agent_of(own.moment()), cursor.made.traits.writes};
    const auto [found, is_new] = known_races_.try_emplace(
        {cause, earlier.writes, earlier.by.part_of, earlier.access.place(), own.place()}, races.size());
    if (is_new) {
      const std::size_t offset = (cursor.index * shadow_page::bytes) + (cell << cursor.page->cell_bits);
      races.push_back({cause, earlier, later, cursor.memory.label, offset});
    }
    ++races[found->second].count;
  }

  /// Whether whatever would race with the earlier access races with this one too.
  [[nodiscard]] bool supersedes(const walk& cursor, entry own, entry earlier) const {
    const agent& by = past_.time.agent_of(earlier.moment());
    if (earlier.is_read_only() && !own.is_read_only() && by.part_of == order.self().part_of) return false;
    const bool is_alike = earlier.kind() == own.kind() && earlier.reach() >= own.reach();
    if (is_alike && cursor.made.traits.observes && are_in_scope(earlier, by, own)) return true;
    const bool is_remote =
        by.part_of != order.self().part_of || (cursor.is_shared && earlier.moment() < order.barrier_at());
    return (!own.is_strong() || is_alike || is_remote) &&
           follows(order.relation_to(earlier, by, own.thread()), by, own);
  }

  [[gnu::noinline]] void remember(const walk& cursor, std::size_t plane, std::size_t cell, entry own) {
    shadow_page& page = *cursor.page;
    const entry oldest = page.at(plane, cell), other = page.at(plane + 1, cell);
    if (supersedes(cursor, own, oldest)) {
      page.set(plane, cell, own);
      if (other && cursor.made.traits.observes && supersedes(cursor, own, other)) page.set(plane + 1, cell, {});
      return;
    }
    // Keep the more distant thread's access: it races more often.
    const auto remoteness = [&](entry each) {
      const agent& by = past_.time.agent_of(each.moment());
      return (by.id != order.self().id ? 1 : 0) + (by.part_of != order.self().part_of ? 1 : 0);
    };
    if (!other || remoteness(other) <= remoteness(oldest) || supersedes(cursor, own, other))
      page.set(plane + 1, cell, own);
  }

  history& past_;
  held_locks locks_;
  proxy_fences proxy_fences_;
  quiet_reads quiet_;
  std::array<const activity*, 8> precursors_{};  ///< Some that had ended before this one began.
  std::uint64_t precursors_of_ = 0;
  std::map<std::tuple<race_cause, bool, const activity*, place_id, place_id>, std::size_t> known_races_;
};

}  // namespace curail::sim::detail::detect
