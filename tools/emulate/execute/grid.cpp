#include "emulate/execute/grid.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <numeric>
#include <optional>
#include <random>
#include <stdexcept>
#include <thread>

#include "device/arithmetic.hpp"
#include "emulate/execute/cluster.hpp"
#include "emulate/execute/helpers.hpp"
#include "emulate/execute/standstill.hpp"
#include "report/findings.hpp"

namespace curail::tools::emulate {
namespace {

std::vector<u32> order_of(u64 count, u64 seed) {
  std::vector<u32> order(count);
  std::iota(order.begin(), order.end(), 0U);
  if (seed != 0) std::ranges::shuffle(order, std::mt19937_64(seed));
  return order;
}

/// What the threads of one launch share.
class grid {  // NOLINT(clang-analyzer-optin.performance.Padding): its counter has a cache line to itself.
 public:
  grid(const launch& running, const schedule& plan)
      : whole(running),
        how(plan),
        clusters(running.grid.volume() / running.cluster.volume()),
        warp_order(order_of((running.block.volume() + warp_lanes - 1) / warp_lanes, plan.seed)),
        window_(plan.seed != 0 ? std::min<u64>(plan.resident_clusters, 128) : 1),
        full_order_(order_of(window_, plan.seed)),
        last_order_(order_of(clusters % window_, plan.seed)) {}

  /// A GPU starts blocks roughly in order, and algorithms such as CUB's scan rely on it. So a seed shuffles only those
  /// that could be resident together.
  std::optional<u64> take_cluster() noexcept {
    const u64 taken = next_.fetch_add(1, std::memory_order_relaxed);
    if (taken >= clusters) return std::nullopt;
    if (window_ == 1) return taken;
    const u64 first = taken / window_ * window_;
    return first + (first + window_ <= clusters ? full_order_ : last_order_)[taken - first];
  }

  /// Only the first failure is kept.
  void fail(verdict what) {
    const std::lock_guard lock(mutex_);
    if (!has_failed_.exchange(true)) result.end = std::move(what);
  }

  [[nodiscard]] double seconds() const noexcept {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

  bool must_stop() {
    if (how.seconds != 0 || how.shows_progress || how.is_exiting->load(std::memory_order_relaxed)) watch_clock();
    return has_failed_.load(std::memory_order_relaxed);
  }

  /// Gathers a host thread's findings and, after a timeout or a livelock, where its warps stand.
  void collect(worker& host, std::span<const cluster> unfinished) {
    const std::lock_guard lock(mutex_);
    for (auto& [where, found] : host.findings) result.findings.push_back(std::move(found));
    if (result.end.kind != failure::timeout && !stands_still_) return;
    for (const cluster& each : unfinished) add_positions(result.end.cause, each.blocks());
  }

  /// Handles a livelock. It is no bug if the program has exited, or something else may still write memory.
  void stand_still() {
    if (*how.is_exiting) {
      fail({failure::abandoned});
    } else if (how.may_be_woken()) {
      vote.object();
    } else {
      stands_still_ = true;
      fail({failure::launch_failure,
            {finding_kind::deadlock, "a deadlock: threads spin, and nothing is left to change what they wait for"}});
    }
  }

  void erase_progress() const {
    if (next_progress_ > first_progress) static_cast<void>(std::fputs("\r\033[K", stderr));
  }

  const launch& whole;
  const schedule& how;
  const u64 clusters;
  const std::vector<u32> warp_order;
  launch_result result;
  standstill_vote vote;

 private:
  static constexpr double first_progress = 2, time_after_exit = 10;  // Seconds.

  void watch_clock() {
    const double now = seconds();
    if (how.seconds != 0 && now >= how.seconds)
      fail({failure::timeout, {.message = whole.code.name + " has run past its time limit"}});
    if (*how.is_exiting && how.seconds == 0 && deadline_ == 0) deadline_ = now + time_after_exit;
    if (deadline_ != 0 && now >= deadline_) {
      fail({failure::timeout,
            {.message = "the program did not wait for " + whole.code.name + ", which has not been checked to its end",
             .advice = "Wait for it, or give it longer with --timeout."}});
    }
    double due = next_progress_;
    if (!how.shows_progress || now < due || !next_progress_.compare_exchange_strong(due, now + 0.5)) return;
    const u64 each = whole.cluster.volume(), begun = std::min(next_.load(), clusters);
    static_cast<void>(std::fprintf(stderr, "\rcurail-run: %.30s: block %lu of %lu, %.0f s\033[K",
                                   printable(short_name(whole.code.name)).c_str(), begun * each, clusters * each, now));
  }

  const u64 window_;
  const std::vector<u32> full_order_, last_order_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::mutex mutex_;
  std::atomic<double> next_progress_ = first_progress, deadline_ = 0;
  std::atomic<bool> has_failed_ = false, stands_still_ = false;
  alignas(64) std::atomic<u64> next_ = 0;  ///< On its own cache line, against false sharing.
};

/// One host thread's share of a launch. It runs one cluster at a time, and admits more while those spin.
class share {
 public:
  explicit share(grid& all) : all_(all), host_{all.whole} {
    host_.spare_frames.resize(all.whole.code.functions.size());
    host_.thread_indices.resize(all.warp_order.size());
    const sides& block = all.whole.block;
    for (u32 thread = 0, z = 0; z < block[2]; ++z) {
      for (u32 y = 0; y < block[1]; ++y) {
        for (u32 x = 0; x < block[0]; ++x, ++thread) {
          auto& [xs, ys, zs] = host_.thread_indices[thread / warp_lanes];
          xs[thread % warp_lanes] = x;
          ys[thread % warp_lanes] = y;
          zs[thread % warp_lanes] = z;
        }
      }
    }
  }

  void run() {
    all_.vote.join();
    try {
      if (all_.whole.is_cooperative) admit((all_.clusters + all_.how.threads - 1) / all_.how.threads);
      while (!all_.must_stop() && (resident_ != 0 || admit(1))) run_round();
    } catch (const verdict& failed) {
      all_.fail(failed);
    }
    all_.vote.leave();
    for (std::size_t index = 0; index < resident_; ++index) clusters_[index].end();
    all_.collect(host_, std::span(clusters_).first(resident_));
  }

 private:
  bool admit(u64 count) {
    for (; count != 0 && resident_ < all_.how.resident_clusters; --count) {
      const std::optional<u64> index = all_.take_cluster();
      if (!index) return false;
      if (resident_ == clusters_.size()) clusters_.emplace_back(host_);
      clusters_[resident_++].start(*index);
    }
    return true;
  }

  void run_round() {
    turn round = 0;
    for (std::size_t index = 0; index < resident_;) {
      round |= clusters_[index].run(all_.warp_order);
      if (clusters_[index].has_finished()) {
        std::swap(clusters_[index], clusters_[--resident_]);
        waited_ = 0;
      } else if (++index; all_.must_stop()) {
        return;
      }
    }
    if (host_.known.size() > 4096) {  // Device-side malloc and free could grow it without bound.
      host_.hints = {};
      host_.known.clear();
    }
    if ((round & spinning) == 0) return;
    // Warps that wait for each other spin too, but then some of them advance.
    const bool is_stuck = round == spinning;
    waited_ += is_stuck ? 32 : 1;
    if (is_stuck && waited_ > 128) std::this_thread::yield();
    if (waited_ < 1024) return;
    waited_ = 0;
    const std::size_t before = resident_;
    admit(resident_);
    if (resident_ == before) look_for_standstill();
  }

  void look_for_standstill() {
    if (all_.seconds() < next_look_) return;
    const u64 round = all_.vote.round();
    const double began = all_.seconds();
    if (!states_.repeats(host_, std::span(clusters_).first(resident_))) {
      all_.vote.object();
    } else if (std::exchange(voted_in_, round) != round && all_.vote.agree(round)) {
      all_.stand_still();
    }
    next_look_ = all_.seconds() + std::max(0.02, 4 * (all_.seconds() - began));
  }

  grid& all_;
  worker host_;
  std::vector<cluster> clusters_;  ///< The resident ones first.
  std::size_t resident_ = 0;
  unsigned waited_ = 0;
  state_history states_;
  double next_look_ = 0.25;  ///< In seconds.
  u64 voted_in_ = 0;
};

}  // namespace

launch_result run_grid(const launch& running, const schedule& plan) {
  grid all(running, plan);
  const auto work = [&] {
    const device::default_arithmetic as_on_a_gpu;
    try {
      share(all).run();
    } catch (const std::length_error& limit) {
      all.fail({failure::unsupported, {.message = running.code.name + " is too large: " + limit.what()}});
    } catch (const std::bad_alloc&) {
      all.fail({failure::unsupported, {.message = "the host has too little memory to run " + running.code.name}});
    }
  };
  helpers::share(work, static_cast<unsigned>(std::min<u64>(plan.threads, all.clusters)) - 1);
  all.erase_progress();
  return std::move(all.result);
}

}  // namespace curail::tools::emulate
