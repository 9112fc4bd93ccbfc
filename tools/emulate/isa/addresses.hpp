// The addresses that memory instructions give, and the modifiers that they share.
#pragma once

#include <cstring>
#include <mutex>

#include "emulate/isa/decoder.hpp"
#include "emulate/state/memory.hpp"

namespace curail::tools::emulate {

constexpr u64 window_of(address_form form) noexcept {
  return form == address_form::shared ? window::shared : window::local;
}

/// The generic form of the address in operand 0.
inline u64 address_in(const instruction& step, const warp& running, unsigned lane) noexcept {
  const auto form = static_cast<address_form>(step.size);
  if (form == address_form::generic) return running.values<u64>(step.operands[0])[lane] + step.immediate;
  return window_of(form) + static_cast<u32>(running.values<u32>(step.operands[0])[lane] + step.immediate);
}

template <class Element>
stored<Element> read_element(const std::byte* from) noexcept {
  Element value;
  std::memcpy(&value, from, sizeof value);
  return to_register(value);
}

template <class Element>
void write_element(std::byte* to, stored<Element> bits) noexcept {
  const auto value = static_cast<Element>(bits);
  std::memcpy(to, &value, sizeof value);
}

inline u64 wide_sum(u64 base, u64 offset) { return base + offset; }
inline u64 within_window(u32 base, u32 offset, u64 start) { return start + (base + offset); }

/// For an instruction that cannot keep an address in operand 0.
inline slot generic_address(decoder& in, const address& at) {
  if (at.form == address_form::generic)
    return in.apply(vectorised<wide_sum>(), {at.base, in.constant(at.offset, type::b64)});
  return in.apply(vectorised<within_window>(),
                  {at.base, in.constant(at.offset), in.constant(window_of(at.form), type::b64)});
}

inline slot generic_address(decoder& in, std::size_t operand, ptx::space where) {
  return generic_address(in, in.read_address(operand, where));
}

/// Takes the memory order and scope; `usual` is the default. Execution orders strong accesses alike at any scope.
inline check::access_traits take_ordering(decoder& in, check::strength usual = check::strength::plain) {
  using check::strength, check::scope;
  check::access_traits how{.kind = usual, .reach = usual == strength::atomic ? scope::device : scope::system};
  if (const auto reach = in.take_one_of({"cta", "cluster", "gpu", "sys"})) how.reach = static_cast<scope>(*reach);
  in.take_one_of({"weak", "mmio"});
  how.acquires = in.has("acquire") || in.has("acq_rel");
  how.releases = in.has("release") || in.has("acq_rel");
  if (in.take_one_of({"relaxed", "acquire", "release", "acq_rel", "sc"})) how.kind = strength::atomic;
  if (in.take("volatile")) how.kind = strength::is_volatile;
  return how;
}

/// Routes the load, store or atomic just emitted through the observer, if the kernel is observed.
void observe(decoder& in, instruction& emitted, access_site site);

/// Tells the observer of an access at these generic addresses, without the invalid ones.
void tell_observer(const instruction& step, warp& running, lane_mask lanes, const access_site& site,
                   const row<u64>& addresses);

/// Returns how many operands the hints add.
inline std::size_t take_cache_hints(decoder& in) {
  const std::size_t policies = in.take("L2::cache_hint") ? 1 : 0;
  in.ignore({"L1::", "L2::"});
  return policies;
}

/// Picks a range_site's `move`.
decltype(range_site::move) range_move(type held, access kind);

void decode_load(decoder& in);
void decode_store(decoder& in);

/// Makes 16-byte accesses atomic, which not every host guarantees.
inline constinit std::mutex wide_accesses;

}  // namespace curail::tools::emulate
