#include "simulate/grid_runner.hpp"

#include <deque>
#include <functional>

#include "device/arithmetic.hpp"
#include "device/machine.hpp"
#include "simulate/crashes.hpp"

namespace curail::sim::detail {
namespace {

/// A thread that runs only while its caller waits. It exists to give a block its own __shared__ variables.
class block_host {
 public:
  block_host() : thread_([this] { serve(); }) {}
  ~block_host() {
    call(nullptr);
    thread_.join();
  }
  block_host(const block_host&) = delete;
  block_host& operator=(const block_host&) = delete;

  /// An empty job ends the thread.
  void call(std::function<void()> job) {
    std::unique_lock lock(mutex_);
    job_ = std::move(job);
    busy_ = true;
    changed_.notify_all();
    changed_.wait(lock, [this] { return !busy_; });
  }

 private:
  void serve() {
    const signal_stack for_crashes;
    caller.in_kernel_or_callback = true;
    std::unique_lock lock(mutex_);
    do {
      changed_.wait(lock, [this] { return busy_; });
      if (job_) job_();
      busy_ = false;
      changed_.notify_all();
      if (!job_) return;
    } while (true);
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::function<void()> job_;
  bool busy_ = false;
  std::thread thread_;
};

/// The blocks that are resident together: one cluster, or a whole cooperative grid.
class resident_set {
 public:
  resident_set(const kernel_launch& launch, launch_outcome& outcome, fiber_pool& fibers)
      : launch_(launch), outcome_(outcome), cluster_size_(volume(launch.cluster)) {
    const std::uint64_t size = launch.cooperative ? volume(launch.grid) : cluster_size_;
    for (std::uint64_t i = 0; i < size; ++i) {
      members_.emplace_back(launch, outcome, fibers);
      blocks_.push_back(&members_.back().block);
      order_.push_back(&members_.back());
    }
    for (std::uint64_t i = 0; i < size; ++i) {
      blocks_[i]->cluster = std::span(blocks_).subspan(i / cluster_size_ * cluster_size_, cluster_size_);
    }
  }

  void run(std::uint64_t first_cluster, schedule& order) {
    const dim3 sides = launch_.cluster;
    const dim3 clusters(launch_.grid.x / sides.x, launch_.grid.y / sides.y, launch_.grid.z / sides.z);
    for (std::uint64_t i = 0; i < members_.size(); ++i) {
      const uint3 outer = unflatten(first_cluster + (i / cluster_size_), clusters);
      const uint3 inner = unflatten(i % cluster_size_, sides);
      const uint3 index{(outer.x * sides.x) + inner.x, (outer.y * sides.y) + inner.y, (outer.z * sides.z) + inner.z};
      members_[i].host.call([&] { blocks_[i]->begin(index, order); });
      members_[i].state = progress::runnable;
    }
    order.shuffle(order_);
    while (!outcome_.stopped && (run_each() || release_clusters() || release_grid())) {
    }
  }

 private:
  using progress = block_runner::progress;

  struct member {
    member(const kernel_launch& launch, launch_outcome& outcome, fiber_pool& fibers) : block(launch, outcome, fibers) {}
    block_runner block;
    block_host host;
    progress state = progress::finished;
  };

  bool run_each() {
    release_clusters();
    bool any = false;
    for (member* const next : order_) {
      if (next->state != progress::runnable || outcome_.stopped) continue;
      next->host.call([next] { next->state = next->block.run(); });
      any = true;
    }
    return any;
  }

  /// Opens a barrier once `count` members from `first` wait at it. Finished blocks count as arrived only in a cluster.
  bool release(std::size_t first, std::size_t count, progress wanted) {
    std::vector<block_runner*> waiting;
    for (std::size_t i = first; i < first + count; ++i) {
      if (members_[i].state == wanted) {
        waiting.push_back(blocks_[i]);
      } else if (members_[i].state != progress::finished || wanted == progress::at_grid_barrier) {
        return false;
      }
    }
    if (waiting.empty()) return false;
    if (watcher != nullptr) watcher->wide_barrier(waiting, wanted == progress::at_grid_barrier);
    for (std::size_t i = first; i < first + count; ++i) {
      if (members_[i].state != wanted) continue;
      blocks_[i]->release_barrier();
      members_[i].state = progress::runnable;
    }
    return true;
  }

  bool release_clusters() {
    bool any = false;
    for (std::size_t first = 0; first < members_.size(); first += cluster_size_) {
      any = release(first, cluster_size_, progress::at_cluster_barrier) || any;
    }
    return any;
  }

  /// Tried last, so it also reports a deadlock. On a GPU, a block's first thread arrives for the whole block.
  bool release_grid() {
    const member* waiting = nullptr;
    const member* missing = nullptr;
    for (const member& each : members_) {
      if (each.state == progress::at_grid_barrier) waiting = &each;
      if (each.state != progress::at_grid_barrier || each.block.leader_has_exited()) missing = &each;
    }
    if (missing == nullptr) return release(0, members_.size(), progress::at_grid_barrier);
    if (waiting != nullptr) {
      outcome_.note(launch_,
                    "deadlock: in block " + text(waiting->block.index) + ", " + waiting->block.describe_barrier() +
                        ", which the first thread of block " + text(missing->block.index) + " never reaches",
                    finding_kind::deadlock);
      outcome_.stopped = true;
    }
    return false;
  }

  const kernel_launch& launch_;
  launch_outcome& outcome_;
  std::size_t cluster_size_;
  std::deque<member> members_;
  std::vector<block_runner*> blocks_;
  std::vector<member*> order_;
};

}  // namespace

launch_outcome run_grid(const kernel_launch& launch, fiber_pool& fibers) {
  const crash_handlers handlers;
  const default_arithmetic as_on_a_gpu;
  launch_outcome outcome;
  schedule order(launch.options.seed);
  gridDim = launch.grid;
  blockDim = launch.block;
  if (watcher != nullptr) watcher->begin_launch(launch);
  if (launch.cooperative || volume(launch.cluster) > 1) {
    resident_set resident(launch, outcome, fibers);
    order.for_each(launch.cooperative ? 1 : volume(launch.grid) / volume(launch.cluster), [&](std::uint64_t cluster) {
      resident.run(cluster, order);
      return !outcome.stopped;
    });
  } else {
    block_runner block(launch, outcome, fibers);
    block_runner* const alone[] = {&block};
    block.cluster = alone;
    order.for_each(volume(launch.grid), [&](std::uint64_t flat) {
      block.begin(unflatten(flat, launch.grid), order);
      while (block.run() != block_runner::progress::finished) {
      }
      return !outcome.stopped;
    });
  }
  if (watcher != nullptr) watcher->end_launch(launch, outcome);
  return outcome;
}

}  // namespace curail::sim::detail
