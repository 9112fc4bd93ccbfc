#include "execute/grid.hpp"

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <numeric>
#include <optional>
#include <random>
#include <thread>

#include "execute/cluster.hpp"
#include "execute/helpers.hpp"

namespace curail::emulator {
namespace {

std::vector<u32> order_of(u64 count, u64 seed) {
  std::vector<u32> order(count);
  std::iota(order.begin(), order.end(), 0U);
  if (seed != 0) std::ranges::shuffle(order, std::mt19937_64(seed));
  return order;
}

/// What the threads of one launch share.
class grid {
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

  /// The first failure counts.
  void fail(verdict what) {
    const std::lock_guard lock(mutex_);
    if (!has_failed_.exchange(true)) result = std::move(what);
  }

  bool must_stop() {
    if (has_failed_.load(std::memory_order_relaxed)) return true;
    if (how.seconds == 0 ||
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count() < how.seconds)
      return false;
    fail({failure::timeout, kernel_name(whole) + " has run past its time limit"});
    return true;
  }

  void add_to_timeout(const cluster& stopped) {
    constexpr unsigned most_listed = 64;
    const std::lock_guard lock(mutex_);
    if (result.kind != failure::timeout || ++listed_ > most_listed + 1) return;
    result.report += listed_ <= most_listed ? positions(stopped.blocks()) : "\n  and more blocks";
  }

  const launch& whole;
  const schedule& how;
  const u64 clusters;
  const std::vector<u32> warp_order;
  verdict result;

 private:
  const u64 window_;
  const std::vector<u32> full_order_, last_order_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::mutex mutex_;
  unsigned listed_ = 0;
  std::atomic<bool> has_failed_ = false;
  alignas(64) std::atomic<u64> next_ = 0;  ///< Every thread writes it, and reads the rest.
};

/// One host thread's part. It holds one cluster at a time, unless those that it has keep waiting.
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
    if (all_.whole.is_cooperative) admit((all_.clusters + all_.how.threads - 1) / all_.how.threads);
    while (!all_.must_stop() && (resident_ != 0 || admit(1))) run_round();
    for (std::size_t index = 0; index < resident_; ++index) all_.add_to_timeout(clusters_[index]);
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
    if (host_.known.size() > 4096) {  // A kernel's own malloc and free can go on for ever.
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
    admit(resident_);
  }

  grid& all_;
  worker host_;
  std::vector<cluster> clusters_;  ///< The resident ones first.
  std::size_t resident_ = 0;
  unsigned waited_ = 0;
};

}  // namespace

verdict run_grid(const launch& running, const schedule& plan) {
  grid all(running, plan);
  const auto work = [&] {
    std::fenv_t program_rounding;  // -ffast-math makes a program flush subnormal numbers.
    std::fegetenv(&program_rounding);
    std::fesetenv(FE_DFL_ENV);
    try {
      share(all).run();
    } catch (const verdict& failed) {
      all.fail(failed);
    } catch (const std::bad_alloc&) {
      all.fail({failure::unsupported, "the host has too little memory to run " + kernel_name(running)});
    }
    std::fesetenv(&program_rounding);
  };
  helpers::share(work, static_cast<unsigned>(std::min<u64>(plan.threads, all.clusters)) - 1);
  return std::move(all.result);
}

}  // namespace curail::emulator
