// Work waits on the device for earlier work on its memory, and for no other.
#include <curail/interop/cub.hpp>
#include <thread>

#include "support/order.cuh"

namespace between_streams_test {

using support::all_are;
using support::quick_copy;
using support::slow_copy;

struct copy_job {
  __device__ void operator()(std::size_t i) const { to[i] = from[i]; }
  cr::device_span<const int> from;
  cr::device_span<int> to;
};

__global__ void run_job(copy_job job) { job(threadIdx.x); }
__global__ void run_stored_job(const copy_job* job) { (*job)(threadIdx.x); }
__global__ void copy_pointers(const int* from, int* to) { to[threadIdx.x] = from[threadIdx.x]; }

struct raw_job {
  const int* from;
  int* to;
};
__global__ void run_raw_job(raw_job job) { job.to[threadIdx.x] = job.from[threadIdx.x]; }

/// Checks that copy(), on the second stream, follows a write of its source and a read of its destination, and that a
/// write of its source follows it.
template <class Copy>
void check_ordered(support::two_streams& test, Copy copy) {
  cr::device_buffer<int> earlier(test.count), busy(1);
  copy();
  test.write_slowly(test.cells, 1);
  copy();
  CHECK(all_are(test.result.to_vector(), 1));

  cr::fill(test.cells, 2);
  cr::launch<1, 32>(test.first, slow_copy, test.result, earlier);
  copy();
  CHECK(all_are(test.result.to_vector(), 2));
  CHECK(all_are(earlier.to_vector(), 1));

  cr::launch<1, 1>(test.second, support::slow_fill<int>, busy, 0);
  copy();
  cr::fill_async(test.first, test.cells, 3);
  CHECK(all_are(test.cells.to_vector(), 3));
  CHECK(all_are(test.result.to_vector(), 2));
}

ORDER_CASE("every way of naming memory is ordered") {
  const auto job = [&] { return copy_job{cells, result}; };
  SUBCASE("views") {
    check_ordered(*this, [&] { cr::launch<1, 32>(second, quick_copy, cells, result); });
  }
  SUBCASE("owners as pointers") {
    check_ordered(*this, [&] { cr::launch<1, count>(second, copy_pointers, cells, result); });
  }
  SUBCASE("pointers") {
    check_ordered(*this,
                  [&] { cr::launch<1, count>(second, copy_pointers, cells.data(), cr::unchecked(result.data())); });
  }
  SUBCASE("views made from pointers") {
    check_ordered(*this, [&] { cr::launch<1, 32>(second, quick_copy, cr::device_span(cells.data(), count), result); });
  }
  SUBCASE("a struct") {
    check_ordered(*this, [&] { cr::launch<1, count>(second, run_job, job()); });
  }
  SUBCASE("pointers in a struct") {
    check_ordered(*this, [&] { cr::launch<1, count>(second, run_raw_job, raw_job{cells.data(), result.data()}); });
  }
  SUBCASE("for_each") {
    check_ordered(*this, [&] { cr::for_each(second, count, job()); });
  }
  SUBCASE("views in device memory") {
    const cr::device_value<copy_job> stored(job());
    check_ordered(*this, [&] { cr::launch<1, count>(second, run_stored_job, stored); });
  }
  SUBCASE("views in managed memory") {
    cr::managed_buffer<copy_job> stored(1);
    stored[0] = job();
    check_ordered(*this, [&] { cr::launch<1, count>(second, run_stored_job, stored); });
  }
  SUBCASE("a copy") {
    check_ordered(*this, [&] { cr::memcpy_async(second, result, cells); });
  }
  SUBCASE("a strided copy") {
    const auto turned = cr::tensor_view<int, 2>(cells, {8, 8}).permute({1, 0});
    check_ordered(*this, [&] { cr::memcpy_async(second, result, turned); });
  }
  SUBCASE("a replay") {
    const cr::graph graph = cr::capture([&](cr::stream_ref on) { cr::launch<1, 32>(on, quick_copy, cells, result); });
    check_ordered(*this, [&] { graph.launch(second); });
  }
  SUBCASE("with_scratch") {
    check_ordered(*this, [&] {
      cr::with_scratch(second, [&](void* scratch, std::size_t& bytes) {
        bytes = 1;
        const raw_job addresses{std::as_const(cells).data(), result.data()};
        if (scratch == nullptr) return cudaSuccess;
        return cudaMemcpyAsync(addresses.to, addresses.from, cells.size_bytes(), cudaMemcpyDefault, second.get());
      });
    });
  }
  SUBCASE("another thread") {
    check_ordered(*this, [&] { std::thread([&] { cr::launch<1, 32>(second, quick_copy, cells, result); }).join(); });
  }
}

ORDER_CASE("a lambda's captures are ordered") {
  const cr::device_span<const int> from = cells;
  const cr::device_span<int> to = result;
  const auto body = [=] __device__(std::size_t i) { to[i] = from[i]; };
  check_ordered(*this, [&] { cr::for_each(second, count, body); });
}

ORDER_CASE("so are the default stream, raw streams and memory that curail did not allocate") {
  write_slowly(cells, 1);
  cr::launch<1, 32>(quick_copy, cells, result);
  CHECK(all_are(result.to_vector(), 1));

  int* raw = nullptr;
  cr::check(cudaMalloc(&raw, cells.size_bytes()));
  const cr::device_span<int> borrowed(raw, count);
  for (int round = 2; round < 6; ++round) {  // A new stream may get the handle of one that is still busy.
    cudaStream_t stream = nullptr;
    cr::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    if (round % 2 == 0) cr::launch<1, 32>(stream, support::slow_fill<int>, borrowed, round);
    if (round % 2 != 0) cr::launch<1, count>(stream, copy_pointers, raw, result);
    cr::check(cudaStreamDestroy(stream));
    if (round % 2 != 0) CHECK(all_are(result.to_vector(), round - 1));
  }
  cr::check(cudaFree(raw));
}

ORDER_CASE("work outlives its stream, and the host does not wait for it") {
  cr::device_buffer<int> other(count);
  write_slowly(other, 1);
  {
    const cr::stream brief(cr::non_blocking);
    cr::launch<1, 32>(brief, support::slow_fill<int>, cells, 1);
  }
  cr::launch<1, 32>(second, quick_copy, cells, result);
  CHECK(!first.is_done());
  CHECK(all_are(result.to_vector(), 1));
}

__device__ int setting;
__global__ void read_setting(cr::device_span<int> to) { to[threadIdx.x] = setting; }
__global__ void change_setting_slowly(int value) {
  for (int i = 0; i < 300; ++i) __nanosleep(100'000);
  setting = value;
}

ORDER_CASE("a copy of a __device__ variable is ordered against every kernel") {
  load(read_setting, change_setting_slowly);
  for (const int value : {1, 2}) {
    cr::launch<1, 1>(first, change_setting_slowly, value);
    CHECK(cr::read_symbol(setting) == value);
  }
  write_slowly(cells, 3);
  cr::memcpy_async(first, cr::symbol(setting), cells.subspan(0, 1));
  cr::launch<1, count>(second, read_setting, result);
  CHECK(all_are(result.to_vector(), 3));
}

__global__ void push_all(cr::device_span<const int> from, cr::append_view<int> to) { to.push_back(from[threadIdx.x]); }

ORDER_CASE("appenders and prefetches are ordered") {
  load(push_all);
  cr::device_buffer<int> kept;
  kept.reserve(count);
  cr::appender to_kept(kept);
  write_slowly(cells, 1);
  cr::launch<1, count>(second, push_all, cells, to_kept);
  CHECK(to_kept.commit() == count);
  CHECK(all_are(kept.to_vector(), 1));

  cr::managed_buffer<int> managed(count);
  write_slowly(managed, 2);
  managed.prefetch_to_host_async(second);
  second.synchronize();
  CHECK(support::peek(managed) == 2);
}

ORDER_CASE("work on different memory overlaps") {
  const auto tile = [&](std::size_t x) { return cr::device_view(cells, cr::shape{8, 8}).subview({x, 0}, {4, 8}); };
  cr::device_buffer<int> other(count);
  SUBCASE("two buffers") {
    write_slowly(cells, 1);
    cr::launch<1, 32>(second, quick_copy, other, result);
  }
  SUBCASE("two readers") {
    cr::launch<1, 32>(first, slow_copy, cells, other);
    cr::launch<1, 32>(second, quick_copy, cells, result);
  }
  SUBCASE("two slices") {
    write_slowly(cells.subspan(0, 32), 1);
    cr::launch<1, 32>(second, quick_copy, other, cells.subspan(32, 32));
  }
  SUBCASE("two tiles") {
    write_slowly(other, 1);
    cr::fill_async(first, tile(0), 0);
    cr::fill_async(second, tile(4), 0);
  }
  SUBCASE("an unordered view") {
    write_slowly(cells, 1);
    cr::launch<1, 32>(second, quick_copy, other, cr::unordered(cells).subspan(0, 0));
    write_slowly(cr::unordered(result).subspan(0, 32), 1);
    cr::launch<1, 32>(second, quick_copy, other, result.subspan(32, 32));
  }
  second.synchronize();
  CHECK(!first.is_done());
}

ORDER_CASE("a wait is for the copy that it needs, and not for later work on that stream") {
  const cr::pinned_buffer<int> source(count, 1);
  cr::device_buffer<int> other(count);
  cr::memcpy_async(first, cells, source);
  write_slowly(other, 1);
  cr::launch<1, 32>(second, quick_copy, cells, result);
  CHECK(all_are(result.to_vector(), 1));
  CHECK(!first.is_done());
}

__global__ void agree(cr::condition holds) { holds.set(true); }

ORDER_CASE("inside a capture the rule makes the edges") {
  load(agree);
  const bool has_branch = cr::is_simulated || cr::device::current().properties().compute_capability >= 90;
  for (const bool in_branch : {false, has_branch}) {
    cr::fill(cells, 0);
    cr::event copied;  // Waiting for one branch makes the simulator run it ahead of the other.
    const cr::graph graph = cr::capture(first, [&] {
      second.wait(first);
      write_slowly(cells, 1);
      const auto copy = [&](cr::stream_ref on) { cr::launch<1, 32>(on, quick_copy, cells, result); };
      const auto test = [](cr::stream_ref on, cr::condition holds) { cr::launch<1, 1>(on, agree, holds); };
      in_branch ? cr::capture_if(second, test, copy) : copy(second);
      copied.record(second);
      cr::fill_async(first, cells, 0);
      first.wait(second);
    });
    cr::fill(result, 0);
    graph.launch(second);
    copied.synchronize();
    CHECK(all_are(result.to_vector(), 1));
    CHECK(all_are(cells.to_vector(), 0));
  }
}

ORDER_CASE("and in a raw capture, even one that began unnoticed") {
  cudaStream_t handle = first.get();
  cr::launch<1, 32>(first, support::add_to_each<int>, cells, 0);
  first.synchronize();
  cudaGraph_t raw = nullptr;
  cr::check(cudaStreamBeginCapture(handle, cudaStreamCaptureModeThreadLocal));
  cudaEvent_t fork = nullptr;
  cr::check(cudaEventCreateWithFlags(&fork, cudaEventDisableTiming));
  cr::check(cudaEventRecord(fork, handle));
  second.wait(fork);
  write_slowly(cells, 1);
  cr::launch<1, 32>(second, quick_copy, cells, result);
  const cr::event copied;
  cr::check(cudaEventRecordWithFlags(copied.get(), second.get(), cudaEventRecordExternal));
  first.wait(second);
  cr::check(cudaStreamEndCapture(handle, &raw));
  cr::check(cudaEventDestroy(fork));
  cr::graph::adopt(raw).launch(second);
  cr::check(cudaEventSynchronize(copied.get()));
  CHECK(all_are(result.to_vector(), 1));
}

}  // namespace between_streams_test
