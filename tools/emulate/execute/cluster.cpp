#include "emulate/execute/cluster.hpp"

#include <algorithm>

#include "emulate/execute/barriers.hpp"
#include "emulate/execute/calls.hpp"
#include "emulate/execute/reports.hpp"

namespace curail::tools::emulate {
namespace {

/// Maps address slots to shared variables. The last slot stays empty, for addresses out of range.
void map_shared(block& owner, std::span<const shared_variable> variables) {
  using namespace shared_layout;
  owner.shared_slots.resize(((variables.back().address + variables.back().bytes + margin) / slot_bytes) + 2);
  for (const shared_variable& each : variables) {
    for (u32 slot = each.address / slot_bytes; slot * slot_bytes < each.address + each.bytes + margin; ++slot) {
      owner.shared_slots[slot] = {window::shared + (owner.rank << rank_shift) + each.address, each.bytes,
                                  owner.shared.data() + each.offset};
    }
  }
}

}  // namespace

cluster::cluster(worker& host) : running_(&host.running), blocks_(host.running.cluster.volume()) {
  const std::vector<shared_variable> variables = running_->shared_variables();
  const shared_variable dynamic = running_->dynamic_shared();
  for (u32 rank = 0; block & made : blocks_) {
    made.rank = rank++;
    made.cluster = blocks_;
    made.shared.resize(round_up(dynamic.offset + dynamic.bytes, 16U));
    map_shared(made, variables);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      made.rows.block_sides[axis].fill(running_->block[axis]);
      made.rows.grid_sides[axis].fill(running_->grid[axis]);
    }
    made.rows.shared_address.fill(made.rank << rank_shift);
    made.rows.dynamic_shared_address.fill((made.rank << rank_shift) + dynamic.address);
    for (std::size_t index = 0; const parameter& each : running_->code.arguments_in_rows) {
      auto* const lanes = reinterpret_cast<std::byte*>(&made.rows.arguments[index++]);
      for (std::size_t lane = 0; lane < warp_lanes; ++lane)
        std::memcpy(lanes + (lane * each.bytes), &running_->arguments[each.offset], each.bytes);
    }
    made.warps.resize(host.thread_indices.size());
    for (u32 index = 0; warp & each : made.warps) {
      each.banks[bank::block] = reinterpret_cast<std::byte*>(&made.rows);
      each.banks[bank::thread_index] = reinterpret_cast<std::byte*>(&host.thread_indices[index]);
      each.home = &made;
      each.host = &host;
      each.index = index++;
    }
    if (running_->observers != nullptr) made.watcher = running_->observers->observe(made);
  }
  if (running_->may_run_in_lockstep && running_->code.functions.front().in_lockstep != nullptr && blocks_.size() == 1 &&
      blocks_[0].warps.size() > 1)
    lockstep_ = std::make_unique<lockstep>(blocks_[0]);
}

void cluster::start(u64 index) {
  const launch& whole = *running_;
  const sides corner =
      sides{{whole.grid[0] / whole.cluster[0], whole.grid[1] / whole.cluster[1], 0}}.coordinates(index);
  for (block& member : blocks_) {
    const sides within = member.rank != 0 ? whole.cluster.coordinates(member.rank) : sides{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      member.index[axis] = (corner[axis] * whole.cluster[axis]) + within[axis];
      member.rows.index[axis].fill(member.index[axis]);
    }
    member.number = (index * blocks_.size()) + member.rank;
    std::fill(member.shared.begin() + reserved_shared_bytes, member.shared.end(), unwritten);
    member.live_warps = static_cast<u32>(member.warps.size());
    member.late_copies.clear();
    if (member.watcher != nullptr) member.watcher->begin_block();
    for (warp& each : member.warps) {
      each.alive = &each == &member.warps.back() ? whole.lanes_of(each.index) : all_lanes;
      each.at_cluster_barrier = 0;
      if (lockstep_ == nullptr)
        park(each, open_frame(each, whole.code.functions.front(), {nullptr, nullptr, each.alive}));
    }
  }
  is_new_ = true;
}

void cluster::end() {
  for (const block& member : blocks_) {
    if (member.watcher != nullptr) member.watcher->end_block();
  }
}

bool cluster::has_finished() const noexcept {
  return std::ranges::all_of(blocks_, [](const block& each) { return each.live_warps == 0; });
}

turn cluster::run(std::span<const u32> warp_order) {
  const auto finish = [this](turn last) {
    for (block& member : blocks_) member.finish_copies([](const late_copy& /*all*/) { return true; });
    end();
    return last;
  };
  if (std::exchange(is_new_, false)) {
    if (lockstep_ != nullptr && lockstep_->run()) return finish(advanced);
    for (block& member : blocks_) member.barriers = {};
  }
  for (;;) {
    turn round = 0;
    for (block& member : blocks_) {
      for (const u32 index : warp_order) {
        if (warp& next = member.warps[index]; next.alive != 0 && next.barrier < 0) round |= run_warp(next);
      }
    }
    if (has_finished()) return finish(round);
    if (release_cluster_barrier(blocks_)) round |= advanced;
    if ((round & (preempted | spinning)) != 0) return round;
    if (round == 0) {
      finding stuck{finding_kind::deadlock, "a deadlock: threads wait for each other"};
      add_positions(stuck, blocks_);
      throw verdict{failure::launch_failure, stuck};
    }
  }
}

}  // namespace curail::tools::emulate
