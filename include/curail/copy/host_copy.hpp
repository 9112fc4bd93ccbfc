// std::memcpy for staging. A core copies as fast as it can keep cache misses in flight, and the hardware prefetches
// only so far along one run of addresses. So this advances through several parts of the range at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <curail/core/count.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

enum class stores {
  cached,    ///< Leaves the destination in the cache, where the device's read finds it.
  streaming  ///< Non-temporal stores: an uncached destination is not read first.
};

[[gnu::noinline]] inline void copy_in_stripes(char* to, const char* from, std::size_t bytes,
                                              [[maybe_unused]] stores kind) noexcept {
  constexpr std::size_t line = 64;
  constexpr std::size_t stripes = 8;
  constexpr std::size_t ahead = 512;

  const std::size_t head = smaller(bytes, -reinterpret_cast<std::uintptr_t>(to) % line);
  // An odd number of steps keeps the stripes in different cache sets, and the step left over keeps prefetches in range.
  const std::size_t steps = (bytes - head) / (stripes * ahead);
  const std::size_t stripe = steps < 2 ? 0 : ((steps - 2) | 1) * ahead;
  const std::size_t tail = head + (stripes * stripe);

  std::memcpy(to, from, head);
  for (std::size_t first = head; first < head + stripe; first += line) {
    for (std::size_t at = first; at < tail; at += stripe) {
      __builtin_prefetch(from + at + ahead);
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)  // ThreadSanitizer does not see assembly.
      if (kind == stores::streaming) {
        asm volatile(
            "movdqu (%1), %%xmm0; movdqu 16(%1), %%xmm1; movdqu 32(%1), %%xmm2; movdqu 48(%1), %%xmm3;"
            "movntdq %%xmm0, (%0); movntdq %%xmm1, 16(%0); movntdq %%xmm2, 32(%0); movntdq %%xmm3, 48(%0)"
            :
            : "r"(to + at), "r"(from + at)
            : "xmm0", "xmm1", "xmm2", "xmm3", "memory");
        continue;
      }
#endif
      __builtin_prefetch(to + at + ahead, 1);
      std::memcpy(to + at, from + at, line);
    }
  }
  std::memcpy(to + tail, from + tail, bytes - tail);
#ifdef __x86_64__
  if (kind == stores::streaming) asm volatile("sfence" ::: "memory");
#endif
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
