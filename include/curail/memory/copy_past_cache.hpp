#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <curail/core/count.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// std::memcpy for data that this core will not read again. A core copies as fast as it can keep cache misses in
/// flight: streaming stores spare it reading the destination, and the prefetch crosses the page ends at which the
/// hardware's stops.
[[gnu::noinline]] inline void copy_past_cache(char* to, const char* from, std::size_t bytes) noexcept {
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)  // ThreadSanitizer does not see assembly.
  constexpr std::size_t line = 64;
  constexpr std::size_t ahead = 4096;
  const std::size_t head = smaller(bytes, (line - (reinterpret_cast<std::uintptr_t>(to) % line)) % line);
  std::memcpy(to, from, head);
  std::size_t done = head;
  for (; bytes - done >= line; done += line) {
    if (bytes - done > ahead) __builtin_prefetch(from + done + ahead, 0, 2);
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
