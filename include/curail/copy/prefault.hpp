// Takes page faults on the staging threads. A fresh vector's take longer than the download that fills it, and a fresh
// ring's longer than pinning it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <curail/copy/staging_crew.hpp>
#include <curail/core/system.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

inline constexpr std::size_t huge_page = std::size_t{2} << 20;

/// Has the crew fault in the whole huge pages of a range, ahead of the caller's writes. The destructor waits for that.
class [[nodiscard]] prefault_job {
 public:
  [[gnu::noinline]] prefault_job(staging_crew& crew, void* memory, std::size_t bytes) noexcept : crew_(crew) {
    const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(memory) % huge_page;
    if (bytes < skipped + huge_page) return;
    first_ = static_cast<char*>(memory) + skipped;
    pages_ = static_cast<unsigned>((bytes - skipped) / huge_page);
    os::madvise(first_, pages_ * huge_page, os::madv_hugepage);  // Only a hint: huge pages may be unavailable.
    crew.begin(map_page, this);
    crew.offer(pages_);
  }

  [[gnu::noinline]] ~prefault_job() {
    if (pages_ == 0) return;
    while (mapped_.load() != pages_) {
      if (!crew_.help()) sched_yield();
    }
    crew_.end();
  }

  prefault_job(const prefault_job&) = delete;
  prefault_job& operator=(const prefault_job&) = delete;

 private:
  /// Changes no byte, so the owner may write meanwhile. Before Linux 5.14 it does nothing.
  static void map_page(void* job, unsigned index) noexcept {
    prefault_job& self = *static_cast<prefault_job*>(job);
    os::madvise(self.first_ + (index * huge_page), huge_page, os::madv_populate_write);
    self.mapped_.fetch_add(1);
  }

  staging_crew& crew_;
  char* first_ = nullptr;
  unsigned pages_ = 0;
  atomic<unsigned> mapped_;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
