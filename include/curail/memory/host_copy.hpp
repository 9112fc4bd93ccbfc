// Two forms of std::memcpy for staging. A core copies as fast as it can keep cache misses in flight, so both prefetch
// across the page ends at which the hardware stops.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <curail/core/count.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

inline constexpr std::size_t cache_line = 64;
inline constexpr std::size_t prefetch_distance = 4096;

/// Leaves the destination in the cache, where the device's read finds it.
[[gnu::noinline]] inline void copy_into_cache(char* to, const char* from, std::size_t bytes) noexcept {
  std::size_t done = 0;
  for (; bytes - done > prefetch_distance; done += cache_line) {
    __builtin_prefetch(from + done + prefetch_distance, 0, 2);
    __builtin_prefetch(to + done + (prefetch_distance / 2), 1, 3);
    std::memcpy(to + done, from + done, cache_line);
  }
  std::memcpy(to + done, from + done, bytes - done);
}

/// For a destination too large to cache: streaming stores spare the core reading it first.
[[gnu::noinline]] inline void copy_past_cache(char* to, const char* from, std::size_t bytes) noexcept {
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)  // ThreadSanitizer does not see assembly.
  const std::size_t head =
      smaller(bytes, (cache_line - (reinterpret_cast<std::uintptr_t>(to) % cache_line)) % cache_line);
  std::memcpy(to, from, head);
  std::size_t done = head;
  for (; bytes - done >= cache_line; done += cache_line) {
    if (bytes - done > prefetch_distance) __builtin_prefetch(from + done + prefetch_distance, 0, 2);
    asm volatile(
        "movdqu (%1), %%xmm0; movdqu 16(%1), %%xmm1; movdqu 32(%1), %%xmm2; movdqu 48(%1), %%xmm3;"
        "movntdq %%xmm0, (%0); movntdq %%xmm1, 16(%0); movntdq %%xmm2, 32(%0); movntdq %%xmm3, 48(%0)"
        :
        : "r"(to + done), "r"(from + done)
        : "xmm0", "xmm1", "xmm2", "xmm3", "memory");
  }
  asm volatile("sfence" ::: "memory");
  std::memcpy(to + done, from + done, bytes - done);
#else
  std::memcpy(to, from, bytes);
#endif
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
