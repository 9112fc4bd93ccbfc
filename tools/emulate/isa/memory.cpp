// Fences, cache hints and the stack.
#include <algorithm>
#include <atomic>

#include "emulate/isa/addresses.hpp"
#include "emulate/isa/table.hpp"

namespace curail::tools::emulate {
namespace {

void fence(const instruction& /*step*/, warp& /*running*/, lane_mask /*lanes*/) {
  std::atomic_thread_fence(std::memory_order_seq_cst);
}

/// `count` is the scope.
void tell_of_fence(const instruction& step, warp& running, lane_mask lanes) {
  running.home->watcher->fence(running, lanes, static_cast<check::scope>(step.count));
}

void tell_of_proxy_fence(const instruction& /*step*/, warp& running, lane_mask lanes) {
  running.home->watcher->proxy_fence(running, lanes);
}

/// Only scopes beyond the cluster need a host fence: one host thread runs a cluster, and its copies.
void decode_fence(decoder& in) {
  const bool is_narrow = in.has("cta") || in.has("cluster") || in.has("proxy");
  const bool orders_threads = !in.has("proxy") && !in.has("mbarrier_init");
  if (in.is_observed() && in.has("async") && !in.has("global")) in.emit(tell_of_proxy_fence);
  const check::scope reach = take_ordering(in, check::strength::atomic).reach;
  in.ignore({"gl", "proxy", "alias", "async", "global", "shared::", "mbarrier_init", "sync_restrict", "tensormap"});
  if (!is_narrow) in.emit(fence);
  if (orders_threads && in.is_observed()) in.emit(tell_of_fence).count = static_cast<u8>(reach);
}

void decode_hint(decoder& in) { in.ignore({""}); }

void decode_create_policy(decoder& in) {
  decode_hint(in);
  in.take_type_of({type::b64});
  in.copy(in.write(0, type::b64), in.constant(0, type::b64), type::b64);
}

/// Lanes share a stack's layout, so each gets room for the largest request.
void allocate_on_stack(const instruction& step, warp& running, lane_mask lanes) {
  u64 bytes = 0;
  for (const unsigned lane : lanes_in(lanes)) bytes = std::max(bytes, running.values<u64>(step.operands[1])[lane]);
  frame& call = *running.current;
  const u32 first = round_up(call.stack_end, static_cast<u32>(step.immediate));
  grow_stack(running, call, first, bytes, bytes, first_lane(lanes));
  if (observer* const watcher = running.home->watcher.get())
    watcher->renew_stack(running, lanes, {first, static_cast<u32>(bytes)}, false);
  running.fill(step.operands[0], u64{first}, lanes);
}

void decode_allocate(decoder& in) {
  in.take_type_of({type::u64});
  const u64 alignment = in.operand_count() == 3 ? in.number(2) : 8;
  if (alignment == 0 || alignment > ptx::most_stack_bytes) decoder::throw_unsupported();
  const slot bytes = in.read(1, type::b64);
  in.emit(allocate_on_stack, {in.write(0, type::b64), bytes}).immediate = alignment;
}

void save_stack(const instruction& step, warp& running, lane_mask lanes) {
  running.fill(step.operands[0], u64{running.current->counted_bytes} << 32 | running.current->stack_end, lanes);
}

/// Does nothing while the frame's lanes are diverged: the others may still use what would be freed.
void restore_stack(const instruction& step, warp& running, lane_mask lanes) {
  frame& call = *running.current;
  const u64 saved = running.values<u64>(step.operands[0])[first_lane(lanes)];
  const auto end = static_cast<u32>(saved);
  if (lanes != call.lanes || end > call.stack_end || end < call.stack_begin + call.code->stack_bytes) return;
  call.stack_end = end;
  call.counted_bytes = static_cast<u32>(saved >> 32);
}

template <bool Saves>
void decode_stack_mark(decoder& in) {
  in.take_type_of({type::u64});
  in.emit(Saves ? save_stack : restore_stack, {Saves ? in.write(0, type::b64) : in.read(0, type::b64)});
}

}  // namespace

family memory_instructions() {
  static constexpr opcode_row opcodes[] = {{opcode::alloca, decode_allocate},
                                           {opcode::applypriority, decode_hint},
                                           {opcode::createpolicy, decode_create_policy},
                                           {opcode::discard, decode_hint},
                                           {opcode::fence, decode_fence},
                                           {opcode::ld, decode_load},
                                           {opcode::ldu, decode_load},
                                           {opcode::membar, decode_fence},
                                           {opcode::prefetch, decode_hint},
                                           {opcode::prefetchu, decode_hint},
                                           {opcode::st, decode_store, "no `.async`"},
                                           {opcode::stackrestore, decode_stack_mark<false>},
                                           {opcode::stacksave, decode_stack_mark<true>}};
  return {"Memory", opcodes};
}

}  // namespace curail::tools::emulate
