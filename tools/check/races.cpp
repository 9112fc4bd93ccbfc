#include "check/races.hpp"

namespace curail::tools::check {

void race_detector::begin_block(activity& launch, std::uint32_t block, race_detector* leader) {
  order.begin(launch, block, leader != nullptr ? &leader->order : nullptr);
  locks_.clear();
  proxy_fences_.begin_block();
  deferred_.begin_block(leader != nullptr);
  if (std::exchange(precursors_of_, launch.queued_at) != launch.queued_at) precursors_ = {};
}

void race_detector::fence(unsigned warp, lane_mask lanes, scope reach) {
  order.fence(warp, lanes, reach);
  for (const unsigned lane : lanes_in(locks_.is_empty() ? 0 : lanes))
    locks_.fence((warp * warp_lanes) + lane, reach, order.now());
}

void race_detector::proxy_fence(unsigned warp, lane_mask lanes) {
  order.tick();
  proxy_fences_.add(warp, lanes, order.now(), order.barrier_at());
}

void race_detector::release_shared(watched_memory& memory) {
  const std::size_t first = 0;
  if (memory.label.bytes == 0) return;
  access({.traits{.writes = true},
          .place = block_exit,
          .lanes = 1,
          .memory = &memory,
          .bytes = memory.label.bytes,
          .offsets = &first});
}

void race_detector::access(const warp_access& made, bool flag_if_news) {
  const access_traits& how = made.traits;
  const entry common(how.is_asynchronous ? order.now_for_copies() : order.now(), how, made.place);
  const auto catch_up = [this](const deferred_reads::read& earlier) { check_deferred(earlier); };
  if (made.memory->label.is_shared && deferred_.put_off(made, common, order.barrier_at(), catch_up)) return;
  const bool is_news = how.kind != strength::plain && synchronise(made);
  if (how.writes && made.memory->is_host_visible) note_host_write(*made.memory);
  if (how.is_bulk && how.reads && made.memory->label.is_shared) check_proxy(made, common);
  judge(made, common, how.polls || (is_news && flag_if_news && !how.writes));
}

std::vector<race> race_detector::take_races() {
  known_races_.clear();
  return std::exchange(races, {});
}

void race_detector::note_host_write(watched_memory& memory) const noexcept {
  activity* const own = order.self().part_of;
  if (memory.written_by.load(std::memory_order_relaxed) == own->queued_at) return;
  memory.written_by = own->queued_at;
  own->wrote_host_memory = true;
}

bool race_detector::synchronise(const warp_access& made) {
  const access_traits& how = made.traits;
  bool is_news = false;
  for (lane_mask rest = made.lanes, same = 0; (rest &= ~same) != 0;) {
    const std::size_t offset = made.offsets[first_lane(rest)];
    const unsigned char* const word = made.memory->contents + offset;
    same = 0;
    for (lane_mask next = rest; next != 0 && made.offsets[first_lane(next)] == offset; next &= next - 1)
      same |= next & -next;
    const lane_mask writers = how.writes ? same & ~(how.compares ? made.unchanged : 0) : 0;
    if (writers != 0 && (how.releases || order.may_publish(made.warp, writers))) {
      order.publish(made.warp, writers, word, how, made.memory->label.is_shared);
    }
    if (how.reads) is_news = order.observe(made.warp, same, word, how, made.memory->label.is_shared) || is_news;
    for (const unsigned lane : lanes_in(how.compares || !locks_.is_empty() ? writers : 0))
      follow_lock(made, lane, word);
  }
  return is_news;
}

void race_detector::follow_lock(const warp_access& made, unsigned lane, const void* word) {
  const unsigned thread = (made.warp * warp_lanes) + lane;
  if (locks_.give_up(thread, word, past_.locks) || !made.traits.compares) return;
  order.tick();
  locks_.take({word, made.replaced[lane], thread, order.self().id, order.now()}, past_.locks);
  if (made.traits.acquires) locks_.fence(thread, made.traits.reach, order.now());
}

[[gnu::noinline]] void race_detector::check_deferred(const deferred_reads::read& earlier) {
  std::array<std::size_t, warp_lanes> offsets{};
  std::copy(earlier.offsets.begin(), earlier.offsets.end(), offsets.begin());
  judge({.traits{.reads = true},
         .warp = earlier.warp,
         .lanes = all_lanes,
         .memory = earlier.memory,
         .bytes = earlier.bytes,
         .offsets = offsets.data(),
         .consecutive = earlier.consecutive},
        earlier.common, false);
}

void race_detector::judge(const warp_access& made, entry common, bool polls) {
  page_cursor cursor(made, past_.era(), polls);
  lane_mask rest = made.lanes;
  const bool has_runs = !common.is_strong() && (made.lanes & made.consecutive) != 0;
  while (has_runs && rest != 0 && try_coalesced(cursor, common, first_run(rest, made.consecutive), rest)) continue;
  for (const unsigned lane : lanes_in(rest)) {
    const entry own = common.by((made.warp * warp_lanes) + lane);
    made.traits.writes ? check_lane<true>(cursor, lane, own) : check_lane<false>(cursor, lane, own);
  }
}

[[gnu::noinline]] void race_detector::check_proxy(const warp_access& made, entry common) {
  page_cursor cursor(made, past_.era(), false);
  for (const unsigned lane : lanes_in(made.lanes)) {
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
  }
}

bool race_detector::try_coalesced(page_cursor& cursor, entry common, lane_mask run, lane_mask& rest) {
  const warp_access& made = cursor.made;
  const unsigned lane = first_lane(run);
  const unsigned count = record_run(cursor, common.by((made.warp * warp_lanes) + lane), made.offsets[lane],
                                    static_cast<unsigned>(std::countr_one(run >> lane)), lane);
  if (count != 0) rest &= ~(all_lanes >> (warp_lanes - count) << lane);
  return count != 0;
}

bool race_detector::try_dense(const warp_access& made, unsigned thread, std::size_t offset, unsigned threads) {
  const entry common(order.now(), made.traits, made.place);
  if (made.traits.writes && made.memory->is_host_visible) note_host_write(*made.memory);
  page_cursor cursor(made, past_.era(), false);
  for (unsigned done = 0, count = 0; done != threads; done += count) {
    count = record_run(cursor, common.by(thread + done), offset + (done * made.bytes), threads - done, done);
    if (count == 0) return false;
  }
  return true;
}

unsigned race_detector::record_run(page_cursor& cursor, entry own, std::size_t offset, unsigned threads,
                                   unsigned first_value) {
  const warp_access& made = cursor.made;
  const std::size_t first = offset % shadow_page::bytes;
  cursor.turn_to(offset / shadow_page::bytes);
  shadow_page& page = *cursor.page;
  if (first + made.bytes > shadow_page::bytes) return 0;
  page.cut_at(first, first + made.bytes);
  if (std::size_t{1} << page.cell_bits != made.bytes) return 0;
  const std::size_t cell = first >> page.cell_bits;
  const auto count =
      static_cast<unsigned>(std::min<std::size_t>(threads, (shadow_page::bytes >> page.cell_bits) - cell));
  for (const std::vector<entry>& plane : page.planes) {
    if (!plane.empty() && !is_over({&plane[cell], count}, own)) return 0;
  }
  if (made.values != nullptr)
    std::memcpy(cursor.memory.contents + offset, made.values + (first_value * made.bytes), count * made.bytes);
  entry* const cells = page.cells_of(made.traits.writes ? shadow_page::writes : shadow_page::reads) + cell;
  for (unsigned next = 0; next < count; ++next) cells[next] = own.plus_threads(next);
  return count;
}

bool race_detector::is_over(std::span<const entry> run, entry own) const noexcept {
  const entry first = run.front();
  std::uint64_t strays = 0, others = 0;
  for (unsigned next = 0; next < run.size(); ++next) {
    strays |= run[next].difference_in_time(first);
    others |= run[next].difference_in_thread(own.plus_threads(next));
  }
  return strays == 0 && plainly_follows(first, own, others == 0 ? own.thread() : UINT32_MAX);
}

scope race_detector::distance_to(const agent& other) const noexcept {
  const activity& own = *order.self().part_of;
  if (other.part_of != &own) return other.part_of->device == own.device ? scope::device : scope::system;
  if (other.block == order.self().block) return scope::block;
  const auto theirs = coordinates(other.block, own.grid), ours = coordinates(order.self().block, own.grid);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (theirs[axis] / own.cluster[axis] != ours[axis] / own.cluster[axis]) return scope::device;
  }
  return scope::cluster;
}

bool race_detector::are_in_scope(entry earlier, const agent& by, entry own) const noexcept {
  const scope reach = std::min(earlier.reach(), own.reach());
  return (reach >= scope::device && by.part_of == order.self().part_of) || reach >= distance_to(by);
}

bool race_detector::follows(relation known, const agent& by, entry own) const {
  if (known != relation::seen) return known != relation::none;
  return own.is_strong() && !locks_.lacks_fence(own.thread(), distance_to(by));
}

bool race_detector::breaks_read_only(const race::side& earlier, entry own) const noexcept {
  const bool is_own = earlier.by.id == order.self().id && earlier.access.thread() == own.thread();
  return earlier.by.part_of == order.self().part_of &&
         (own.is_read_only() || (earlier.access.is_read_only() && !is_own));
}

[[gnu::noinline]] void race_detector::check_pair(const page_cursor& cursor, std::size_t plane, std::size_t cell,
                                                 entry own) {
  const entry earlier = cursor.page->at(plane, cell);
  const race::side witness{earlier, past_.time.agent_of(earlier.moment()), plane < shadow_page::reads};
  if (const std::optional<race_cause> cause = missing_order(cursor, cell, earlier, witness.by, own)) {
    note(cursor, cell, *cause, witness, own);
  } else if (breaks_read_only(witness, own)) {
    note(cursor, cell, race_cause::read_only, witness, own);
  }
}

std::optional<race_cause> race_detector::missing_order(const page_cursor& cursor, std::size_t cell, entry earlier,
                                                       const agent& by, entry own) {
  const bool are_strong = earlier.is_strong() && own.is_strong(),
             are_atomic = are_strong && are_in_scope(earlier, by, own);
  if (are_atomic && earlier.kind() == strength::atomic && own.kind() == strength::atomic) return {};
  // A polled word is a synchronisation flag, so its strong accesses are exempt.
  if (cursor.page->polled[cursor.word_of(cell)] &&
      (are_strong ? are_atomic : earlier.is_strong() || (own.is_strong() && !by.part_of->is_kernel)))
    return {};

  const relation known = order.relation_to(earlier, by, own.thread());
  if (known == relation::certain && by.part_of != order.self().part_of) precursors_[slot_of(by)] = by.part_of;
  race_cause cause = race_cause::unordered;
  if (follows(known, by, own)) {
    if (known == relation::certain || locks_.is_empty() || (earlier.kind() == strength::atomic && are_atomic) ||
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

void race_detector::note(const page_cursor& cursor, std::size_t cell, race_cause cause, const race::side& earlier,
                         entry own) {
  const race::side later{own, past_.time.agent_of(own.moment()), cursor.made.traits.writes};
  const auto [found, is_new] = known_races_.try_emplace(
      {cause, earlier.writes, earlier.by.part_of, earlier.access.place(), own.place()}, races.size());
  if (is_new) {
    const std::size_t offset = (cursor.index * shadow_page::bytes) + (cell << cursor.page->cell_bits);
    races.push_back({cause, earlier, later, cursor.memory.label, offset});
  }
  ++races[found->second].count;
}

bool race_detector::supersedes(const page_cursor& cursor, entry own, entry earlier) const {
  const agent& by = past_.time.agent_of(earlier.moment());
  if (earlier.is_read_only() && !own.is_read_only() && by.part_of == order.self().part_of) return false;
  const bool is_alike = earlier.kind() == own.kind() && earlier.reach() >= own.reach();
  if (is_alike && cursor.made.traits.observes && are_in_scope(earlier, by, own)) return true;
  const bool is_remote =
      by.part_of != order.self().part_of || (cursor.is_shared && earlier.moment() < order.barrier_at());
  return (!own.is_strong() || is_alike || is_remote) && follows(order.relation_to(earlier, by, own.thread()), by, own);
}

[[gnu::noinline]] void race_detector::remember(const page_cursor& cursor, std::size_t plane, std::size_t cell,
                                               entry own) {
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

}  // namespace curail::tools::check
