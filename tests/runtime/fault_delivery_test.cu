// Which wait throws a checked kernel's fault.
#define CURAIL_CHECKED 1

#include <atomic>
#include <chrono>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "support/threads.hpp"

namespace fault_delivery_test {

__global__ void store(cr::device_span<int> cells, int index) { cells[index] = 1; }

__global__ void store_shared(int index, int* sink) {
  __shared__ cr::shared_array<int, 1> cell;
  cell[0] = 0;
  cell[index] = 1;
  *sink = cell[0];
}

/// The index of the fault that the call throws, or 0.
template <class Call>
int fault_of(Call call) {
  try {
    call();
  } catch (const cr::kernel_fault& fault) {
    return static_cast<int>(fault.access().index.x);
  }
  return 0;
}

TEST_CASE("among eight threads, each fault reaches the guilty one and none is lost") {
  constexpr int rounds = cr::is_simulated ? 24 : 1200;
  std::atomic<int> wrong{0};
  const std::string failures = support::run_together(8, [&](int thread) {
    const cr::stream stream = thread < 4 ? cr::stream() : cr::stream(cr::non_blocking);
    cr::device_buffer<int> cell(1), other(1), idle(1);
    const int index = thread % 2 == 0 ? thread + 1 : 0;
    const cr::graph graph = cr::capture([&](cr::stream_ref s) { cr::launch<1, 1>(s, store, cell, index); });
    for (int round = 0; round < rounds; ++round) {
      cr::memcpy_async(stream, other, cell);  // CUDA gives this a kernel's number too.
      if (round % 3 == 0) cr::launch<1, 1>(stream, store, cell, index);
      if (round % 3 == 1) cr::launch<1, 1>(stream, store_shared, index, cell);
      if (round % 3 == 2) graph.launch(stream);
      if (index == 0 && fault_of([&] { static_cast<void>(idle.to_vector()); }) != 0) ++wrong;
      if (fault_of([&] { stream.synchronize(); }) != index) ++wrong;
    }
  });
  CHECK(failures == "");
  CHECK(wrong == 0);
  CHECK(fault_of([] { cr::synchronize(); }) == 0);
}

TEST_CASE("a fault belongs to its stream, and a wait for the device throws each in turn") {
  cr::device_buffer<int> cell(1), other(1), third(1);
  const cr::stream first, second, clean(cr::non_blocking);
  cr::event after_clean;
  for (const bool by_stream : {true, false}) {
    cr::launch<1, 1>(first, store, cell, 1);
    cr::launch<1, 1>(second, store, other, 2);
    cr::launch<1, 1>(clean, store, third, 0);
    after_clean.record(clean);
    cr::check(cudaDeviceSynchronize());
    CHECK(fault_of([&] { clean.synchronize(); }) == 0);
    CHECK(fault_of([&] { after_clean.synchronize(); }) == 0);
    if (by_stream) CHECK(fault_of([&] { second.synchronize(); }) == 2);
    CHECK(fault_of([] { cr::synchronize(); }) == 1);
    CHECK(fault_of([] { cr::synchronize(); }) == (by_stream ? 0 : 2));
  }
}

TEST_CASE("a wait that covers another stream's work throws its fault") {
  cr::device_buffer<int> cell(1);
  const cr::stream blocking, producer(cr::non_blocking), consumer(cr::non_blocking);
  cr::launch<1, 1>(blocking, store, cell, 1);
  CHECK(fault_of([&] { static_cast<void>(cell.to_vector()); }) == 1);
  cr::launch<1, 1>(store, cell, 2);
  cr::launch<1, 1>(blocking, store, cell, 0);
  CHECK(fault_of([&] { blocking.synchronize(); }) == 2);
  cr::launch<1, 1>(producer, store, cell, 3);
  consumer.wait(producer);
  CHECK(fault_of([&] { consumer.synchronize(); }) == 3);
  std::thread([&] { cr::launch<1, 1>(blocking, store, cell, 4); }).join();
  CHECK(fault_of([&] { static_cast<void>(cell.to_vector()); }) == 4);
}

__global__ void count_down(int* turns, cr::condition again) { again.set((*turns)-- > 0); }

TEST_CASE("a fault in a loop on the device is thrown after each replay") {
  cr::device_buffer<int> cell(1);
  cr::device_value<int> turns;
  const cr::stream stream;
  const cr::graph graph = cr::capture([&](cr::stream_ref s) {
    cr::capture_while(
        s, [&](cr::stream_ref on, cr::condition again) { cr::launch<1, 1>(on, count_down, turns, again); },
        [&](cr::stream_ref on) { cr::launch<1, 1>(on, store, cell, 6); });
  });
  for (const int wanted : {3, 0, 1}) {
    turns.set(wanted);
    graph.launch(stream);
    CHECK(fault_of([&] { stream.synchronize(); }) == (wanted != 0 ? 6 : 0));
    CHECK(fault_of([] { cr::synchronize(); }) == 0);
  }
}

TEST_CASE("the fault of a raw launch, replayed or not, goes to the next wait") {
  cr::device_buffer<int> cell(1);
  const cr::stream other, stream;
  const auto raw = [&](cr::stream_ref on) {
    const cudaLaunchConfig_t config{1, 1, 0, on, nullptr, 0};
    cr::check(cudaLaunchKernelEx(&config, store, cell.span(), 5));
  };
  cr::launch<1, 1>(other, store, cell, 0);
  raw(stream);
  CHECK(fault_of([&] { stream.synchronize(); }) == 5);
  const cr::graph graph = cr::capture(raw);
  for (int replay = 0; replay < 2; ++replay) {
    graph.launch(stream);
    CHECK(fault_of([&] { stream.synchronize(); }) == 5);
  }
}

__global__ void nothing() {}

/// Launches on each stream, with a fault in some, and returns how many waits did not throw just their own stream's.
int count_wrong_waits(std::span<const cr::stream> streams, cr::device_span<int> cells, int first_index) {
  const auto index_for = [&](std::size_t at) {
    return (at + static_cast<std::size_t>(first_index)) % 3 == 0 ? first_index + static_cast<int>(at) : 0;
  };
  for (std::size_t at = 0; at < streams.size(); ++at)
    cr::launch<1, 1>(streams[at], store, cells.subspan(at, 1), index_for(at));
  int wrong = 0;
  for (std::size_t at = 0; at < streams.size(); ++at)
    wrong += fault_of([&] { streams[at].synchronize(); }) != index_for(at) ? 1 : 0;
  return wrong;
}

std::vector<cr::stream> non_blocking_streams(std::size_t count) {
  std::vector<cr::stream> streams;
  while (streams.size() < count) streams.emplace_back(cr::non_blocking);
  return streams;
}

TEST_CASE("the wait on the faulting stream throws, whatever other threads launch meanwhile") {
  std::atomic<int> wrong{0}, working{8};
  const std::string failures = support::run_together(12, [&](int thread) {
    const std::vector<cr::stream> streams = non_blocking_streams(4);
    cr::device_buffer<int> cell(streams.size());
    const cudaLaunchConfig_t raw{1, 1, 0, thread < 8 ? nullptr : streams[0].get(), nullptr, 0};
    for (int round = 1; thread < 8 && round <= (cr::is_simulated ? 3 : 60); ++round) {
      wrong += count_wrong_waits(streams, cell, (1000 * round) + (10 * thread));
    }
    if (thread < 8) --working;
    while (thread >= 8 && working != 0) {
      for (int i = 0; i < 20; ++i) cr::check(cudaLaunchKernelEx(&raw, nothing));
      cr::check(cudaStreamSynchronize(raw.stream));
    }
  });
  CHECK(failures == "");
  CHECK(wrong == 0);
}

TEST_CASE("and among more than a thousand streams") {
  cr::device_buffer<int> cells(1100);
  CHECK(count_wrong_waits(non_blocking_streams(cells.size()), cells, 1) == 0);
}

TEST_CASE("a stream that has followed one stream does not take another's fault") {
  cr::device_buffer<int> cell(1), other(1);
  const std::vector<cr::stream> streams = non_blocking_streams(3);
  cr::launch<1, 1>(streams[0], store, cell, 0);
  cr::launch<1, 1>(streams[1], store, cell, 0);
  cr::launch<1, 1>(streams[2], store, other, 7);
  cr::check(cudaDeviceSynchronize());
  CHECK(fault_of([&] { streams[1].synchronize(); }) == 0);
  CHECK(fault_of([&] { streams[2].synchronize(); }) == 7);
}

TEST_CASE("streams that share a buffer keep their own faults, whoever has seen them finish") {
  cr::device_buffer<int> cell(1);
  const std::vector<cr::stream> streams = non_blocking_streams(3);
  for (int index = 0; const cr::stream& each : streams) cr::launch<1, 1>(each, store, cell, index++);
  std::thread([&] {
    const cr::stream last(cr::non_blocking);
    cr::launch<1, 1>(last, store, cell, 0);
    last.synchronize();
  }).join();
  for (const int index : {0, 2, 1})
    CHECK(fault_of([&] { streams[static_cast<std::size_t>(index)].synchronize(); }) == index);
}

TEST_CASE("a stalled launch lets the others pass, one at a time") {
  cr::detail::grid_id_lock stalled;
  CHECK_FALSE(stalled.regain());
  std::atomic<int> holders{0}, overlaps{0};
  const std::string failures = support::run_together(4, [&](int /*thread*/) {
    for (int round = 0; round < 10; ++round) {
      const cr::detail::grid_id_lock held;
      overlaps += holders++;
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      --holders;
    }
  });
  CHECK(failures == "");
  CHECK(overlaps == 0);
  CHECK(stalled.regain());
}

__global__ void sleep_for(int milliseconds) {
  for (int i = 0; i < 10 * milliseconds; ++i) __nanosleep(100'000);
}

/// Queues more faulting launches than CUDA holds, behind a kernel that outlasts the patience of grid_id_lock.
int fault_behind_full_queue(const cr::stream& stream, cr::device_span<int> cell, int unannounced) {
  const cudaLaunchConfig_t raw{1, 1, 0, stream.get(), nullptr, 0};
  cr::check(cudaLaunchKernelEx(&raw, sleep_for, 1500));
  for (int i = 0; i < unannounced; ++i) cr::check(cudaLaunchKernelEx(&raw, nothing));
  for (int index = 1; index <= 400; ++index) cr::launch<1, 1>(stream, store, cell, index);
  return fault_of([&] { stream.synchronize(); });
}

// Only a GPU's queue fills, so this is a test of its own.
TEST_CASE("full_queue" * doctest::skip()) {
  std::atomic<int> wrong{0};
  std::atomic<bool> done{false};
  const std::vector<cr::stream> seldom_used = non_blocking_streams(400);
  const std::string failures = support::run_together(5, [&](int thread) {
    const std::vector<cr::stream> streams = non_blocking_streams(1);
    cr::device_buffer<int> cell(1);
    for (int round = 1; thread > 1 && !done; ++round) wrong += count_wrong_waits(streams, cell, 1000 + round);
    // A stream that is seldom used leaves its announcement standing.
    for (std::size_t at = 0; thread == 1 && !done; std::this_thread::sleep_for(std::chrono::milliseconds(20)))
      wrong += count_wrong_waits(std::span(seldom_used).subspan(at++ % seldom_used.size(), 1), cell, 1);
    // A checked launch is three calls, and each of them is the one that blocks in turn.
    for (int unannounced = 0; thread == 0 && unannounced < 3; ++unannounced)
      wrong += fault_behind_full_queue(streams[0], cell, unannounced) != 1 ? 1 : 0;
    done = true;
  });
  CHECK(failures == "");
  CHECK(wrong == 0);
  CHECK(fault_of([] { cr::synchronize(); }) == 0);
}

}  // namespace fault_delivery_test
