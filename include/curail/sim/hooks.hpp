// -fsanitize=thread makes the compiler call these at every access. They replace ThreadSanitizer's runtime, which knows
// no barriers and misses most races among hundreds of threads; so compile with that flag and link without it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <curail/sim/kernel_calls.hpp>

#ifdef __clang__
#define CURAIL_DETAIL_INSTRUMENTED __has_feature(thread_sanitizer)
#define CURAIL_DETAIL_HOOK extern "C" inline __attribute__((used, noinline, disable_sanitizer_instrumentation))
#else
#define CURAIL_DETAIL_INSTRUMENTED __SANITIZE_THREAD__
#define CURAIL_DETAIL_HOOK extern "C" inline __attribute__((used, noinline, no_sanitize_thread))
#endif
#if !CURAIL_DETAIL_INSTRUMENTED
#error "curail: race detection needs -fsanitize=thread when compiling, and not when linking; link curail::racecheck"
#endif

namespace curail::sim::detail {

// Each translation unit initializes this before its own globals, one of which may allocate.
static const bool detector_installed = (detect_races(), true);

}  // namespace curail::sim::detail

// NOLINTBEGIN(bugprone-macro-parentheses, readability-non-const-parameter): the compiler fixes these signatures.
#define CURAIL_DETAIL_OBSERVE(address, bytes, alignment, writes, is_volatile) \
  if (curail::sim::detail::here.in_user_code)                                 \
  curail::sim::detail::observe(address, bytes, alignment, writes, is_volatile, __builtin_return_address(0))

// The compiler picks a hook by the alignment that the source promises, which a GPU relies on.
#define CURAIL_DETAIL_ACCESS_HOOKS(prefix, bytes, alignment, is_volatile) \
  CURAIL_DETAIL_HOOK void prefix##read##bytes(void* address) {            \
    CURAIL_DETAIL_OBSERVE(address, bytes, alignment, false, is_volatile); \
  }                                                                       \
  CURAIL_DETAIL_HOOK void prefix##write##bytes(void* address) {           \
    CURAIL_DETAIL_OBSERVE(address, bytes, alignment, true, is_volatile);  \
  }
#define CURAIL_DETAIL_SIZED_HOOKS(bytes, alignment)                    \
  CURAIL_DETAIL_ACCESS_HOOKS(__tsan_, bytes, alignment, false)         \
  CURAIL_DETAIL_ACCESS_HOOKS(__tsan_unaligned_, bytes, 1, false)       \
  CURAIL_DETAIL_ACCESS_HOOKS(__tsan_volatile_, bytes, alignment, true) \
  CURAIL_DETAIL_ACCESS_HOOKS(__tsan_unaligned_volatile_, bytes, 1, true)
CURAIL_DETAIL_SIZED_HOOKS(1, 1)
CURAIL_DETAIL_SIZED_HOOKS(2, 2)
CURAIL_DETAIL_SIZED_HOOKS(4, 4)
CURAIL_DETAIL_SIZED_HOOKS(8, 8)
CURAIL_DETAIL_SIZED_HOOKS(16, 8)  // Such as a pair of doubles.

// -fsanitize=alignment calls this with the type's alignment before a misaligned use, telling a float4 from two doubles.
CURAIL_DETAIL_HOOK void __ubsan_handle_type_mismatch_v1(void* description, void* address) {
  struct use {
    const char* file;
    std::uint32_t line, column;
    const void* type;
    unsigned char alignment_bits;
    unsigned char kind;  ///< 0 is a load and 1 a store. The others only name the object.
  };
  const use& made = *static_cast<const use*>(description);
  const std::size_t alignment = std::size_t{1} << made.alignment_bits;
  if (made.kind <= 1) CURAIL_DETAIL_OBSERVE(address, alignment, alignment, made.kind == 1, false);
}

// clang calls this for a broken promise of alignment. The access that relies on it is what gets reported.
CURAIL_DETAIL_HOOK void __ubsan_handle_alignment_assumption(void* /*description*/, void* /*address*/,
                                                            void* /*alignment*/, void* /*offset*/) {}

CURAIL_DETAIL_HOOK void __tsan_read_range(void* address, long bytes) {
  CURAIL_DETAIL_OBSERVE(address, static_cast<std::size_t>(bytes), 1, false, false);
}
CURAIL_DETAIL_HOOK void __tsan_write_range(void* address, long bytes) {
  CURAIL_DETAIL_OBSERVE(address, static_cast<std::size_t>(bytes), 1, true, false);
}
CURAIL_DETAIL_HOOK void* __tsan_memmove(void* to, const void* from, std::size_t bytes) {
  CURAIL_DETAIL_OBSERVE(from, bytes, 1, false, false);
  CURAIL_DETAIL_OBSERVE(to, bytes, 1, true, false);
  return __builtin_memmove(to, from, bytes);
}
CURAIL_DETAIL_HOOK void* __tsan_memcpy(void* to, const void* from, std::size_t bytes) {
  CURAIL_DETAIL_OBSERVE(from, bytes, 1, false, false);
  CURAIL_DETAIL_OBSERVE(to, bytes, 1, true, false);
  return __builtin_memmove(to, from, bytes);
}
CURAIL_DETAIL_HOOK void* __tsan_memset(void* to, int value, std::size_t bytes) {
  CURAIL_DETAIL_OBSERVE(to, bytes, 1, true, false);
  return __builtin_memset(to, value, bytes);
}

CURAIL_DETAIL_HOOK void __tsan_init() {}
CURAIL_DETAIL_HOOK void __tsan_func_entry(void* /*caller*/) {}
CURAIL_DETAIL_HOOK void __tsan_func_exit(void* /*unused*/) {}
CURAIL_DETAIL_HOOK void __tsan_vptr_read(void** /*address*/) {}
CURAIL_DETAIL_HOOK void __tsan_vptr_update(void* /*address*/, void* /*value*/) {}

// The compiler also routes the host's atomics here, and they only have to work.
#define CURAIL_DETAIL_UPDATE_HOOK(bits, name, builtin)                                                            \
  CURAIL_DETAIL_HOOK std::uint##bits##_t __tsan_atomic##bits##_##name(volatile void* address,                     \
                                                                      std::uint##bits##_t value, int /*order*/) { \
    return builtin(static_cast<volatile std::uint##bits##_t*>(address), value, __ATOMIC_SEQ_CST);                 \
  }
#define CURAIL_DETAIL_COMPARE_HOOK(bits, name)                                                                      \
  CURAIL_DETAIL_HOOK bool __tsan_atomic##bits##_compare_exchange_##name(                                            \
      volatile void* address, void* expected, std::uint##bits##_t value, int /*order*/, int /*failure_order*/) {    \
    return __atomic_compare_exchange_n(static_cast<volatile std::uint##bits##_t*>(address),                         \
                                       static_cast<std::uint##bits##_t*>(expected), value, false, __ATOMIC_SEQ_CST, \
                                       __ATOMIC_SEQ_CST);                                                           \
  }
#define CURAIL_DETAIL_ATOMIC_HOOKS(bits)                                                                           \
  CURAIL_DETAIL_HOOK std::uint##bits##_t __tsan_atomic##bits##_load(const volatile void* address, int /*order*/) { \
    return __atomic_load_n(static_cast<const volatile std::uint##bits##_t*>(address), __ATOMIC_SEQ_CST);           \
  }                                                                                                                \
  CURAIL_DETAIL_HOOK void __tsan_atomic##bits##_store(volatile void* address, std::uint##bits##_t value,           \
                                                      int /*order*/) {                                             \
    __atomic_store_n(static_cast<volatile std::uint##bits##_t*>(address), value, __ATOMIC_SEQ_CST);                \
  }                                                                                                                \
  CURAIL_DETAIL_HOOK std::uint##bits##_t __tsan_atomic##bits##_compare_exchange_val(                               \
      volatile void* address, std::uint##bits##_t expected, std::uint##bits##_t value, int /*order*/,              \
      int /*failure_order*/) {                                                                                     \
    return __sync_val_compare_and_swap(static_cast<volatile std::uint##bits##_t*>(address), expected, value);      \
  }                                                                                                                \
  CURAIL_DETAIL_COMPARE_HOOK(bits, strong)                                                                         \
  CURAIL_DETAIL_COMPARE_HOOK(bits, weak)                                                                           \
  CURAIL_DETAIL_UPDATE_HOOK(bits, exchange, __atomic_exchange_n)                                                   \
  CURAIL_DETAIL_UPDATE_HOOK(bits, fetch_add, __atomic_fetch_add)                                                   \
  CURAIL_DETAIL_UPDATE_HOOK(bits, fetch_sub, __atomic_fetch_sub)                                                   \
  CURAIL_DETAIL_UPDATE_HOOK(bits, fetch_and, __atomic_fetch_and)                                                   \
  CURAIL_DETAIL_UPDATE_HOOK(bits, fetch_or, __atomic_fetch_or)                                                     \
  CURAIL_DETAIL_UPDATE_HOOK(bits, fetch_xor, __atomic_fetch_xor)
CURAIL_DETAIL_ATOMIC_HOOKS(8)
CURAIL_DETAIL_ATOMIC_HOOKS(16)
CURAIL_DETAIL_ATOMIC_HOOKS(32)
CURAIL_DETAIL_ATOMIC_HOOKS(64)
CURAIL_DETAIL_HOOK void __tsan_atomic_thread_fence(int /*order*/) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
CURAIL_DETAIL_HOOK void __tsan_atomic_signal_fence(int /*order*/) {}
// NOLINTEND(bugprone-macro-parentheses, readability-non-const-parameter)
