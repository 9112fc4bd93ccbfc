// The atomic functions, for the types that CUDA gives them, with their _block and _system forms.
#pragma once

#include <cstdint>
#include <cstring>
#include <curail/sim/kernel_calls.hpp>
#include <type_traits>

namespace curail::sim::detail {

template <class T, class... Options>
concept one_of = (std::is_same_v<T, Options> || ...);

/// Not inlined, so that its return address is the caller's line. `may_spin` is false for min and max.
template <class T, class Update>
[[gnu::noinline]] T atomically(T* address, atomic_kind kind, bool block_only, bool may_spin, Update update) noexcept {
  const kernel_scope block;
  begin_atomic(address, sizeof(T), kind, block_only, __builtin_return_address(0));
  T old;
  __atomic_load(address, &old, __ATOMIC_ACQUIRE);  // A host thread may be polling or writing mapped memory.
  T updated = update(old);
  while (!__atomic_compare_exchange(address, &old, &updated, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
    updated = update(old);
  end_atomic(std::memcmp(&old, &updated, sizeof(T)) != 0, may_spin);  // NOLINT(bugprone-suspicious-memory-comparison)
  return old;
}

template <class T>
T wrapping_add(T left, T right) noexcept {
  if constexpr (std::is_same_v<T, int>) {
    return static_cast<int>(static_cast<unsigned>(left) + static_cast<unsigned>(right));
  } else {
    return left + right;
  }
}

}  // namespace curail::sim::detail

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and constraints.
#define CURAIL_DETAIL_ATOMIC_FORM(name, block_only, types, kind, may_spin, result)                                \
  template <class T>                                                                                              \
    requires(types)                                                                                               \
  __forceinline__ T name(T* address, std::type_identity_t<T> value) noexcept {                                    \
    return curail::sim::detail::atomically(address, curail::sim::detail::atomic_kind::kind, block_only, may_spin, \
                                           [value]([[maybe_unused]] T old) { return static_cast<T>(result); });   \
  }
#define CURAIL_DETAIL_ATOMIC(name, types, kind, may_spin, result)              \
  CURAIL_DETAIL_ATOMIC_FORM(name, false, types, kind, may_spin, result)        \
  CURAIL_DETAIL_ATOMIC_FORM(name##_block, true, types, kind, may_spin, result) \
  CURAIL_DETAIL_ATOMIC_FORM(name##_system, false, types, kind, may_spin, result)
#define CURAIL_DETAIL_INTEGERS_AND(...) (curail::sim::detail::one_of<T, int, unsigned, unsigned long long, __VA_ARGS__>)
#define CURAIL_DETAIL_ONLY(...) (curail::sim::detail::one_of<T, __VA_ARGS__>)

CURAIL_DETAIL_ATOMIC(atomicAdd, CURAIL_DETAIL_INTEGERS_AND(float, double), update, true,
                     curail::sim::detail::wrapping_add(old, value))
CURAIL_DETAIL_ATOMIC(atomicSub, CURAIL_DETAIL_ONLY(int, unsigned), update, true,
                     static_cast<unsigned>(old) - static_cast<unsigned>(value))
CURAIL_DETAIL_ATOMIC(atomicExch, CURAIL_DETAIL_INTEGERS_AND(float), exchange, true, value)
CURAIL_DETAIL_ATOMIC(atomicMin, CURAIL_DETAIL_INTEGERS_AND(long long), update, false, value < old ? value : old)
CURAIL_DETAIL_ATOMIC(atomicMax, CURAIL_DETAIL_INTEGERS_AND(long long), update, false, old < value ? value : old)
CURAIL_DETAIL_ATOMIC(atomicInc, CURAIL_DETAIL_ONLY(unsigned), update, true, old >= value ? 0 : old + 1)
CURAIL_DETAIL_ATOMIC(atomicDec, CURAIL_DETAIL_ONLY(unsigned), update, true, old == 0 || old > value ? value : old - 1)
CURAIL_DETAIL_ATOMIC(atomicAnd, CURAIL_DETAIL_INTEGERS_AND(long long), update, true, (old & value))
CURAIL_DETAIL_ATOMIC(atomicOr, CURAIL_DETAIL_INTEGERS_AND(long long), update, true, old | value)
CURAIL_DETAIL_ATOMIC(atomicXor, CURAIL_DETAIL_INTEGERS_AND(long long), update, true, old ^ value)

#define CURAIL_DETAIL_COMPARE_EXCHANGE(name, block_only)                                                            \
  template <class T>                                                                                                \
    requires(CURAIL_DETAIL_INTEGERS_AND(unsigned short))                                                            \
  __forceinline__ T name(T* address, std::type_identity_t<T> expected, std::type_identity_t<T> value) noexcept {    \
    return curail::sim::detail::atomically(address, curail::sim::detail::atomic_kind::compare_exchange, block_only, \
                                           true, [=](T old) { return old == expected ? value : old; });             \
  }
// NOLINTEND(bugprone-macro-parentheses)
CURAIL_DETAIL_COMPARE_EXCHANGE(atomicCAS, false)
CURAIL_DETAIL_COMPARE_EXCHANGE(atomicCAS_block, true)
CURAIL_DETAIL_COMPARE_EXCHANGE(atomicCAS_system, false)

#undef CURAIL_DETAIL_COMPARE_EXCHANGE
#undef CURAIL_DETAIL_ONLY
#undef CURAIL_DETAIL_INTEGERS_AND
#undef CURAIL_DETAIL_ATOMIC
#undef CURAIL_DETAIL_ATOMIC_FORM
