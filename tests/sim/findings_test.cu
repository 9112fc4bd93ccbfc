#include <cooperative_groups.h>

#include <curail/sim/findings.hpp>
#include <random>
#include <vector>

#include "support/simulator.hpp"

namespace findings_test {

using cr::sim::finding_kind;

/// Other cases have left theirs.
struct no_findings : support::own_machine {
  no_findings() { static_cast<void>(cr::sim::take_findings()); }
};

cr::sim::finding only_finding() {
  const std::vector<cr::sim::finding> all = cr::sim::take_findings();
  REQUIRE(all.size() == 1);
  return all[0];
}

constexpr unsigned first_line = __LINE__;
__global__ void produce(int* value) { *value = 7; }
__global__ void consume(const int* value, int* result) { *result = *value; }
__global__ void tally(int* total) { *total += 1; }

TEST_CASE_FIXTURE(no_findings, "a finding is data, and is counted over launches") {
  cr::sim::set_seed(0);
  const unsigned line = __LINE__ + 1;
  cr::device_value<int> total;
  for (int round = 0; round < 3; ++round) cr::launch<1, 2>(tally, total);
  const cr::sim::finding found = only_finding();
  CHECK(found.kind == finding_kind::race);
  CHECK(found.count >= 3);
  CHECK(found.allocated.value_or(cr::sim::source_place()).line == line);
  REQUIRE(found.steps.size() == 2);
  CHECK(found.steps[1].place.line == first_line + 3);
  CHECK(found.steps[1].thread == std::array<std::size_t, 3>{1, 0, 0});
  CHECK_NOTHROW(cr::synchronize());
  CHECK(cr::sim::take_findings().empty());
}

TEST_CASE_FIXTURE(no_findings, "a missing wait between streams is an error with both lines") {
  cr::device_buffer<int> owner(4);
  const auto cells = cr::unordered(owner);
  const cr::stream first, second;
  cr::launch<1, 1>(first, produce, cells);
  cr::launch<1, 1>(second, consume, cells, cells.subspan(1, 1));
  CHECK_THROWS_WITH_AS(cr::synchronize(), doctest::Contains("between streams"), cr::error);
  const cr::sim::finding found = only_finding();
  CHECK(found.kind == finding_kind::stream_race);
  CHECK(found.steps.at(0).place.line + found.steps.at(1).place.line == (2 * first_line) + 3);

  cr::launch<1, 1>(first, produce, cells);
  cr::launch<1, 1>(second, produce, cells.subspan(2, 1));
  second.wait(first);
  cr::launch<1, 1>(second, consume, cells, cells.subspan(1, 1));
  CHECK(cr::sim::take_findings().empty());
}

TEST_CASE_FIXTURE(no_findings, "so is a pinned buffer that is rewritten while its copy is pending") {
  cr::pinned_buffer<int> source(1);
  cr::device_buffer<int> target(1);
  const cr::stream stream;
  cr::memcpy_async(stream, target, source);
  support::peek(source) = 2;
  CHECK_THROWS_WITH_AS(stream.synchronize(), doctest::Contains("the host rewrote"), cr::error);
  CHECK(only_finding().kind == finding_kind::stream_race);
}

__global__ void count_narrowly(int* total) { atomicAdd_block(total, 1); }

__global__ void lock_loosely(int* cells) {
  while (atomicCAS(cells, 0, 1) != 0) continue;
  ++cells[1];
  __threadfence();
  atomicExch(cells, 0);
}

__global__ void reread(int* cells) {
  cells[blockIdx.x] = 1;
  cells[blockIdx.x] += __ldg(cells + blockIdx.x);
}

TEST_CASE_FIXTURE(no_findings,
                  "so are a narrow scope, a lock without a fence and a read-only load of what was written") {
  for (auto* const kernel : {count_narrowly, lock_loosely, reread}) {
    cr::device_buffer<int> cells(2);
    cr::launch<2, 1>(kernel, cells);
    CHECK_THROWS_WITH_AS(cr::synchronize(), doctest::Contains("a race on"), cr::error);
    CHECK(!cr::sim::take_findings().empty());
  }
}

/// Each block is the writer in turn, so the read comes before the write and after it.
__global__ void pass_volatile(int* cells, unsigned writer, bool polls) {
  volatile int& word = *cells;
  if (blockIdx.x == writer) word = 1;
  if (blockIdx.x == writer) return;
  while (polls && word == 0) __nanosleep(1);
  cells[1] = word;
}

TEST_CASE_FIXTURE(no_findings, "volatile accesses race unless a loop polls the word") {
  for (const unsigned writer : {0U, 1U}) {
    cr::device_buffer<int> cells(2), data(2);
    cr::launch(cr::config(2, 1).cooperative(), pass_volatile, cells, writer, true);
    CHECK(cells.to_vector() == std::vector<int>{1, 1});
    cr::launch(cr::config(2, 1).cooperative(), pass_volatile, data, writer, false);
    CHECK_THROWS_AS(cr::synchronize(), cr::error);
    CHECK(only_finding().kind == finding_kind::volatile_race);
  }
}

__global__ void read_neighbour(int* cells, bool stays) {
  __shared__ int own;
  const auto cluster = cooperative_groups::this_cluster();
  own = 1;
  cluster.sync();
  cells[blockIdx.x] = *cluster.map_shared_rank(&own, 1 - static_cast<int>(blockIdx.x));
  if (stays) cluster.sync();
}

TEST_CASE_FIXTURE(no_findings, "and the shared memory of a block that may have ended") {
  cr::device_buffer<int> cells(2);
  cr::launch(cr::config(2, 1).cluster<2>(), read_neighbour, cells, true);
  CHECK(cr::sim::take_findings().empty());
  cr::launch(cr::config(2, 1).cluster<2>(), read_neighbour, cells, false);
  CHECK_THROWS_WITH_AS(cr::synchronize(), doctest::Contains("ended its block"), cr::error);
}

TEST_CASE_FIXTURE(no_findings, "a copy is a race exactly if a byte is on both its sides") {
  cr::device_buffer<char> cells(256);
  std::minstd_rand engine(1);
  for (int round = 0; round < 300; ++round) {
    const std::size_t width = 1 + (engine() % 6), rows = 1 + (engine() % 4), to = engine() % 24,
                      from = 24 - (engine() % 24);
    const std::size_t to_pitch = width + (engine() % 9), from_pitch = width + (engine() % 9);
    bool overlaps = false;
    for (std::size_t written = 0; written < width * rows; ++written) {
      for (std::size_t read = 0; read < width * rows; ++read) {
        overlaps |= written != read && to + (written / width * to_pitch) + (written % width) ==
                                           from + (read / width * from_pitch) + (read % width);
      }
    }
    REQUIRE(cudaMemcpy2DAsync(cells.data() + to, to_pitch, cells.data() + from, from_pitch, width, rows,
                              cudaMemcpyDeviceToDevice) == cudaSuccess);
    CHECK(cr::sim::take_findings().size() == (overlaps ? 1 : 0));
  }
}

__device__ int total;

// It ends the process badly, so it is a test of its own.
TEST_CASE("race_before_exit" * doctest::skip()) { cr::launch<1, 2>(tally, cr::symbol(total).data()); }

}  // namespace findings_test
