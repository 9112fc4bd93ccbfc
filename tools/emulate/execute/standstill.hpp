// Livelock detection: finds a launch whose threads all keep returning to an earlier state.
#pragma once

#include <functional>
#include <mutex>
#include <set>
#include <span>
#include <string_view>

#include "emulate/execute/cluster.hpp"

namespace curail::tools::emulate {

/// Hashes of the past states of one host thread's clusters.
class state_history {
 public:
  /// Whether the clusters, and the memory that they have used, were the same at an earlier call.
  bool repeats(const worker& host, std::span<const cluster> resident) {
    digest_ = host.clock_reads;
    for (const frame& call : host.frames) add(std::span(call.registers));
    for (const cluster& each : resident) {
      for (const block& member : each.blocks()) add(member);
    }
    if (seen_.size() > longest_cycle) seen_.clear();
    if (seen_.insert(digest_).second) return false;
    for (const auto& [first, memory] : host.known) add(std::span(memory.where.storage, memory.where.bytes));
    return !seen_.insert(digest_ + 1).second;
  }

 private:
  static constexpr std::size_t longest_cycle = 128;

  void add(u64 value) noexcept { digest_ = (digest_ * 0x9E3779B97F4A7C15) + value; }

  template <class T>
  void add(std::span<T> values) noexcept {
    add(std::hash<std::string_view>()({reinterpret_cast<const char*>(values.data()), values.size_bytes()}));
  }

  void add(const block& member) noexcept {
    add(std::span(member.shared));
    for (const warp& each : member.warps) {
      add(std::span(each.stacks));
      for (const path& part : each.paths) add(reinterpret_cast<std::uintptr_t>(part.at) * part.lanes);
    }
  }

  u64 digest_ = 0;
  std::set<u64> seen_;
};

/// A host thread's state may repeat just before another's write, so a livelock takes several unanimous rounds.
class standstill_vote {
 public:
  void join() { restart(1); }
  void leave() { restart(-1); }
  void object() { restart(0); }

  /// Call it before looking at a state.
  u64 round() {
    const std::lock_guard lock(mutex_);
    return round_;
  }

  /// Each host thread may vote once in a round. Returns whether the launch is livelocked.
  bool agree(u64 in_round) {
    const std::lock_guard lock(mutex_);
    if (in_round != round_ || ++ayes_ < voters_) return false;
    ayes_ = 0;
    ++round_;
    return ++unanimous_ >= 4;
  }

 private:
  void restart(int more_voters) {
    const std::lock_guard lock(mutex_);
    voters_ += more_voters;
    ayes_ = unanimous_ = 0;
    ++round_;
  }

  std::mutex mutex_;
  u64 round_ = 0;
  int voters_ = 0, ayes_ = 0, unanimous_ = 0;
};

}  // namespace curail::tools::emulate
