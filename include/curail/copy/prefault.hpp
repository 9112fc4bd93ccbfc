// A fresh vector's page faults take longer than the download that fills it, so the staging threads take them.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <curail/copy/staging.hpp>
#include <curail/runtime/current_device.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// While it lives, other threads map the pages of a large allocation, ahead of the caller's writes.
class [[nodiscard]] prefault_scope {
 public:
  prefault_scope(void* memory, std::size_t bytes, source_location where) {
    // Whole huge pages, so that no two threads wait on one fault.
    constexpr std::size_t huge_page = std::size_t{2} << 20;
    const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(memory) % huge_page;
    staging_pool* const pool = staging_pool::instance();
    if (pool == nullptr || !pool->wants(bytes) || bytes < skipped + huge_page) return;
    job_.to = static_cast<char*>(memory) + skipped;
    job_.bytes = (bytes - skipped) / huge_page * huge_page;
    job_.device = current_device(where);
    job_.chunk_bytes = huge_page;
    madvise(job_.to, job_.bytes, MADV_HUGEPAGE);  // Only a hint: the system may have none to give.
    pool->start(job_);
    pool_ = pool;
  }
  ~prefault_scope() {
    if (pool_ != nullptr) pool_->finish();
  }
  prefault_scope(const prefault_scope&) = delete;
  prefault_scope& operator=(const prefault_scope&) = delete;

 private:
  staged_job job_{staged_job::kind::prefault, nullptr, nullptr, 0};
  staging_pool* pool_ = nullptr;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
