// mbarrier, and cp.async, which is done as it is issued.
#include "emulate/isa/asynchronous.hpp"

#include <cstring>
#include <string>

#include "emulate/isa/table.hpp"

namespace curail::tools::emulate {
namespace {

/// An mbarrier's state. An arrival's token is a copy of the state before it.
struct mbarrier {
  static constexpr u32 most = (1 << 20) - 1;

  u64 phase : 1;
  u64 expected : 20;
  u64 pending : 20;
  u64 bytes_due : 23;  ///< Wraps round if bytes arrive before they are expected.
};

/// What an operation does with its count.
enum class effect : u8 { initialize, arrive, copies_arrive, drop, expect_bytes, complete_bytes };

mbarrier& barrier_at(const instruction& step, warp& running, unsigned lane, u64 address) {
  if (window::holding(address) != window::shared) {
    throw fault{failure::invalid_address_space, lane,
                "an mbarrier at " + hexadecimal(address) + ", outside shared memory"};
  }
  return *reinterpret_cast<mbarrier*>(locate(step, running, lane, {address, 8, access::write}));
}

void change(mbarrier& barrier, effect what, u32 count, unsigned lane) {
  const bool arrives = what == effect::arrive || what == effect::copies_arrive || what == effect::drop;
  if (const u64 limit = arrives ? u64{barrier.pending} : mbarrier::most; count > limit) {
    throw fault{failure::launch_failure, lane,
                "a count of " + std::to_string(count) + " for an mbarrier that can take " + std::to_string(limit)};
  }
  if (what == effect::initialize) barrier = {0, count & mbarrier::most, count & mbarrier::most, 0};
  if (what == effect::drop) barrier.expected = (barrier.expected - count) & mbarrier::most;
  if (arrives) barrier.pending = (barrier.pending - count) & mbarrier::most;
  if (what == effect::expect_bytes || what == effect::complete_bytes) {
    barrier.bytes_due = (barrier.bytes_due + (what == effect::expect_bytes ? count : -count)) & 0x7F'FFFF;
  }
  if (barrier.pending != 0 || barrier.bytes_due != 0) return;
  barrier.phase = barrier.phase == 0 ? 1 : 0;
  barrier.pending = barrier.expected;
}

void tell_of_change(warp& running, lane_mask lanes, const mbarrier& barrier, effect what, bool ends_phase) {
  const auto tell = [&](signal happened) { running.home->watcher->mbarrier(running, lanes, &barrier, happened); };
  if (what == effect::initialize) tell(signal::initialize);
  if (what == effect::arrive || what == effect::drop) tell(signal::arrive);
  if (what == effect::copies_arrive || what == effect::complete_bytes) tell(signal::copies_arrive);
  if (ends_phase) tell(signal::end_phase);
}

/// The operands are the address, the token and the count. `count` is the effect.
void operate(const instruction& step, warp& running, lane_mask lanes) {
  const auto what = static_cast<effect>(step.count);
  lane_mask untold = 0;
  for (const unsigned lane : lanes_in(lanes)) {
    const u64 address = address_in(step, running, lane);
    mbarrier& barrier = barrier_at(step, running, lane, address);
    const mbarrier before = barrier;
    change(barrier, what, running.values<u32>(step.operands[2])[lane], lane);
    running.values<u64>(step.operands[1])[lane] = std::bit_cast<u64>(before);
    untold |= lane_bit[lane];
    const lane_mask rest = lanes & -(2 * lane_bit[lane]);
    const bool ends_phase = barrier.phase != before.phase;
    if (running.home->watcher != nullptr &&
        (ends_phase || rest == 0 || address_in(step, running, first_lane(rest)) != address)) {
      tell_of_change(running, std::exchange(untold, 0), barrier, what, ends_phase);
    }
  }
}

/// The operands are the address, the result and the phase's parity.
void test_phase(const instruction& step, warp& running, lane_mask lanes) {
  lane_mask is_over = 0, untold = 0;
  const mbarrier* last = nullptr;
  const auto tell = [&] {
    if (running.home->watcher == nullptr || untold == 0) return;
    running.home->watcher->mbarrier(running, std::exchange(untold, 0), last, signal::see_phase);
  };
  for (const unsigned lane : lanes_in(lanes)) {
    const mbarrier& barrier = barrier_at(step, running, lane, address_in(step, running, lane));
    if (barrier.phase == running.values<u32>(step.operands[2])[lane] % 2) continue;
    if (&barrier != last) {
      tell();
      running.home->finish_copies([&](const late_copy& each) { return each.barrier == &barrier; });
    }
    last = &barrier;
    is_over |= lane_bit[lane];
    untold |= lane_bit[lane];
  }
  tell();
  running.set_predicate(step.operands[1], is_over, lanes);
  if (is_over != lanes) running.note_poll(is_over);
}

u32 parity_of(u64 token) { return std::bit_cast<mbarrier>(token).phase; }
u32 pending_of(u64 token) { return std::bit_cast<mbarrier>(token).pending; }

void emit_effect(decoder& in, effect what, const address& at, slot count, std::optional<slot> token = {}) {
  in.emit(operate, at, {token ? *token : in.scratch(type::b64), count}).count = static_cast<u8>(what);
}

void decode_arrive(decoder& in, effect what, ptx::space where) {
  in.take("noComplete");
  const address at = in.read_address(1, where);
  slot count = in.operand_count() == 3 ? in.read(2, type::b32) : in.constant(1);
  if (in.take("expect_tx")) emit_effect(in, effect::expect_bytes, at, std::exchange(count, in.constant(1)));
  emit_effect(in, what, at, count, in.write(0, type::b64));
}

void decode_memory_barrier(decoder& in) {
  take_ordering(in);
  in.take_type_of({type::b64});
  const ptx::space where = in.take_space();
  if (const auto arrival = in.take_one_of({"arrive", "arrive_drop"})) {
    decode_arrive(in, *arrival == 0 ? effect::arrive : effect::drop, where);
  } else if (in.take_one_of({"test_wait", "try_wait"})) {
    const address at = in.read_address(1, where);
    const slot parity =
        in.take("parity") ? in.read(2, type::b32) : in.apply(each_lane<parity_of>(), {in.read(2, type::b64)});
    in.emit(test_phase, at, {in.write(0, type::pred), parity});
  } else if (in.take("pending_count")) {
    in.compute(each_lane<pending_of>());
  } else if (!in.take("inval")) {
    constexpr effect effects[] = {effect::initialize, effect::expect_bytes, effect::complete_bytes};
    const address at = in.read_address(0, where);
    emit_effect(in, effects[in.require_one_of({"init", "expect_tx", "complete_tx"})], at, in.read(1, type::b32));
  }
}

/// `sizes` is the operand that says how many bytes each lane uses.
void tell_of_copies(const instruction& step, warp& running, lane_mask lanes, access kind, slot sizes) {
  const row<u32>& bytes = running.values<u32>(sizes);
  row<u64> addresses = running.values<u64>(step.operands[1]);
  for (unsigned lane = 0; kind == access::write && lane < warp_lanes; ++lane)
    addresses[lane] = address_in(step, running, lane);
  for (lane_mask alike = 0; (lanes &= ~std::exchange(alike, 0)) != 0;) {
    const u32 size = bytes[first_lane(lanes)];
    for (const unsigned lane : lanes_in(lanes)) alike |= bytes[lane] == size ? lane_bit[lane] : 0;
    const access_site site{
        .traits{.reads = kind == access::read, .writes = kind == access::write, .is_asynchronous = true},
        .bytes = size,
        .alignment = step.count,
        .needs{need::copy}};
    if (size != 0) tell_observer(step, running, alike, site, addresses);
  }
}

/// Operands: destination, source, bytes to write, bytes to read (the rest are zeroed). `count` is the alignment.
void copy_bytes(const instruction& step, warp& running, lane_mask lanes) {
  if (running.home->watcher != nullptr) {
    tell_of_copies(step, running, lanes, access::read, step.operands[3]);
    tell_of_copies(step, running, lanes, access::write, step.operands[2]);
  }
  for (const unsigned lane : lanes_in(lanes)) {
    const u32 bytes = running.values<u32>(step.operands[2])[lane], read = running.values<u32>(step.operands[3])[lane];
    if (read > bytes || bytes % step.count != 0) {
      throw fault{failure::illegal_instruction, lane,
                  "an asynchronous copy that reads " + std::to_string(read) + " bytes and writes " +
                      std::to_string(bytes) + ", in units of " + std::to_string(step.count)};
    }
    if (bytes == 0) continue;
    std::byte* const to =
        locate(step, running, lane, {address_in(step, running, lane), bytes, access::write, step.count});
    const memory_access source{running.values<u64>(step.operands[1])[lane], read, access::read, step.count};
    if (read != 0) std::memmove(to, locate(step, running, lane, source), read);
    std::memset(to + read, 0, bytes - read);
  }
}

u32 unless_ignored(bool is_ignored, u32 bytes) { return is_ignored ? 0 : bytes; }

/// cp.async's fourth operand is a size or a predicate.
slot bytes_to_read(decoder& in, slot bytes) {
  const binding* const named = in.term(3).named;
  if (named == nullptr || !named->is_register() || named->variable->element != type::pred) return in.read(3, type::b32);
  return in.apply(each_lane<unless_ignored>(), {in.read(3, type::pred), bytes});
}

// In commit_group and await_groups, `count` is the group_kind.

bool is_in_group_of(const late_copy& copy, const instruction& step, const warp& running, lane_mask lanes) noexcept {
  return static_cast<group_kind>(step.count) == group_kind::bulk_copies && copy.barrier == nullptr &&
         copy.thread / warp_lanes == running.index && (lanes & lane_bit[copy.thread % warp_lanes]) != 0;
}

void commit_group(const instruction& step, warp& running, lane_mask lanes) {
  for (late_copy& each : running.home->late_copies)
    each.commits += is_in_group_of(each, step, running, lanes) ? 1U : 0U;
  if (observer* const watcher = running.home->watcher.get())
    watcher->commit_copies(running, lanes, static_cast<group_kind>(step.count));
}

void await_groups(const instruction& step, warp& running, lane_mask lanes) {
  running.home->finish_copies([&](const late_copy& each) {
    return each.commits > step.immediate && is_in_group_of(each, step, running, lanes);
  });
  if (observer* const watcher = running.home->watcher.get())
    watcher->await_copies(running, lanes, static_cast<group_kind>(step.count), step.immediate);
}

void decode_copy(decoder& in) {
  if (!in.take("async") || in.has("reduce")) decoder::throw_unsupported();
  const bool is_bulk = in.take("bulk");
  if (in.has("commit_group") || in.has("wait_group") || in.has("wait_all")) {
    decode_group(in, is_bulk ? group_kind::bulk_copies : group_kind::copies);
    return;
  }
  if (is_bulk) {
    decode_bulk_copy(in);
    return;
  }
  const ptx::space to = in.take_space(), from = in.take_space();
  if (in.take("mbarrier") && in.take("arrive")) {
    in.take_type_of({type::b64});
    emit_effect(in, effect::copies_arrive, in.read_address(0, to), in.constant(in.take("noinc") ? 1 : 0));
    return;
  }
  const std::size_t operands = in.operand_count() - take_cache_hints(in);
  const u64 alignment = in.number(2);
  if (alignment != 4 && alignment != 8 && alignment != 16) decoder::throw_unsupported();
  const slot bytes = in.read(2, type::b32), read = operands == 4 ? bytes_to_read(in, bytes) : bytes;
  const slot source = generic_address(in, 1, from);
  in.emit(copy_bytes, in.read_address(0, to), {source, bytes, read}).count = static_cast<u8>(alignment);
  in.take_one_of({"ca", "cg"});
}

}  // namespace

const void* complete_bytes(const instruction& step, warp& running, unsigned lane, u64 barrier, u32 bytes) {
  mbarrier& found = barrier_at(step, running, lane, barrier);
  const mbarrier before = found;
  change(found, effect::complete_bytes, bytes, lane);
  if (running.home->watcher != nullptr)
    tell_of_change(running, lane_bit[lane], found, effect::complete_bytes, found.phase != before.phase);
  return &found;
}

void decode_group(decoder& in, group_kind kind) {
  const bool is_all = in.take("wait_all"), commits = in.take("commit_group"), waits = in.take("wait_group");
  in.take("read");
  if (!in.is_observed() && kind != group_kind::bulk_copies) return;  // The others are done as they are issued.
  if (commits || is_all) in.emit(commit_group).count = static_cast<u8>(kind);
  if (commits) return;
  instruction& added = in.emit(await_groups);
  added.count = static_cast<u8>(kind);
  added.immediate = waits ? in.number(0) : 0;
}

family asynchronous_instructions() {
  static constexpr opcode_row opcodes[] = {{opcode::cp, decode_copy, "no `.reduce` or `.im2col`"},
                                           {opcode::mbarrier, decode_memory_barrier}};
  return {"Asynchronous copies", opcodes};
}

}  // namespace curail::tools::emulate
