// Blocking copies to and from pageable memory. The driver stages those on one thread, at a fraction of the link's
// speed; several threads that fill one pinned ring keep the link full. This file holds what lasts between copies.
#pragma once

#include <cstddef>
#include <cstdint>
#include <curail/copy/prefault.hpp>
#include <curail/core/system.hpp>
#include <curail/runtime/capture_state.hpp>
#include <new>

namespace curail::inline CURAIL_DETAIL_ABI {

/// How blocking copies of pageable memory are staged. Change what get_staging returns, and pass it to set_staging.
struct staging_options {
  /// The most threads in one copy, the caller included, up to 64; 0 switches staging off. The default is half of the
  /// CPUs that the caller's affinity and cgroup allow, up to 8, and 0 with fewer than 4 CPUs.
  unsigned threads = detail::default_staging_threads();
  /// The size of one slot of the pinned ring, from 4 KiB to 1 GiB. The ring starts with one. Once copies have paid for
  /// 128 threads, a copy of over four slots gives each thread one; a download of 32 MiB or an upload of 128 MiB, two.
  std::size_t slot_bytes = std::size_t{2} << 20;
  /// Smaller copies are left to CUDA.
  std::size_t threshold_bytes = std::size_t{3} << 20;
  /// How many bytes of large copies pay for starting one more thread. Staging begins once the earlier copies and the
  /// present one, or a sixth of it if it is a download, have paid for eight. With 0, the first large copy starts every
  /// thread.
  std::size_t bytes_per_new_thread = 1'500'000;
};

namespace detail {

/// A ring that has been outgrown stays until the last is freed, since unpinning it would wait for the whole device.
struct staging_mapping {
  char* pages;
  std::size_t bytes;
  char* ring;
  staging_mapping* outgrown;
};

/// Plain data, so that it belongs to no shared library and is never destroyed.
struct staging_state {
  atomic<unsigned> holder;  ///< The thread that has a lease, or 0.
  atomic<unsigned> waiters;
  atomic<pid_t> process;
  atomic<std::size_t> smallest_copy{staging_options{0}.threshold_bytes};

  staging_options options{0};
  bool has_given_threads = false;  ///< If false, each copy uses its calling thread's default.
  std::size_t bytes_seen = 0;
  staging_mapping* mappings = nullptr;  ///< The current ring's mapping is first.
  char* ring = nullptr;
  std::size_t ring_bytes = 0;
  staging_crew crew;
};

CURAIL_DETAIL_PROCESS_WIDE inline constinit staging_state staging;

/// Lock on the ring and the workers; one copy at a time is enough to saturate the link.
class [[nodiscard]] staging_lease {
 public:
  enum wanted { none, if_free, in_turn };

  /// Not recursive: in a signal handler that interrupted this thread's copy, is_held() is false.
  [[gnu::noinline]] explicit staging_lease(wanted when = in_turn) noexcept {
    if (when == none) return;
    if (const pid_t process = os::getpid(), before = staging.process.exchange(process);
        before != process && before != 0) {
      forget_parent();
    }
    const auto self = static_cast<unsigned>(os::syscall(__NR_gettid));
    while (!staging.holder.replace(0, self)) {
      const unsigned holder = staging.holder.load();
      if (holder == self || when == if_free) return;
      staging.waiters.fetch_add(1);
      if (holder != 0) sleep_on(staging.holder, holder);
      staging.waiters.fetch_add(~0U);
    }
    is_held_ = true;
  }

  [[gnu::noinline]] ~staging_lease() {
    if (!is_held_) return;
    staging.holder.store(0);
    if (staging.waiters.load() != 0) wake_from(staging.holder, 1);
  }

  staging_lease(const staging_lease&) = delete;
  staging_lease& operator=(const staging_lease&) = delete;

  [[nodiscard]] bool is_held() const noexcept { return is_held_; }

  [[nodiscard]] static staging_options options() noexcept {
    staging_options now = staging.options;
    if (!staging.has_given_threads) now.threads = default_staging_threads();
    return now;
  }

  /// How many threads the earlier copies and `bytes` pay for, the caller included. It is 0 if staging does not pay yet,
  /// for which only `counted` of those bytes count.
  [[nodiscard, gnu::noinline]] CURAIL_DETAIL_LOCAL unsigned threads_for(std::size_t bytes,
                                                                        std::size_t counted) const noexcept {
    if (!is_held_ || has_left || paid_for(counted) < 8) return 0;
    return static_cast<unsigned>(smaller(paid_for(bytes), options().threads));
  }

  CURAIL_DETAIL_LOCAL static void start_workers(unsigned threads) noexcept {
    static const leave_at_unload leaving;
    staging.crew.start(threads - 1, &has_left);
  }

  /// Counts a copy, and sets up the workers and the ring for it. Returns false if it is to be left to CUDA.
  [[nodiscard]] CURAIL_DETAIL_LOCAL bool prepare(std::size_t bytes, bool is_upload,
                                                 std::size_t slots_per_thread) const noexcept {
    // The driver's own downloads are quicker than its uploads, so a single one must be far longer to pay.
    const unsigned threads = threads_for(bytes, is_upload ? bytes : bytes / 6);
    if (!is_held_) return false;
    // Faulting in and pinning a slot takes as long as staging saves on several, and one slot gives most of the speed.
    const bool is_mature = paid_for(bytes) >= 128 && bytes > 4 * staging.options.slot_bytes;
    const std::size_t needed = (is_mature ? threads * slots_per_thread : 1) * staging.options.slot_bytes;
    staging.bytes_seen += bytes;
    if (threads == 0) return false;
    const bool grows = staging.ring_bytes < needed;
    if (grows && !map_ring(needed)) return false;
    {
      const prefault_job faults(staging.crew, staging.ring, grows ? staging.ring_bytes : 0);
      start_workers(threads);
    }
    // Checks the pinning each time, since cudaDeviceReset undoes it.
    cudaPointerAttributes found{};
    return succeeded(cudaPointerGetAttributes(&found, staging.ring)) &&
           (found.type == cudaMemoryTypeHost ||
            succeeded(cudaHostRegister(staging.ring, staging.ring_bytes, cudaHostRegisterPortable)));
  }

  /// Frees the threads and the ring.
  static void release() noexcept {
    staging.crew.stop(staging.crew.owner());
    free_ring();
    staging.bytes_seen = 0;
  }

 private:
  /// Stops the workers before their code is unloaded. Another library's next copy starts new ones.
  struct CURAIL_DETAIL_LOCAL leave_at_unload {
    ~leave_at_unload() {
      has_left = true;
      const staging_lease lease(if_free);
      staging.crew.stop(&has_left);
      if (lease.is_held() && staging.crew.owner() == nullptr) free_ring();
    }
  };

  [[nodiscard]] static std::size_t paid_for(std::size_t bytes) noexcept {
    const std::size_t price = staging.options.bytes_per_new_thread;
    return price == 0 ? SIZE_MAX : (staging.bytes_seen + bytes) / price;
  }

  /// The ring is aligned for huge pages, which are far quicker to pin.
  static bool map_ring(std::size_t bytes) noexcept {
    void* const mapping = os::mmap(nullptr, bytes + huge_page, os::prot_read | os::prot_write,
                                   os::map_private | os::map_anonymous, -1, 0);
    if (os::is_map_failed(mapping)) return false;
    char* const ring = static_cast<char*>(mapping) + (-reinterpret_cast<std::uintptr_t>(mapping) % huge_page);
    auto* const listed =
        new (std::nothrow) staging_mapping{static_cast<char*>(mapping), bytes + huge_page, ring, staging.mappings};
    if (listed == nullptr) return os::munmap(mapping, bytes + huge_page), false;
    staging.mappings = listed;
    staging.ring = ring;
    staging.ring_bytes = bytes;
    return true;
  }

  [[gnu::noinline]] static void free_ring() noexcept {
    while (const staging_mapping* const last = staging.mappings) {
      const relaxed_capture_mode relaxed;
      // A failure means that the runtime or the context has gone, and the pages are then no longer pinned.
      if (cudaPointerAttributes found{};
          succeeded(cudaPointerGetAttributes(&found, last->ring)) && found.type == cudaMemoryTypeHost) {
        static_cast<void>(succeeded(cudaHostUnregister(last->ring)));
      }
      os::munmap(last->pages, last->bytes);
      staging.mappings = last->outgrown;
      delete last;
    }
    staging.ring_bytes = 0;
  }

  /// Resets the state after fork: the child has neither the workers nor a pinned ring.
  static void forget_parent() noexcept {
    new (&staging.crew) staging_crew;
    staging.mappings = nullptr;
    staging.ring_bytes = 0;
    staging.waiters.store(0);
    staging.holder.store(0);
  }

  CURAIL_DETAIL_LOCAL static inline bool has_left = false;  ///< Its address identifies this module.
  bool is_held_ = false;
};

/// Prefaults a large allocation that a download is about to fill, if no other thread is staging.
class [[nodiscard]] prefault_scope {
 public:
  CURAIL_DETAIL_LOCAL prefault_scope(void* memory, std::size_t bytes) noexcept
      : lease_(bytes >= 2 * huge_page && bytes >= staging.smallest_copy.load() ? staging_lease::if_free
                                                                               : staging_lease::none),
        threads_(lease_.threads_for(bytes, bytes)),
        job_(staging.crew, memory, threads_ != 0 ? bytes : 0) {
    if (threads_ != 0) staging_lease::start_workers(threads_);
  }

 private:
  staging_lease lease_;
  unsigned threads_;
  prefault_job job_;
};

}  // namespace detail

/// The options in force. Until set_staging is called, `threads` is the default for the calling thread.
[[nodiscard]] inline staging_options get_staging() noexcept {
  const detail::staging_lease lease;
  return detail::staging_lease::options();
}

/// Waits for a staged copy in progress, frees the threads and the ring, which waits for the device, and applies the
/// options to later copies. Throws usage_error for more than 64 threads, or a slot outside 4 KiB to 1 GiB.
inline void set_staging(const staging_options& options, source_location where = source_location::current()) {
  constexpr unsigned most_threads = detail::staging_crew::most_workers + 1;
  constexpr std::size_t smallest_slot = 4096;
  constexpr std::size_t largest_slot = std::size_t{1} << 30;
  if (options.threads > most_threads) {
    detail::refuse(detail::text("%u staging threads are more than %u", options.threads, most_threads), where);
  }
  if (options.slot_bytes < smallest_slot || options.slot_bytes > largest_slot) {
    detail::refuse(detail::text("a staging slot of %td bytes is outside %zu to %zu",
                                detail::to_signed(options.slot_bytes), smallest_slot, largest_slot),
                   where);
  }
  const detail::staging_lease lease;
  if (!lease.is_held()) detail::refuse("set_staging cannot be called from a signal handler during a copy", where);
  detail::staging_lease::release();
  detail::staging.options = options;
  detail::staging.has_given_threads = true;
  detail::staging.smallest_copy.store(options.threads == 0 ? SIZE_MAX : options.threshold_bytes);
}

/// Waits for a staged copy in progress, and frees the threads and the ring, which waits for the device. Later copies
/// set them up again.
inline void release_staging() noexcept {
  const detail::staging_lease lease;
  if (lease.is_held()) detail::staging_lease::release();
}

}  // namespace curail::inline CURAIL_DETAIL_ABI
