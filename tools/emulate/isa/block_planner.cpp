#include "emulate/isa/block_planner.hpp"

#include "ptx/linearity.hpp"

namespace curail::tools::emulate {
namespace {

template <class Word>
void spread_row(const warp& samples, slot where) {
  const affine value = affine::of(samples.values<Word>(where));
  const auto origin = static_cast<Word>(value.origin);
  const auto x = static_cast<Word>(value.strides[0]), y = static_cast<Word>(value.strides[1]),
             z = static_cast<Word>(value.strides[2]);
  for (const warp& each : samples.home->warps) {
    const row<u32>* const index = &each.values<u32>(bank::thread_index);
    if ((x | y | z) == 0) {
      each.fill(where, origin, all_lanes);
    } else if ((y | z) == 0) {
      each.compute<Word>(where, all_lanes, [=](unsigned lane) { return origin + (x * index[0][lane]); });
    } else {
      each.compute<Word>(where, all_lanes, [=](unsigned lane) {
        return origin + (x * index[0][lane]) + (y * index[1][lane]) + (z * index[2][lane]);
      });
    }
  }
}

template <class Word>
void broadcast_row(const warp& samples, slot where) {
  samples.fill(where, samples.values<Word>(where)[0], all_lanes);
}

void spread_predicate(const warp& samples, slot where) {
  for (const warp& each : samples.home->warps) each.at<lane_mask>(where) = samples.predicate(where);
}

void broadcast_predicate(const warp& samples, slot where) {
  samples.at<lane_mask>(where) = -(samples.predicate(where) & 1);
}

value_home home_for(slot where, type held) {
  if (held == type::pred) return {where, spread_predicate, broadcast_predicate};
  if (ptx::bytes_of(held) <= 4) return {where, fastest<spread_row<u32>>(), fastest<broadcast_row<u32>>()};
  if (ptx::bytes_of(held) == 8) return {where, fastest<spread_row<u64>>(), fastest<broadcast_row<u64>>()};
  return {where};
}

template <class T>
bool stays_within(const warp& samples, slot where) {
  const affine value = affine::of(samples.values<std::make_unsigned_t<T>>(where));
  if (!value.is_moderate()) return false;
  const auto [below, above] = value.reach(samples.host->running.block);
  T end = 0;
  return !__builtin_add_overflow(static_cast<T>(value.origin), below, &end) &&
         !__builtin_add_overflow(static_cast<T>(value.origin), above, &end);
}

auto range_test_for(type held) {
  if (ptx::bytes_of(held) == 4) return ptx::is_signed(held) ? stays_within<s32> : stays_within<u32>;
  return ptx::is_signed(held) ? stays_within<s64> : stays_within<u64>;
}

/// Whether a special register such as %laneid or %clock is read. Only those that are kept in rows can be sampled.
bool reads_own_special(const ptx::instruction& source) {
  bool found = false;
  for_each_term(source, [&](const ptx::term& each, bool /*is_first*/) {
    found = found || (each.named == nullptr && each.name.starts_with('%') && each.name != "%tid" &&
                      each.name != "%ntid" && each.name != "%ctaid" && each.name != "%nctaid");
  });
  return found;
}

}  // namespace

value_id block_planner::id_of(const ptx::term& mention) {
  if (mention.named == nullptr && mention.name == "%tid" && mention.suffix.size() == 1)
    return fixed_value::thread_index + static_cast<value_id>(std::clamp(mention.suffix[0] - 'x', 0, 2));
  const auto home = function_.homes.find(mention.named);
  if (home == function_.homes.end()) return fixed_value::uniform;
  const slot where = home->second.where;
  if ((where & bank::mask) == bank::thread_index)
    return fixed_value::thread_index + (where / value_id{sizeof(row<u32>)});
  if ((where & bank::mask) != bank::registers) return fixed_value::uniform;
  const auto [known, is_new] = ids_.try_emplace(where, static_cast<value_id>(plan_.values.size()));
  if (is_new) plan_.values.push_back(home_for(where, mention.named->variable->element));
  return known->second;
}

step_kind block_planner::kind_of(std::span<const instruction> code, const decoder& decoded) {
  const ptx::instruction& source = decoded.source();
  const instruction& last = code.back();
  // A call may print, and the others change the frame, which the next block inherits.
  if (source.op == opcode::call || source.op == opcode::alloca || source.op == opcode::stackrestore)
    return step_kind::hand_over;
  if (last.kind == flow::jump) return step_kind::jump;
  if (last.kind == flow::leave || last.kind == flow::exit) return step_kind::exit;
  const slot zero = function_.constant(0, type::b32);
  if (last.kind == flow::barrier && code.size() == 1 && last.run == nullptr && last.operands[1] == zero &&
      last.operands[2] == zero && !source.is_guarded())
    return step_kind::barrier;
  const auto count = [&](flow kind) {
    return static_cast<std::size_t>(std::ranges::count(code, kind, &instruction::kind));
  };
  if (count(flow::next) != code.size()) {
    return count(flow::next) + count(flow::collective) == code.size() && !source.is_guarded() ? step_kind::collective
                                                                                              : step_kind::hand_over;
  }
  if (decoded.range != nullptr && code.size() == 1) return step_kind::access;
  return ptx::is_pure(source) && !reads_own_special(source) ? step_kind::pure : step_kind::by_warps;
}

void block_planner::add(const decoder& decoded, std::size_t first) {
  const ptx::instruction& source = decoded.source();
  const std::span code = std::span<const instruction>(function_.result.code).subspan(first);
  if (code.empty()) return;
  block_step step{.kind = kind_of(code, decoded),
                  .writes_temporaries = true,
                  .length = static_cast<u32>(code.size()),
                  .range = decoded.range};
  if (source.is_guarded()) {
    step.guard = id_of(source.guard);
    step.guard_slot = plan_.values[step.guard].where;
    step.guard_flip = source.guard.negated ? all_lanes : 0;
  }
  for (const ptx::operand& operand : source.operands) {
    const bool is_result = &operand == source.operands.data() && operand.kind != ptx::operand::form::address;
    for (const ptx::term& each : operand.terms) {
      const value_id id = id_of(each);
      // An instruction that nothing is known of may read its first operand too.
      if (!is_result || (step.kind != step_kind::pure && step.kind != step_kind::access)) step.inputs.push_back(id);
      if (!is_result || id < fixed_value::end) continue;
      step.results.push_back(id);
      step.writes_temporaries = step.writes_temporaries && each.named->is_temporary;
    }
  }
  const auto is_sampled = [&](value_id id) { return plan_.values[id].broadcast != nullptr; };
  if (step.kind == step_kind::pure && !std::ranges::all_of(step.results, is_sampled)) step.kind = step_kind::by_warps;
  if (const auto rule = ptx::linearity_of(source); rule && step.kind == step_kind::pure && step.results.size() == 1) {
    step.kind = source.op == opcode::setp ? step_kind::comparison : step_kind::linear;
    step.uniform_inputs = rule->uniform_inputs;
    step.is_product = rule->is_product;
    if (rule->exact_as) step.keeps_from_wrapping = range_test_for(*rule->exact_as);
  }
  plan_.steps.resize(first);
  plan_.steps.push_back(std::move(step));
}

void block_planner::finish() {
  const std::vector<instruction>& code = function_.result.code;
  plan_.steps.resize(code.size());
  for (std::size_t index = 0; index < code.size(); ++index) {
    // Among them are those that join a basic block to the next, which no instruction stands for.
    if (code[index].kind == flow::jump) plan_.steps[index].kind = step_kind::jump;
  }
  plan_.steps.back().kind = step_kind::exit;
  for (value_id axis = 0; axis < 3; ++axis)
    plan_.values[fixed_value::thread_index + axis].where = bank::thread_index + (axis * slot{sizeof(row<u32>)});
  function_.result.in_lockstep = std::make_shared<const block_plan>(std::move(plan_));
}

}  // namespace curail::tools::emulate
