// A fresh vector's page faults take longer than the download that fills it, so the staging threads take them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <curail/copy/staging.hpp>
#include <curail/core/system.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// Prefaults the pages of a large allocation on the staging threads, ahead of the caller's writes.
class [[nodiscard]] prefault_scope {
 public:
  CURAIL_DETAIL_LOCAL prefault_scope(void* memory, std::size_t bytes) noexcept
      : lease_(bytes >= 2 * page && bytes >= staging.smallest_copy.load() ? staging_lease::if_free
                                                                          : staging_lease::none) {
    if (lease_.start_workers_for(bytes) == 0) return;
    first_ = static_cast<char*>(memory) + (-reinterpret_cast<std::uintptr_t>(memory) % page);
    pages_ = static_cast<unsigned>(bytes / page) - 1;
    os::madvise(first_, pages_ * page, os::madv_hugepage);  // Only a hint: huge pages may be unavailable.
    staging.crew.begin(map_page, this);
    staging.crew.offer(pages_);
  }

  ~prefault_scope() {
    if (pages_ == 0) return;
    while (mapped_.load() != pages_) {
      if (!staging.crew.help()) sched_yield();
    }
    staging.crew.end();
  }

  prefault_scope(const prefault_scope&) = delete;
  prefault_scope& operator=(const prefault_scope&) = delete;

 private:
  static constexpr std::size_t page = staging_lease::huge_page;  // So that no two threads wait on one fault.

  /// Changes no byte, so the owner may write meanwhile. Before Linux 5.14 it does nothing.
  static void map_page(void* job, unsigned index) noexcept {
    prefault_scope& self = *static_cast<prefault_scope*>(job);
    os::madvise(self.first_ + (index * page), page, os::madv_populate_write);
    self.mapped_.fetch_add(1);
  }

  staging_lease lease_;
  char* first_ = nullptr;
  unsigned pages_ = 0;
  atomic<unsigned> mapped_;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
