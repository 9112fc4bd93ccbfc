// Growing buffers beside thrust::device_vector.
#include <thrust/device_vector.h>

#include <cstddef>
#include <curail/curail.hpp>
#include <vector>

#include "comparison.hpp"

namespace cr = curail;

namespace {

constexpr std::size_t appends = 10'000;
constexpr std::size_t batch = 1024;

template <class Buffer, class From>
bench::side appending(const From& from, auto... arguments) {
  return bench::timed([=, &from] {
    Buffer all(arguments...);
    for (std::size_t i = 0; i < appends; ++i) {
      if constexpr (requires { all.append(from); }) {
        all.append(from);
      } else {
        all.insert(all.end(), from.begin(), from.end());
      }
    }
    cr::synchronize();
    bench::verify(all.size() == appends * batch);
  });
}

void appends_of_4_kib(benchmark::State& state) {
  const std::vector<int> host = bench::random_values<int>(batch, 1);
  const cr::device_buffer<int> ours(host);
  const thrust::device_vector<int> theirs(host);
  const cr::stream stream(cr::non_blocking);
  const auto times =
      bench::medians(state, {appending<cr::device_buffer<int>>(ours),
                             appending<cr::stream_buffer<int>>(ours, cr::stream_ref(stream), 0),
                             appending<thrust::device_vector<int>>(theirs), appending<cr::device_buffer<int>>(host),
                             appending<cr::stream_buffer<int>>(host, cr::stream_ref(stream), 0),
                             appending<thrust::device_vector<int>>(host)});
  const char* const against = "`thrust::device_vector`";
  bench::report_speed("10,000 appends of 4 KiB from the device to a `device_buffer`", against, times[0], times[2], 1);
  bench::report_speed("The same to a `stream_buffer`", against, times[1], times[2], 1);
  bench::report_speed("10,000 appends of 4 KiB from the host to a `device_buffer`", against, times[3], times[5], 1);
  bench::report_speed("The same to a `stream_buffer`", against, times[4], times[5], 1);
}
COMPARISON(appends_of_4_kib, 5);

/// Seconds for one shrinking and one growing.
template <class Buffer>
bench::side resizing(Buffer& cells, auto... value) {
  constexpr int rounds = 200;
  return [=, &cells] {
    return bench::seconds_of([&] {
             const std::size_t full = cells.size();
             for (int i = 0; i < rounds; ++i) {
               cells.resize(full / 2);
               cells.resize(full, value...);
             }
           }) /
           rounds;
  };
}

void resize_within_capacity(benchmark::State& state) {
  const auto count = static_cast<std::size_t>(state.range(0));
  cr::device_buffer<int> ours(2 * count);
  thrust::device_vector<int> theirs(2 * count);
  const auto times = bench::medians(state, {resizing(ours), resizing(theirs), resizing(ours, 7), resizing(theirs, 7)});
  const std::string work = "A resize within capacity, by " + std::to_string(count * sizeof(int) / 1024) + " KiB";
  bench::report_speed(work + " of zeros", "`thrust::device_vector`", times[0], times[1], 1);
  bench::report_speed(work + " of a value", "`thrust::device_vector`", times[2], times[3], 1);
}
COMPARISON(resize_within_capacity, 7)->Arg(1024)->Arg(1 << 20)->Arg(1 << 24);

}  // namespace
