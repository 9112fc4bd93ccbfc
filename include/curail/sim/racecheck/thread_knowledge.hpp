// What each running thread is ordered after, as barriers, fences and atomics change it.
#pragma once

#include <cstdint>
#include <curail/sim/execution/block_runner.hpp>
#include <curail/sim/racecheck/ordering.hpp>
#include <span>
#include <unordered_map>
#include <vector>

namespace curail::sim::detail {

struct thread_knowledge {
  thread_id id;
  point_id known = 0;
  point_id released = 0;    ///< What its next atomic publishes: its own fences, and those before a barrier with it.
  point_id fenced_at = 0;   ///< Its own last fence.
  point_id barrier_at = 0;  ///< Its block's last barrier.
};

class launch_knowledge {
 public:
  ordering order;

  void add_block(const block_runner& block) {
    std::vector<thread_knowledge>& threads = blocks_[&block];
    threads.clear();
    for (unsigned rank = 0; rank < volume(block.launch.block); ++rank) {
      threads.push_back({{flatten(block.index, block.launch.grid), rank}});
    }
  }

  thread_knowledge& current() { return blocks_.at(here.block)[here.block->current().rank]; }

  void barrier(const block_runner& block) {
    std::vector<thread_knowledge>& threads = blocks_.at(&block);
    const point_id point = meet(threads, ~0U, {ordering::reach::block, threads[0].id.block});
    for (thread_knowledge& thread : threads) thread.barrier_at = point;
  }

  void warp_barrier(const block_runner& block, unsigned warp, unsigned lanes) {
    const std::span threads = std::span(blocks_.at(&block)).subspan(std::size_t{warp} * 32);
    meet(threads.first(threads.size() < 32 ? threads.size() : 32), lanes,
         {ordering::reach::lanes, threads[0].id.block, warp, lanes});
  }

  void wide_barrier(std::span<block_runner* const> blocks, bool whole_grid) {
    point_id all = 0;
    for (const block_runner* const block : blocks) {
      barrier(*block);
      all = order.join(all, blocks_.at(block)[0].known);
    }
    if (whole_grid) all = order.insert({ordering::reach::grid});
    for (const block_runner* const block : blocks) {
      for (thread_knowledge& thread : blocks_.at(block)) thread.known = all;
    }
  }

  void fence(bool block_only) {
    thread_knowledge& self = current();
    self.fenced_at = order.insert(
        {ordering::reach::lanes, self.id.block, self.id.rank / 32, 1U << self.id.rank % 32, block_only, {self.known}});
    self.released = order.join(self.released, self.fenced_at);
  }

  void acquire(std::uintptr_t address) {
    const auto found = published_.find(address);
    if (found != published_.end()) current().known = order.join(current().known, found->second);
  }

  void release(std::uintptr_t address) {
    if (const point_id released = current().released) published_[address] = order.join(published_[address], released);
  }

 private:
  /// Everything that any of the chosen threads knew or had released, all of them now do.
  point_id meet(std::span<thread_knowledge> threads, unsigned lanes, ordering::point meeting) {
    thread_knowledge previous{};
    point_id released = 0;
    const auto takes_part = [lanes](const thread_knowledge& thread) { return (lanes >> thread.id.rank % 32 & 1) != 0; };
    for (const thread_knowledge& thread : threads) {
      if (!takes_part(thread)) continue;
      if (thread.known != previous.known) meeting.after[0] = order.join(meeting.after[0], thread.known);
      if (thread.released != previous.released) released = order.join(released, thread.released);
      previous = thread;
    }
    const point_id point = order.insert(meeting);
    for (thread_knowledge& thread : threads) {
      if (!takes_part(thread)) continue;
      thread.known = point;
      thread.released = released;
    }
    return point;
  }

  std::unordered_map<const block_runner*, std::vector<thread_knowledge>> blocks_;
  std::unordered_map<std::uintptr_t, point_id> published_;
};

}  // namespace curail::sim::detail
