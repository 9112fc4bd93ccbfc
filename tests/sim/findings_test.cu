#include <curail/sim/findings.hpp>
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
  CHECK(!found.is_warning);
  CHECK(found.count >= 3);
  CHECK(found.allocated.value_or(cr::sim::source_place()).line == line);
  REQUIRE(found.steps.size() == 2);
  CHECK(found.steps[1].place.line == first_line + 3);
  CHECK(found.steps[1].thread == std::array<std::size_t, 3>{1, 0, 0});
  CHECK_NOTHROW(cr::synchronize());
  CHECK(cr::sim::take_findings().empty());
}

TEST_CASE_FIXTURE(no_findings, "a missing wait between streams is a warning with both lines") {
  cr::device_buffer<int> owner(4);
  const auto cells = cr::unordered(owner);
  const cr::stream first, second;
  cr::launch<1, 1>(first, produce, cells);
  cr::launch<1, 1>(second, consume, cells, cells.subspan(1, 1));
  CHECK_NOTHROW(cr::synchronize());
  const cr::sim::finding found = only_finding();
  CHECK(found.kind == finding_kind::stream_race);
  CHECK(found.is_warning);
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
  cr::memcpy_async(target, source, stream);
  support::peek(source) = 2;
  CHECK(only_finding().kind == finding_kind::stream_race);
}

__global__ void count_narrowly(int* total) { atomicAdd_block(total, 1); }

__global__ void lock_loosely(int* cells) {
  while (atomicCAS(cells, 0, 1) != 0) continue;
  ++cells[1];
  __threadfence();
  atomicExch(cells, 0);
}

TEST_CASE_FIXTURE(no_findings, "what takes scopes or acquiring to see is only a warning") {
  for (auto* const kernel : {count_narrowly, lock_loosely}) {
    cr::device_buffer<int> cells(2);
    cr::launch<2, 1>(kernel, cells);
    CHECK_NOTHROW(cr::synchronize());
    CHECK(only_finding().is_warning);
  }
}

__device__ int total;

// It ends the process badly, so it is a test of its own.
TEST_CASE("race_before_exit" * doctest::skip()) { cr::launch<1, 2>(tally, cr::symbol(total).data()); }

}  // namespace findings_test
