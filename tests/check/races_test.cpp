// Race detection on events alone, with no kernel.
#include "check/races.hpp"

#include <doctest/doctest.h>

#include <deque>
#include <map>
#include <random>
#include <thread>
#include <vector>

namespace races_test {

namespace check = curail::tools::check;
using check::access_traits, check::strength, check::lane_mask, check::race_cause, check::scope;

constexpr access_traits load{.reads = true}, store{.writes = true};
constexpr lane_mask whole_warp = ~lane_mask{0};

constexpr access_traits atomic_add(scope reach) {
  return {.reads = true, .writes = true, .kind = strength::atomic, .reach = reach, .observes = true};
}

/// Blocks of two warps, and one memory of 512 words.
struct launch {
  explicit launch(unsigned count, bool is_shared = false) : memory({"cells", 0, 2048, is_shared}, contents.data()) {
    check::activity& whole = past.begin_activity(true);
    whole.grid[0] = count;
    whole.block[0] = 64;
    for (unsigned block = 0; block < count; ++block) blocks.emplace_back(past).begin_block(whole, block);
  }

  /// Lane n takes the word n * step after the first.
  void access(unsigned block, unsigned warp, access_traits how, std::size_t first, lane_mask lanes = 1,
              std::size_t step = 0) {
    std::array<std::size_t, check::warp_lanes> offsets{};
    for (std::size_t lane = 0; lane < offsets.size(); ++lane) offsets[lane] = 4 * (first + (lane * step));
    const check::warp_access made{
        .traits = how, .warp = warp, .lanes = lanes, .memory = &memory, .bytes = 4, .offsets = offsets.data()};
    std::unique_lock lock(past.strong_accesses, std::defer_lock);
    if (blocks[block].needs_lock(made)) lock.lock();
    blocks[block].access(made);
  }

  std::vector<race_cause> causes() {
    std::vector<race_cause> all;
    for (check::race_detector& block : blocks) {
      for (const check::race& each : block.take_races()) all.push_back(each.cause);
    }
    return all;
  }

  std::array<int, 512> contents{};
  check::history past;
  check::watched_memory memory;
  std::deque<check::race_detector> blocks;
};

TEST_CASE("a joined clock holds the later of each moment") {
  std::minstd_rand engine(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const auto below = [&](unsigned limit) { return static_cast<unsigned>(engine() % limit); };
  std::array<check::clock, 6> clocks;
  std::array<std::map<std::pair<std::uint64_t, unsigned>, check::stamp>, 6> models;
  for (int round = 0; round < 400; ++round) {
    const unsigned to = below(6), from = below(6), lane = below(32), moment = below(1000);
    const std::uint64_t key = std::uint64_t{below(20)} << (below(3) * 14);
    clocks[to].join({key, check::row_of(moment, check::only(lane))});
    models[to][{key, lane}] = std::max(models[to][{key, lane}], moment);
    if (below(4) == 0) {
      clocks[to].join(clocks[from]);
      for (const auto& [where, known] : models[from]) models[to][where] = std::max(models[to][where], known);
    }
    for (const auto& [where, known] : models[to]) REQUIRE(clocks[to].at(where.first, where.second) == known);
    REQUIRE(clocks[to].at(key + 100, lane) == 0);
  }
}

struct past_access {
  [[nodiscard]] bool races_with(const past_access& earlier) const {
    const bool has_met =
        earlier.phase < phase || (earlier.thread / 32 == thread / 32 && earlier.warp_phase < warp_phase);
    return (writes || earlier.writes) && (earlier.block != block || (earlier.thread != thread && !has_met));
  }

  unsigned block, thread, phase, warp_phase;
  bool writes;
};

/// Stops at the first race, and returns whether there was one.
bool act_at_random(launch& run, unsigned seed) {
  std::mt19937 engine(seed);
  const auto below = [&](unsigned limit) { return static_cast<unsigned>(engine() % limit); };
  std::map<std::size_t, std::vector<past_access>> by_word;
  unsigned phases[2]{}, warp_phases[2][2]{};
  bool has_race = false;
  for (int event = 0; event < 12 && !has_race; ++event) {
    const unsigned block = !run.memory.label.is_shared && below(8) == 0 ? 1 : 0, warp = below(2), choice = below(8);
    if (choice < 3) run.blocks[block].order.barrier(), ++phases[block];
    if (choice == 3) run.blocks[block].order.warp_barrier(warp, whole_warp), ++warp_phases[block][warp];
    if (choice <= 3) continue;
    const bool writes = below(3) == 0;
    const std::size_t first = std::size_t{below(6)} * 48, step = writes ? 1 + below(2) : below(3);
    const lane_mask lanes = below(2) == 0 ? whole_warp : static_cast<lane_mask>(engine()) | 1;
    run.access(block, warp, writes ? store : load, first, lanes, step);
    for (const unsigned lane : check::lanes_in(lanes)) {
      const past_access own{block, (warp * 32) + lane, phases[block], warp_phases[block][warp], writes};
      for (const past_access& other : by_word[first + (lane * step)]) has_race = has_race || own.races_with(other);
      by_word[first + (lane * step)].push_back(own);
    }
  }
  return has_race;
}

TEST_CASE("random accesses and barriers race exactly when some pair of them is unordered") {
  int racy = 0;
  for (unsigned seed = 1; seed <= 1500; ++seed) {
    launch run(2, seed % 2 == 0);
    const bool has_race = act_at_random(run, seed);
    CAPTURE(seed);
    REQUIRE(run.causes().empty() == !has_race);
    racy += has_race ? 1 : 0;
  }
  CHECK((racy > 200 && racy < 1300));
}

TEST_CASE("a message needs a fence on each side, and all must reach the other block") {
  const auto pass = [](scope before, scope flag, scope after) {
    launch run(2);
    run.access(0, 0, store, 1);
    run.blocks[0].fence(0, 1, before);
    run.access(0, 0, atomic_add(flag), 0);
    run.access(1, 0, atomic_add(flag), 0);
    run.blocks[1].fence(0, 1, after);
    run.access(1, 0, load, 1);
    return run.causes();
  };
  CHECK(pass(scope::device, scope::device, scope::device).empty());
  CHECK(pass(scope::block, scope::device, scope::device) == std::vector{race_cause::unordered});
  CHECK(pass(scope::device, scope::block, scope::device) == std::vector{race_cause::narrow_scope});
  CHECK(pass(scope::device, scope::device, scope::block) == std::vector{race_cause::not_acquired});
}

TEST_CASE("blocks on several host threads are ordered by a counter, or found to race") {
  for (const bool is_fenced : {true, false}) {
    launch run(4);
    std::vector<std::thread> threads;
    threads.reserve(4);
    for (unsigned block = 0; block < 4; ++block) {
      threads.emplace_back([&run, block, is_fenced] {
        for (int turn = 0; turn < 50; ++turn) run.access(block, 0, store, std::size_t{32} * (block + 1), whole_warp, 1);
        run.blocks[block].order.barrier();
        if (is_fenced) run.blocks[block].fence(0, 1, scope::device);
        run.access(block, 0, atomic_add(scope::device), 0);
      });
    }
    for (std::thread& each : threads) each.join();
    run.access(0, 1, atomic_add(scope::device), 0);
    run.blocks[0].fence(1, 1, scope::device);
    for (std::size_t word = 32; word < 160; ++word) run.access(0, 1, load, word);
    CHECK(run.causes().empty() == is_fenced);
  }
}

}  // namespace races_test
