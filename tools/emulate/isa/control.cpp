// Branches, calls and barriers, most of whose work is the scheduler's.
#include "emulate/isa/builtins.hpp"
#include "emulate/isa/decoder.hpp"
#include "emulate/isa/table.hpp"

namespace curail::tools::emulate {
namespace {

const binding& label_in(decoder& in, std::size_t operand, bool is_table) {
  const binding* const target = in.term(operand).named;
  if (target == nullptr || target->variable != nullptr || target->is_table != is_table)
    decoder::throw_unsupported("its label is missing");
  return *target;
}

/// Operand 0 is the branch's predicate.
void tell_of_branch(const instruction& step, warp& running, lane_mask lanes) {
  const lane_mask taking = running.predicate(step.operands[0]) & lanes;
  running.home->watcher->branch(running, step, taking != 0 && taking != lanes);
}

void decode_branch(decoder& in) {
  in.take("uni");
  const binding& target = label_in(in, 0, false);
  if (in.is_observed() && in.source().is_guarded()) {
    instruction& added = in.emit(tell_of_branch);
    added.operands[0] = std::exchange(added.guard, fixed_slot::always);
    added.guard_flip = 0;
  }
  in.emit(flow::jump);
  in.function.jump_to(target);
}

void decode_table_branch(decoder& in) {
  in.require_one_of({"idx"});
  in.take("uni");
  const binding& targets = label_in(in, 1, true);
  in.emit(flow::table_jump, {in.read(0, type::b32)});
  in.function.jump_to(targets);
}

std::vector<parameter> parameters_in(decoder& in, std::size_t operand) {
  std::vector<parameter> found;
  if (!in.is_list(operand)) return found;
  for (const ptx::term& each : in.terms(operand)) {
    const binding* const named = each.named;
    if (named == nullptr || named->variable == nullptr || named->variable->where != ptx::space::param ||
        named->is_kernel_argument) {
      decoder::throw_unsupported("it passes a register or a constant");
    }
    found.push_back({named->offset, static_cast<u32>(named->variable->bytes())});
  }
  return found;
}

void decode_call(decoder& in) {
  in.take("uni");
  const std::size_t target = in.is_list(0) ? 1 : 0;
  call_site site{nullptr, parameters_in(in, target + 1), parameters_in(in, 0)};
  const std::string_view name = in.term(target).name;
  if (in.term(target).named != nullptr) {
    in.function.outside.allow_indirect_calls();
    in.emit(flow::call, {in.read(target, type::b64)}).details = in.keep(site);
  } else if (site.callee = in.function.outside.callee_named(name); site.callee != nullptr) {
    in.emit(flow::call).details = in.keep(site);
  } else if (const handler builtin = builtin_for(name, site)) {
    in.emit(builtin).details = in.keep(site);
  } else {
    decoder::throw_unsupported("the program has no PTX for " + demangled(name));
  }
}

template <flow Kind>
void decode_plain(decoder& in) {
  in.take("uni");
  if (in.has_type()) in.take_type_of({type::u32});
  in.emit(Kind);
}

[[noreturn]] void trap(const instruction& /*step*/, warp& /*running*/, lane_mask lanes) {
  throw fault{failure::trap, first_lane(lanes), "a trap"};
}

void decode_trap(decoder& in) { in.emit(trap); }

void await_producer(const instruction& /*step*/, warp& running, lane_mask lanes) {
  running.home->watcher->await_producer(running, lanes);
}

/// Here a kernel never starts before the one that it follows has ended, so only an observer cares.
void decode_grid_dependency(decoder& in) {
  if (in.require_one_of({"launch_dependents", "wait"}) == 1 && in.is_observed()) in.emit(await_producer);
}

/// __syncwarp, after the rendezvous: only tells the observer. Operand 2 holds the member masks.
void leave_warp_barrier(const instruction& step, warp& running, lane_mask lanes) {
  const row<u32>& masks = running.values<u32>(step.operands[2]);
  for (lane_mask members = 0; running.home->watcher != nullptr && (lanes &= ~members) != 0;) {
    members = masks[first_lane(lanes)] | lane_bit[first_lane(lanes)];
    running.home->watcher->warp_barrier(running, members);
  }
}

void get_votes(const instruction& step, warp& running, lane_mask lanes) {
  running.fill(step.operands[0], running.released.votes, lanes);
}

template <bool NeedsAll>
void get_verdict(const instruction& step, warp& running, lane_mask lanes) {
  const tally& counted = running.released;
  const bool passes = NeedsAll ? counted.votes == counted.threads : counted.votes != 0;
  running.set_predicate(step.operands[0], passes ? all_lanes : 0, lanes);
}

void decode_block_barrier(decoder& in, bool is_aligned) {
  in.take("cta");
  const std::size_t kind = in.require_one_of({"sync", "arrive", "red"}), first = kind == 2 ? 1 : 0;
  const slot number = in.read(first, type::b32);
  const bool counts_threads = in.operand_count() == 2 * (first + 1);
  const u8 is_for_whole_block = is_aligned && !counts_threads && number == in.constant(0) ? 1 : 0;
  const slot threads = counts_threads ? in.read(first + 1, type::b32) : in.constant(0);
  if (kind != 2) {
    in.emit(kind == 0 ? flow::barrier : flow::barrier_arrive, {0, number, threads, fixed_slot::always}).count =
        is_for_whole_block;
    return;
  }
  constexpr handler results[] = {get_votes, get_verdict<true>, get_verdict<false>};
  const std::size_t result = in.require_one_of({"popc", "and", "or"});
  const slot vote = in.read(in.operand_count() - 1, type::pred);
  in.emit(flow::barrier, {in.write(0, in.take_type_of({result == 0 ? type::u32 : type::pred})), number, threads, vote},
          results[result])
      .count = is_for_whole_block;
}

void decode_barrier(decoder& in) {
  const bool is_aligned = in.take("aligned") || in.source().op == opcode::bar;
  if (in.take("warp") && in.take("sync")) {
    in.emit(flow::collective, {0, fixed_slot::always, in.read(0, type::b32)}, leave_warp_barrier);
  } else if (in.take("cluster")) {
    in.take_one_of({"release", "relaxed", "acquire"});
    in.emit(in.require_one_of({"arrive", "wait"}) == 0 ? flow::cluster_arrive : flow::cluster_wait);
  } else {
    decode_block_barrier(in, is_aligned);
  }
}

}  // namespace

family control_instructions() {
  static constexpr opcode_row opcodes[] = {{opcode::bar, decode_barrier},
                                           {opcode::barrier, decode_barrier},
                                           {opcode::bra, decode_branch},
                                           {opcode::brkpt, decode_trap},
                                           {opcode::brx, decode_table_branch},
                                           {opcode::call, decode_call, "parameters in `.param` only"},
                                           {opcode::exit, decode_plain<flow::exit>},
                                           {opcode::griddepcontrol, decode_grid_dependency},
                                           {opcode::nanosleep, decode_plain<flow::sleep>},
                                           {opcode::ret, decode_plain<flow::leave>},
                                           {opcode::setmaxnreg, [](decoder& in) { in.ignore({""}), in.take_type(); }},
                                           {opcode::trap, decode_trap}};
  return {"Control and barriers", opcodes};
}

}  // namespace curail::tools::emulate
