// atom and red.
#include <atomic>

#include "emulate/isa/addresses.hpp"
#include "emulate/isa/arithmetic.hpp"
#include "emulate/isa/floats.hpp"
#include "emulate/isa/table.hpp"

namespace curail::tools::emulate {
namespace {

enum class update : u8 { both, either, differ, swap_if_equal, exchange, add, increment, decrement, least, greatest };

struct atomic_operation {
  update kind;
  type held;
  bool gives_result;
};

template <class Bits>
Bits real_sum(Bits old, Bits given, bool is_global) {
  if constexpr (sizeof(Bits) == 8) {
    // Global memory's adder passes a NaN on as it is.
    for (const Bits each : {is_global ? given : old, is_global ? old : given}) {
      if (double_format.is_nan(each))
        return is_global ? each : std::bit_cast<u64>(canonical(std::bit_cast<double>(each)));
    }
    return std::bit_cast<u64>(std::bit_cast<double>(old) + std::bit_cast<double>(given));
  } else {
    // Global memory's adder flushes subnormal floats.
    const auto seen = [=](u32 bits) { return is_global ? flush_subnormal(bits) : bits; };
    const float sum = std::bit_cast<float>(seen(old)) + std::bit_cast<float>(seen(given));
    return static_cast<Bits>(seen(std::bit_cast<u32>(canonical(sum))));
  }
}

template <class Bits>
Bits updated(const atomic_operation& what, Bits old, Bits given, Bits replacement, bool is_global) {
  if (ptx::is_half(what.held)) {
    const arithmetic extreme = what.kind == update::least ? arithmetic::min : arithmetic::max;
    return static_cast<Bits>(half_arithmetic(static_cast<u32>(old), static_cast<u32>(given), 0,
                                             {what.kind == update::add ? arithmetic::add : extreme, what.held}));
  }
  using number = std::make_signed_t<Bits>;
  const auto is_less = [&] {
    return ptx::is_signed(what.held) ? static_cast<number>(given) < static_cast<number>(old) : given < old;
  };
  switch (what.kind) {
    case update::both: return old & given;
    case update::either: return old | given;
    case update::differ: return old ^ given;
    case update::swap_if_equal: return old == given ? replacement : old;
    case update::exchange: return given;
    case update::increment: return old >= given ? Bits{0} : static_cast<Bits>(old + 1);
    case update::decrement: return old == 0 || old > given ? given : static_cast<Bits>(old - 1);
    case update::least: return is_less() ? given : old;
    case update::greatest: return is_less() ? old : given;
    default: break;
  }
  return what.held == type::f32 || what.held == type::f64 ? real_sum(old, given, is_global)
                                                          : static_cast<Bits>(old + given);
}

[[noreturn]] void refuse_stack(unsigned lane) {
  throw fault{failure::invalid_address_space, lane, "an atomic operation on the thread's own stack"};
}

template <class Bits>
Bits& target_at(const instruction& step, warp& running, unsigned lane, u64 address, region& last) {
  if (window::holding(address) == window::local) refuse_stack(lane);
  return *reinterpret_cast<Bits*>(locate(step, running, lane, {address, sizeof(Bits), access::write}, last));
}

/// The operands are the address, the result, the value, and a cas's replacement.
template <class Bits>
[[gnu::flatten]] void atomic(const instruction& step, warp& running, lane_mask lanes) {
  const auto what = step.details_as<atomic_operation>();
  region last;
  for (const unsigned lane : lanes_in(lanes)) {
    const u64 address = address_in(step, running, lane);
    const std::atomic_ref target(target_at<Bits>(step, running, lane, address, last));
    const Bits given = input<Bits>(running, step.operands[2])[lane],
               replacement = input<Bits>(running, step.operands[3])[lane];
    Bits old = target.load();
    if (window::holding(address) == window::shared) {  // Only this host thread can reach it.
      target.store(updated(what, old, given, replacement, false), std::memory_order_relaxed);
    } else {
      while (!target.compare_exchange_weak(old, updated(what, old, given, replacement, true))) continue;
    }
    running.values<stored<Bits>>(step.operands[1])[lane] = old;
    if (what.gives_result) running.note_poll(old + address);
  }
}

void wide_atomic(const instruction& step, warp& running, lane_mask lanes) {
  using pair = std::array<u64, 2>;
  region last;
  for (const unsigned lane : lanes_in(lanes)) {
    const auto half = [&](std::size_t operand, slot which) -> u64& {
      return running.values<u64>(step.operands[operand] + which)[lane];
    };
    auto& target = target_at<pair>(step, running, lane, address_in(step, running, lane), last);
    const std::lock_guard lock(wide_accesses);
    const pair old = target;
    if (step.details_as<atomic_operation>().kind == update::exchange || old == pair{half(2, 0), half(2, high_half)}) {
      target = {half(3, 0), half(3, high_half)};
    }
    running.note_poll((half(1, 0) = old[0]) ^ (half(1, high_half) = old[1]));
  }
}

handler choose(type held) {
  switch (ptx::bytes_of(held)) {
    case 2: return atomic<u16>;
    case 4: return atomic<u32>;
    case 8: return atomic<u64>;
    case 16: return wide_atomic;
    default: decoder::throw_unsupported();
  }
}

/// A vector is updated an element at a time, as on a GPU.
template <bool GivesResult>
void decode_atomic(decoder& in) {
  constexpr std::size_t address_operand = GivesResult ? 1 : 0;
  check::access_traits how = take_ordering(in, check::strength::atomic);
  in.take("noftz");
  in.take_one_of({"v2", "v4", "v8"});
  const auto kind =
      static_cast<update>(in.require_one_of({"and", "or", "xor", "cas", "exch", "add", "inc", "dec", "min", "max"}));
  const type held = in.take_type();
  const bool swaps = kind == update::swap_if_equal;
  how.reads = how.writes = true;
  how.compares = swaps;
  in.require_operands(address_operand + (swaps ? 3 : 2) + take_cache_hints(in));
  const std::span<const ptx::term> given = in.terms(address_operand + 1);
  if (GivesResult && in.terms(0).size() != given.size()) decoder::throw_unsupported();

  address at = in.read_address(address_operand, in.take_space());
  const auto* const what = in.keep(atomic_operation{kind, held, GivesResult});
  std::vector<slot> results;
  for (const ptx::term& each : given) {
    const slot value = in.read(each, held), replacement = swaps ? in.read(address_operand + 2, held) : value;
    instruction& added = in.emit(choose(held), at, {results.emplace_back(in.scratch(held)), value, replacement});
    added.details = what;
    observe(in, added,
            {.traits = how,
             .bytes = ptx::bytes_of(held),
             .is_floating = ptx::is_floating(held),
             .needs{kind == update::exchange ? need::nothing : need::all_bits}});
    at.offset += ptx::bytes_of(held);
  }
  for (std::size_t part = 0; GivesResult && part < results.size(); ++part) {
    in.copy(in.write(in.terms(0)[part], held), results[part], held);
  }
}

}  // namespace

family atomic_instructions() {
  static constexpr opcode_row opcodes[] = {{opcode::atom, decode_atomic<true>},
                                           {opcode::red, decode_atomic<false>, "no `.async`"}};
  return {"Atomics", opcodes};
}

}  // namespace curail::tools::emulate
