// Large blocking copies to and from pageable memory. The driver stages those on one thread, at a fraction of the
// link's speed; several threads with their own pinned slots keep the link full.
#pragma once

#include <atomic>
#include <cstddef>
#include <curail/memory/staging_lane.hpp>
#include <curail/runtime/capture_state.hpp>
#include <exception>
#include <mutex>
#include <thread>

namespace curail::inline CURAIL_DETAIL_ABI {

struct staging_options {
  /// The most threads in one copy, the caller included; 0 switches staging off. Half the hardware's, up to 8.
  unsigned threads = static_cast<unsigned>(detail::smaller(8, std::thread::hardware_concurrency() / 2));
  /// Each thread pins two slots.
  std::size_t slot_bytes = std::size_t{2} << 20;
  /// Smaller copies are left to CUDA.
  std::size_t threshold_bytes = std::size_t{4} << 20;
  /// Pinning is slow, so a thread joins for each this many bytes of large copies, the present one included: a program
  /// that copies little pays for nothing. With 0, the first copy sets up every thread.
  std::size_t bytes_per_new_thread = std::size_t{32} << 20;
};

namespace detail {

class staging_worker {
 public:
  staging_worker(std::size_t slot_bytes, std::atomic<int>& unfinished)
      : slot_bytes_(slot_bytes), unfinished_(unfinished), thread_([this] { serve(); }) {}

  ~staging_worker() {
    start(nullptr);
    thread_.join();
  }

  staging_worker(const staging_worker&) = delete;
  staging_worker& operator=(const staging_worker&) = delete;

  /// A null job ends the thread.
  void start(staged_job* job) noexcept {
    job_ = job;
    called_ = 1;
    called_.notify_one();
  }

 private:
  void serve() noexcept {
    for (called_.wait(0); job_ != nullptr; called_.wait(0)) {
      if (succeeded(cudaSetDevice(job_->device))) lane_.work(*job_, slot_bytes_);
      called_ = 0;
      if (--unfinished_ == 0) unfinished_.notify_one();
    }
  }

  staging_lane lane_;
  std::size_t slot_bytes_;
  std::atomic<int>& unfinished_;
  staged_job* job_ = nullptr;
  std::atomic<int> called_{0};
  std::thread thread_;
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

  /// Readable without the pool, so that a small copy costs one load.
  static inline std::atomic<std::size_t> smallest_job{std::size_t{4} << 20};

  /// False if the job was not begun, and is left to the caller.
  bool run(staged_job& job) noexcept {
    const std::lock_guard lock(mutex_);
    if (job.what != staged_job::kind::touch) bytes_seen_ += job.bytes;
    const std::size_t lanes = hire(lanes_for(job));
    if (lanes == 0) return false;

    // Several chunks a lane, so that the first one's fill and the last one's transfer overlap little work.
    job.chunk_bytes = smaller(options_.slot_bytes, divide_rounding_up(job.bytes, lanes * 8 * 4096) * 4096);
    unfinished_ = static_cast<int>(lanes - 1);
    for (std::size_t i = 0; i + 1 < lanes; ++i) workers_[i]->start(&job);
    callers_lane_->work(job, options_.slot_bytes);
    for (int left = unfinished_; left != 0; left = unfinished_) unfinished_.wait(left);
    return job.taken != 0;
  }

  staging_options options() noexcept {
    const std::lock_guard lock(mutex_);
    return options_;
  }

  /// Frees every thread and slot, and keeps the options unless given new ones.
  void reset(const staging_options* options) noexcept {
    const std::lock_guard lock(mutex_);
    while (worker_count_ > 0) delete workers_[--worker_count_];
    delete std::exchange(callers_lane_, nullptr);
    bytes_seen_ = 0;
    if (options != nullptr) options_ = *options;
    smallest_job = options_.threads == 0 ? SIZE_MAX : options_.threshold_bytes;
  }

  staging_pool(const staging_pool&) = delete;
  staging_pool& operator=(const staging_pool&) = delete;

 private:
  staging_pool() noexcept = default;
  ~staging_pool() {
    reset(nullptr);
    destroyed = true;
  }

  [[nodiscard]] std::size_t lanes_for(const staged_job& job) const noexcept {
    const std::size_t seen = bytes_seen_ + (job.what == staged_job::kind::touch ? job.bytes : 0);
    const std::size_t paid_for = options_.bytes_per_new_thread == 0 ? SIZE_MAX : seen / options_.bytes_per_new_thread;
    if (paid_for < 2) return 0;  // One thread is no faster than the driver.
    return smaller(paid_for, options_.threads);
  }

  /// Returns how many of the wanted lanes exist.
  std::size_t hire(std::size_t wanted) noexcept {
    try {
      if (wanted > 0 && callers_lane_ == nullptr) callers_lane_ = new staging_lane;
      for (; worker_count_ + 1 < wanted; ++worker_count_) {
        workers_[worker_count_] = new staging_worker(options_.slot_bytes, unfinished_);
      }
      return wanted;
    } catch (const std::exception&) {  // No thread or no memory.
      return worker_count_ == 0 ? 0 : worker_count_ + 1;
    }
  }

  static inline bool destroyed = false;

  std::mutex mutex_;
  staging_options options_;
  std::size_t bytes_seen_ = 0;
  staging_lane* callers_lane_ = nullptr;
  staging_worker* workers_[most_threads - 1]{};
  std::size_t worker_count_ = 0;
  std::atomic<int> unfinished_{0};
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
