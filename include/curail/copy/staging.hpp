// Large blocking copies to and from pageable memory. The driver stages those on one thread, at a fraction of the
// link's speed; several threads with their own pinned slots keep the link full.
#pragma once

#include <sched.h>

#include <cstddef>
#include <cstdint>
#include <curail/copy/staging_lane.hpp>
#include <curail/core/threading.hpp>
#include <curail/runtime/capture_state.hpp>
#include <new>

namespace curail::inline CURAIL_DETAIL_ABI {
namespace detail {

/// Half of the processors that this process may use, up to 8. One thread alone is no faster than the driver.
inline unsigned default_staging_threads() noexcept {
  cpu_set_t usable;
  const int count = sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable) : 0;
  return count < 4 ? 0 : static_cast<unsigned>(smaller(8, static_cast<std::size_t>(count) / 2));
}

}  // namespace detail

struct staging_options {
  /// The most threads in one copy, the caller included; 0 switches staging off.
  unsigned threads = detail::default_staging_threads();
  /// Each thread pins two slots. Larger ones fall out of the cache between the core's turn and the device's.
  std::size_t slot_bytes = std::size_t{2} << 20;
  /// Smaller copies are left to CUDA.
  std::size_t threshold_bytes = std::size_t{16} << 20;
  /// Pinning is slow, so one thread joins for each this many bytes of large copies, the present one included, and a
  /// program that copies little pays for nothing. With 0, the first copy sets up every thread.
  std::size_t bytes_per_new_thread = std::size_t{32} << 20;
};

namespace detail {

/// A lane with a thread of its own.
class staging_worker {
 public:
  explicit staging_worker(std::size_t slot_bytes) noexcept : lane_(slot_bytes) {}
  ~staging_worker() { start(nullptr); }
  staging_worker(const staging_worker&) = delete;
  staging_worker& operator=(const staging_worker&) = delete;

  [[nodiscard]] bool is_running() const noexcept { return thread_.started(); }

  /// Waits for the job before. A null job ends the thread.
  void start(staged_job* job) noexcept {
    const lock held(mutex_);
    while (job_ != nullptr) held.wait();
    job_ = job;
    stopping_ = job == nullptr;
    held.notify();
  }

  void finish() noexcept {
    const lock held(mutex_);
    while (job_ != nullptr) held.wait();
  }

  void operator()() noexcept {
    for (const lock held(mutex_); !stopping_;) {
      if (job_ == nullptr) {
        held.wait();
        continue;
      }
      if (succeeded(cudaSetDevice(job_->device))) lane_.work(*job_);
      job_ = nullptr;
      held.notify();
    }
  }

 private:
  staging_lane lane_;
  mutex mutex_;
  staged_job* job_ = nullptr;
  bool stopping_ = false;
  thread thread_{*this};
};

/// Runs one job at a time: one is enough to fill the link.
class CURAIL_DETAIL_PROCESS_WIDE staging_pool {
 public:
  static constexpr unsigned most_threads = 64;

  /// Null once the program's exit has destroyed the pool.
  static staging_pool* instance() noexcept {
    if (destroyed) return nullptr;
    static staging_pool pool;
    return &pool;
  }

  [[nodiscard]] bool wants(std::size_t bytes) const noexcept { return bytes >= smallest_job_.load(); }

  /// False if the job was not begun, and is left to the caller.
  bool copy(staged_job& job) noexcept {
    const lock held(mutex_);
    bytes_seen_ += job.bytes;
    const std::size_t lanes = hire_lanes(bytes_seen_);
    if (lanes == 0 || !succeeded(cudaStreamCreateWithFlags(&job.stream, cudaStreamNonBlocking))) return false;

    // Several chunks a lane, so that little runs unoverlapped at either end; but chunks of 1 MiB halve the speed of
    // a download.
    constexpr std::size_t granule = std::size_t{2} << 20;
    job.chunk_bytes = smaller(options_.slot_bytes, divide_rounding_up(job.bytes, lanes * 16 * granule) * granule);
    for (std::size_t i = 0; i + 1 < lanes; ++i) workers_[i]->start(&job);
    callers_lane_.work(job);
    for (std::size_t i = 0; i + 1 < lanes; ++i) workers_[i]->finish();
    job.note(cudaStreamDestroy(job.stream));
    return job.taken.load() != 0;
  }

  /// Gives the job to the workers that a copy of its size would have. It must live until `finish` returns.
  void start(staged_job& job) noexcept {
    const lock held(mutex_);
    const std::size_t lanes = hire_lanes(bytes_seen_ + job.bytes);
    for (std::size_t i = 0; i + 1 < lanes; ++i) workers_[i]->start(&job);
  }

  void finish() noexcept {
    const lock held(mutex_);
    for (std::size_t i = 0; i < worker_count_; ++i) workers_[i]->finish();
  }

  staging_options options() noexcept {
    const lock held(mutex_);
    return options_;
  }

  /// Frees every thread and slot, and keeps the options unless given new ones.
  [[gnu::noinline]] void reset(const staging_options* options) noexcept {
    const lock held(mutex_);
    if (options != nullptr) options_ = *options;
    while (worker_count_ > 0) delete workers_[--worker_count_];
    callers_lane_.reset(options_.slot_bytes);
    bytes_seen_ = 0;
    smallest_job_.store(options_.threads == 0 ? SIZE_MAX : options_.threshold_bytes);
  }

  staging_pool(const staging_pool&) = delete;
  staging_pool& operator=(const staging_pool&) = delete;

 private:
  staging_pool() noexcept { reset(nullptr); }
  ~staging_pool() {
    reset(nullptr);
    destroyed = true;
  }

  /// Starts the workers that this many bytes pay for. Counts the caller too, or returns 0 if staging does not pay.
  std::size_t hire_lanes(std::size_t bytes) noexcept {
    const std::size_t paid_for = options_.bytes_per_new_thread == 0 ? SIZE_MAX : bytes / options_.bytes_per_new_thread;
    const std::size_t wanted = paid_for < 2 ? 0 : smaller(paid_for, options_.threads);
    while (worker_count_ + 1 < wanted) {  // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks): reset deletes them.
      auto* const worker = new (std::nothrow) staging_worker(options_.slot_bytes);
      if (worker == nullptr || !worker->is_running()) {
        delete worker;
        return worker_count_ + 1;
      }
      workers_[worker_count_++] = worker;
    }
    return wanted;
  }

  static inline bool destroyed = false;

  mutex mutex_;
  staging_options options_;
  atomic<std::size_t> smallest_job_;
  std::size_t bytes_seen_ = 0;
  staging_lane callers_lane_{0};
  staging_worker* workers_[most_threads - 1]{};
  std::size_t worker_count_ = 0;
};

}  // namespace detail

[[nodiscard]] inline staging_options get_staging() noexcept {
  detail::staging_pool* const pool = detail::staging_pool::instance();
  return pool != nullptr ? pool->options() : staging_options{0};
}

/// Waits for a staged copy in progress, frees the threads and slots, and applies the options to later copies.
/// Throws usage_error for more than 64 threads, or a slot outside 4 KiB to 1 GiB.
inline void set_staging(const staging_options& options, source_location where = source_location::current()) {
  constexpr std::size_t smallest_slot = 4096;
  constexpr std::size_t largest_slot = std::size_t{1} << 30;
  if (options.threads > detail::staging_pool::most_threads) {
    detail::refuse(
        detail::text("%u staging threads are more than %u", options.threads, detail::staging_pool::most_threads),
        where);
  }
  if (options.slot_bytes < smallest_slot || options.slot_bytes > largest_slot) {
    detail::refuse(detail::text("a staging slot of %td bytes is outside %zu to %zu",
                                detail::as_written(options.slot_bytes), smallest_slot, largest_slot),
                   where);
  }
  const detail::relaxed_capture_mode relaxed;
  if (detail::staging_pool* const pool = detail::staging_pool::instance()) pool->reset(&options);
}

/// Waits for a staged copy in progress, and frees the threads and slots. Later copies set them up again.
inline void release_staging() noexcept {
  const detail::relaxed_capture_mode relaxed;
  if (detail::staging_pool* const pool = detail::staging_pool::instance()) pool->reset(nullptr);
}

}  // namespace curail::inline CURAIL_DETAIL_ABI
