// Each case fails if one wait is taken out of the library; tests/mutate.py takes them out.
#include <algorithm>
#include <vector>

#include "support/order.cuh"
#include "support/staging.hpp"

namespace ordering_test {

constexpr auto slow_fill = support::slow_fill<int>;
constexpr std::size_t large = cr::is_simulated ? 1 << 12 : 1 << 23;

__global__ void expect_last(cr::device_span<const int> cells, int wanted, int* stale) {
  if (cells[cells.size() - 1] != wanted) ++*stale;
}

/// How often a kernel on a non-blocking stream, launched straight after write(cells, round), saw an older value.
template <class Write>
int count_stale_reads(std::size_t count, Write write) {
  const cr::stream stream(cr::non_blocking);
  cr::device_buffer<int> cells(count, -1);
  cr::device_value<int> stale;
  for (int round = 0; round < 200; ++round) {
    const int written = write(cells, round);
    cr::launch<1, 1>(stream, expect_last, cells, written, stale);
    stream.synchronize();
  }
  return stale.get();
}

TEST_CASE("a blocking upload, copy, fill or zeroing has finished when it returns") {
  std::vector<int> host(1 << 18);
  CHECK(count_stale_reads(host.size(), [&](auto& cells, int round) {
          host.back() = round;
          cr::memcpy(cells, host);
          return round;
        }) == 0);
  const cr::device_buffer<int> sources[] = {cr::device_buffer<int>(large, 0), cr::device_buffer<int>(large, 1)};
  CHECK(count_stale_reads(large, [&](auto& cells, int round) {
          cr::memcpy(cells, sources[round % 2]);
          return round % 2;
        }) == 0);
  CHECK(count_stale_reads(large, [](auto& cells, int round) {
          cr::fill(cells, round);
          return round;
        }) == 0);

  // A GPU's fresh memory often reads as zero anyway, so the zeroing's wait is shown by what it follows.
  cr::pinned_buffer<int> before(1);
  cr::launch<1, 1>(slow_fill, before, 1);
  const cr::device_buffer<int> zeroed(large);
  CHECK(support::peek(before) == 1);
}

TEST_CASE("so has a staged upload") {
  cr::set_staging({2, 4 * large, 1024, 0});
  std::vector<int> host(large / 4);
  CHECK(count_stale_reads(host.size(), [&](auto& cells, int round) {
          host.back() = round;
          cr::memcpy(cells, host);
          return round;
        }) == 0);
  cr::set_staging({});
}

TEST_CASE("a download that names no stream waits for blocking streams") {
  const cr::stream stream;
  cr::device_buffer<int> cells(20'000);
  cr::launch<4, 64>(stream, slow_fill, cells, 1);
  CHECK(cells.to_vector() == std::vector(cells.size(), 1));

  const support::eager_staging staging(3);
  cr::launch<4, 64>(stream, slow_fill, cells, 2);
  CHECK(cells.to_vector() == std::vector(cells.size(), 2));

  std::vector<int> host(cells.size());
  cr::launch<4, 64>(stream, slow_fill, cells, 3);
  stream.enqueue([&] { std::fill(host.begin(), host.end(), 4); });
  cr::memcpy(cells, host);
  CHECK(cells.to_vector() == std::vector(cells.size(), 4));
}

TEST_CASE_TEMPLATE("a small copy follows a kernel that writes either side", Source, cr::pinned_buffer<int>,
                   cr::managed_buffer<int>, cr::device_buffer<int>) {
  const cr::stream stream;
  Source source(1000);
  cr::device_buffer<int> target(source.size());
  cr::launch<1, 64>(stream, slow_fill, source, 1);
  cr::memcpy(target, source);
  CHECK(target.to_vector().back() == 1);
  cr::launch<1, 64>(stream, slow_fill, source, 2);
  cr::memcpy_async(stream, target, source);
  CHECK(target.to_vector().back() == 2);
  cr::launch<1, 64>(stream, slow_fill, target, 3);
  cr::memcpy(target, source);
  CHECK(target.to_vector().back() == 2);

  std::vector<int> pageable(target.size());
  cr::launch<1, 64>(stream, slow_fill, source, 3);
  stream.enqueue([&] { pageable.back() = 4; });
  cr::memcpy(target, pageable);
  CHECK(target.to_vector().back() == 4);
}

TEST_CASE("a host fill and a prefetch wait too") {
  cr::pinned_buffer<int> pinned(1);
  std::vector<int> host(1);
  cr::launch<1, 1>(slow_fill, pinned, 1);
  cr::stream_ref().enqueue([&] { host[0] = 1; });
  cr::fill(host, 2);
  cr::synchronize();
  CHECK(host[0] == 2);

  cr::managed_buffer<int> managed(1);
  cr::launch<1, 1>(slow_fill, cr::unordered(managed), 3);
  managed.prefetch_to_host();
  CHECK(support::peek(managed) == 3);
}

TEST_CASE("a stream waits for an event, and for another stream") {
  const cr::stream producer(cr::non_blocking), consumer(cr::non_blocking);
  cr::device_buffer<int> cell(1);
  cr::pinned_buffer<int> seen(1);
  cr::event filled(cr::no_timing);
  for (const int value : {1, 2}) {
    cr::launch<1, 1>(producer, slow_fill, cr::unordered(cell), value);
    filled.record(producer);
    value == 1 ? consumer.wait(filled) : consumer.wait(producer);
    cr::memcpy_async(consumer, seen, cell);
    consumer.synchronize();
    CHECK(support::peek(seen) == value);
    cr::synchronize();
  }
}

TEST_CASE("the host waits for an event, a stream and the device") {
  const cr::stream stream(cr::non_blocking);
  cr::pinned_buffer<int> cell(1);
  cr::event filled;
  cr::launch<1, 1>(stream, slow_fill, cell, 1);
  filled.record(stream);
  CHECK(!filled.is_done());
  filled.synchronize();
  CHECK((support::peek(cell) == 1 && filled.is_done()));

  cr::launch<1, 1>(stream, slow_fill, cell, 2);
  CHECK(!stream.is_done());
  CHECK(cudaPeekAtLastError() == cudaSuccess);
  stream.synchronize();
  CHECK((support::peek(cell) == 2 && stream.is_done()));

  cr::launch<1, 1>(stream, slow_fill, cell, 3);
  cr::synchronize();
  CHECK(support::peek(cell) == 3);
}

TEST_CASE("a blocking call waits for raw work on a stream_buffer's own stream") {
  const cr::stream stream(cr::non_blocking);
  cr::stream_buffer<int> cell(stream, 1);
  support::launch_raw(stream.get(), 1, slow_fill, cell, 77);
  CHECK(cell.to_vector()[0] == 77);
}

TEST_CASE("release_after keeps pool memory until raw work on another stream is done with it") {
  const cr::stream owner(cr::non_blocking), other(cr::non_blocking);
  const cr::memory_pool pool;
  {
    cr::stream_buffer<int> lent(owner, 1, pool);
    other.wait(owner);
    support::launch_raw(other.get(), 1, slow_fill, lent, 1);
    lent.release_after(other);
  }
  cr::stream_buffer<int> reused(owner, 1, pool);
  cr::fill_async(owner, reused, 2);
  owner.synchronize();
  other.synchronize();
  CHECK(reused.to_vector()[0] == 2);
}

}  // namespace ordering_test
