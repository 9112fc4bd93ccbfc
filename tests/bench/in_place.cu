// virtual_buffer beside buffers that move as they grow.
#include <thrust/device_vector.h>

#include <curail/virtual_buffer.hpp>

#include "comparison.hpp"

namespace cr = curail;

namespace {

constexpr std::size_t batch = (1 << 20) / sizeof(int), batches = 16 << 10;

std::size_t used_bytes() {
  std::size_t free = 0, total = 0;
  cr::check(cudaMemGetInfo(&free, &total));
  return total - free;
}

/// Times the appends and not the destructor. A stream_buffer grows as RMM's device_uvector does when it is told to
/// double: it takes a new block from a pool in stream order, and copies.
template <class Buffer, bool Waits = true, class From>
bench::side growing(const From& from, std::size_t& most_bytes, auto... arguments) {
  return [=, &from, &most_bytes] {
    const std::size_t before = used_bytes();
    Buffer all(arguments...);
    const cr::stream queue(cr::non_blocking);
    const double seconds = bench::seconds_of([&] {
      for (std::size_t i = 0; i < batches; ++i) {
        if constexpr (!Waits) {
          all.resize(all.size() + batch, cr::uninitialized);
          cr::memcpy_async(queue, all.subspan(i * batch, batch), from);
        } else if constexpr (requires { all.append(from); }) {
          all.append(from);
        } else {
          all.insert(all.end(), from.begin(), from.end());
        }
      }
      cr::synchronize();
    });
    bench::verify(all.size() == batches * batch);
    most_bytes = used_bytes() - before;
    return seconds;
  };
}

void growth_to_16_gib(benchmark::State& state) {
  const std::vector<int> host = bench::random_values<int>(batch, 1);
  const cr::device_buffer<int> ours(host);
  const thrust::device_vector<int> theirs(host);
  const cr::stream stream(cr::non_blocking);
  std::size_t peak = 0, ignored = 0;
  const bench::side pooled = [&] {
    const cr::memory_pool fresh;
    return growing<cr::stream_buffer<int>>(ours, ignored, cr::stream_ref(stream), 0, std::cref(fresh))();
  };
  const auto times = bench::medians(
      state, {growing<cr::virtual_buffer<int>>(ours, peak), growing<thrust::device_vector<int>>(theirs, ignored),
              growing<cr::virtual_buffer<int>, false>(ours, ignored), pooled});
  const std::string work = "Growing a `virtual_buffer` to 16 GiB by 1 MiB, with a peak of " +
                           std::to_string(static_cast<double>(peak) / (16LL << 30));
  bench::report_speed(work, "`thrust::device_vector`", times[0], times[1], 2);
  bench::report_speed("The same by `resize` and `memcpy_async`", "`thrust::device_vector`", times[2], times[1], 2);
  bench::report_speed("The same", "doubling in a new pool, in stream order", times[2], times[3], 2);
}
COMPARISON(growth_to_16_gib, 3);

__global__ void take_50_ms() {
  for (int i = 0; i < 500; ++i) __nanosleep(100'000);
}

template <class Buffer>
bench::side frame(const cr::stream& other) {
  return [&] {
    Buffer cells(batch);
    cr::launch<1, 1>(other, take_50_ms);
    const double seconds = bench::seconds_of([&] { cells.resize(64 * batch); });
    other.synchronize();
    return seconds;
  };
}

void growth_beside_a_kernel(benchmark::State& state) {
  const cr::stream other(cr::non_blocking);
  const auto times =
      bench::medians(state, {frame<cr::virtual_buffer<int>>(other), frame<cr::device_buffer<int>>(other)});
  bench::report_speed("Growing a `virtual_buffer` by 63 MiB beside a kernel of 50 ms", "`device_buffer`", times[0],
                      times[1]);
}
COMPARISON(growth_beside_a_kernel, 7);

}  // namespace
