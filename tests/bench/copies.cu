// Copies between a std::vector and the device. The sweep also writes bandwidth.csv, for plot.py.
#include <curail/curail.hpp>
#include <fstream>
#include <future>
#include <map>

#include "comparison.hpp"

namespace cr = curail;

namespace {

std::string size_text(std::size_t bytes) {
  const char* unit = " B";
  for (const char* larger : {" KiB", " MiB", " GiB"}) {
    if (bytes >= 1024) bytes /= 1024, unit = larger;
  }
  return std::to_string(bytes) + unit;
}

void plain_copy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  cr::check(cudaMemcpy(to, from, bytes, kind));
  cr::check(cudaStreamSynchronize(cudaStreamLegacy));
}

/// Copies enough for the threads and the ring to be set up, as in a program that copies a lot.
void warm_staging() {
  static const std::vector<char> part(50'000'000);
  for (int round = 0; round < 4; ++round) const cr::device_buffer<char> warm(part);
}

/// Hands out parts of more memory than any cache holds, in turn.
std::span<int> cold_part(std::size_t count) {
  static std::vector<int> all = bench::random_values<int>(std::size_t{1} << 29, 1);
  static std::size_t next = 0;
  if (next + count > all.size()) next = 0;
  return std::span(all).subspan(std::exchange(next, next + count), count);
}

/// Upload by curail, by cudaMemcpy and from pinned memory; then the three downloads.
std::vector<double> time_copies(benchmark::State& state, std::size_t bytes, bool is_cold) {
  const std::vector<int> source = bench::random_values<int>(bytes / sizeof(int), 1);
  std::vector<int> warm = source;
  cr::pinned_buffer<int> pinned(source);
  cr::device_buffer<int> device(source.size());
  const auto with_host = [&](auto copy) -> bench::side {
    return [&, copy] {
      const std::span<int> host = is_cold ? cold_part(source.size()) : warm;
      if (!is_cold) std::copy(source.begin(), source.end(), warm.begin());
      return bench::seconds_of([&] { copy(host); });
    };
  };
  warm_staging();
  const auto times = bench::medians(
      state, {with_host([&](auto host) { cr::memcpy(device, host); }),
              with_host([&](auto host) { plain_copy(device.data(), host.data(), bytes, cudaMemcpyHostToDevice); }),
              bench::timed([&] { plain_copy(device.data(), pinned.data(), bytes, cudaMemcpyHostToDevice); }),
              with_host([&](auto host) { cr::memcpy(host, device); }),
              with_host([&](auto host) { plain_copy(host.data(), device.data(), bytes, cudaMemcpyDeviceToHost); }),
              bench::timed([&] { plain_copy(pinned.data(), device.data(), bytes, cudaMemcpyDeviceToHost); })});
  cr::fill(device, 0);
  cr::memcpy(device, source);
  bench::verify(device.to_vector() == source);
  return times;
}

void report_no_slower(const std::string& what, const std::vector<double>& times) {
  bench::report_time("Upload " + what, "`cudaMemcpy`", times[0], times[1], 1.03);
  bench::report_time("Download " + what, "`cudaMemcpy`", times[3], times[4], 1.03);
}

void sweep(benchmark::State& state) {
  const auto bytes = static_cast<std::size_t>(state.range(0));
  const auto times = time_copies(state, bytes, true);
  static std::ofstream points("bandwidth.csv");
  points << bytes;
  for (const double seconds : times) points << ',' << static_cast<double>(bytes) / seconds / 1e9;
  points << '\n' << std::flush;

  const std::string size = size_text(bytes);
  if (bytes < 4 << 20) {
    report_no_slower(size, times);
    return;
  }
  std::map<std::size_t, std::pair<double, double>> targets{
      {4 << 20, {1.4, 2}}, {8 << 20, {1.6, 2.5}}, {16 << 20, {2, 3}}};
  bench::report_speed("Upload " + size, "`cudaMemcpy`", times[0], times[1], targets[bytes].first);
  bench::report_speed("Download " + size, "`cudaMemcpy`", times[3], times[4], targets[bytes].second);
  if (bytes == 1 << 30) {
    bench::report_speed("Upload " + size, "pinned", times[0], times[2], 0.95);
    bench::report_speed("Download " + size, "pinned", times[3], times[5], 0.95);
  }
}
COMPARISON(sweep, 1201)->Arg(4)->Arg(256)->Arg(4 << 10)->Arg(64 << 10)->Arg(256 << 10);
COMPARISON(sweep, 121)->RangeMultiplier(2)->Range(1 << 20, 32 << 20);
COMPARISON(sweep, 13)->Arg(128 << 20)->Arg(1 << 30);

void warm_data(benchmark::State& state) {
  const auto bytes = static_cast<std::size_t>(state.range(0));
  report_no_slower(size_text(bytes) + ", warm", time_copies(state, bytes, false));
}
COMPARISON(warm_data, 1201)->Arg(4)->Arg(64 << 10);
COMPARISON(warm_data, 121)->Arg(1 << 20)->Arg(3 << 20)->Arg(8 << 20)->Arg(32 << 20);

void two_cores(benchmark::State& state) {
  cpu_set_t all{}, two{};
  sched_getaffinity(0, sizeof all, &all);
  for (std::size_t cpu = 0; cpu < CPU_SETSIZE && CPU_COUNT(&two) < 2; ++cpu) {
    if (CPU_ISSET(cpu, &all)) CPU_SET(cpu, &two);
  }
  sched_setaffinity(0, sizeof two, &two);
  const auto bytes = static_cast<std::size_t>(state.range(0));
  report_no_slower(size_text(bytes) + ", 2 cores", time_copies(state, bytes, true));
  sched_setaffinity(0, sizeof all, &all);
}
COMPARISON(two_cores, 121)->Arg(4 << 20)->Arg(32 << 20);

void padded_rows(benchmark::State& state) {
  constexpr std::size_t width = 1921, height = 4320, row = width * sizeof(int);
  cr::pitched_buffer<int, 2> image({width, height});
  const auto plain = [&](void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch) {
    cr::check(cudaMemcpy2D(to, to_pitch, from, from_pitch, row, height, cudaMemcpyDefault));
    cr::check(cudaStreamSynchronize(cudaStreamLegacy));
  };
  const auto host = [] { return cold_part(width * height); };
  warm_staging();
  const auto times =
      bench::medians(state, {bench::timed([&] { cr::memcpy(image, host()); }),
                             bench::timed([&] { plain(image.data(), image.pitch_bytes(), host().data(), row); }),
                             bench::timed([&] { cr::memcpy(host(), image); }),
                             bench::timed([&] { plain(host().data(), row, image.data(), image.pitch_bytes()); })});
  const auto source = bench::random_values<int>(width * height, 3);
  cr::memcpy(image, source);
  bench::verify(cr::to_vector(image) == source);
  bench::report_speed("Upload 32 MiB in padded rows", "`cudaMemcpy2D`", times[0], times[1]);
  bench::report_speed("Download 32 MiB in padded rows", "`cudaMemcpy2D`", times[2], times[3]);
}
COMPARISON(padded_rows, 31);

/// Eight threads each upload and download a buffer of their own, four times.
void several_threads(benchmark::State& state) {
  const auto bytes = static_cast<std::size_t>(state.range(0));
  const auto source = bench::random_values<int>(bytes / sizeof(int), 4);
  std::vector<std::vector<int>> hosts(8, source);
  std::vector<cr::device_buffer<int>> devices;
  devices.reserve(hosts.size());
  for (const auto& host : hosts) devices.emplace_back(host);
  const auto together = [&](auto round_trip) {
    return bench::timed([&, round_trip] {
      std::vector<std::future<void>> threads(hosts.size());
      for (std::size_t i = 0; i < hosts.size(); ++i) {
        threads[i] = std::async(std::launch::async, [&, i] {
          for (int round = 0; round < 4; ++round) round_trip(devices[i], hosts[i]);
        });
      }
      for (std::future<void>& thread : threads) thread.get();
    });
  };
  const auto times = bench::medians(state, {together([](auto& device, auto& host) {
                                              cr::memcpy(device, host);
                                              cr::memcpy(host, device);
                                            }),
                                            together([&](auto& device, auto& host) {
                                              plain_copy(device.data(), host.data(), bytes, cudaMemcpyHostToDevice);
                                              plain_copy(host.data(), device.data(), bytes, cudaMemcpyDeviceToHost);
                                            })});
  for (const auto& host : hosts) bench::verify(host == source);
  bench::report_speed("8 threads copy " + size_text(bytes) + " each way", "`cudaMemcpy`", times[0], times[1], 1);
}
COMPARISON(several_threads, 11)->Arg(4 << 20)->Arg(32 << 20);

bench::side in_fresh_process(const std::string& arguments) {
  return [arguments] {
    std::FILE* const output = popen(("'" FRESH_COPIES "' " + arguments).c_str(), "r");
    char seconds[32] = "";
    bench::verify(std::fgets(seconds, sizeof seconds, output) != nullptr && pclose(output) == 0);
    return std::stod(seconds);
  };
}

void fresh_process(benchmark::State& state, const char* work, const std::string& copies, double target) {
  const auto times = bench::medians(state, {in_fresh_process("curail " + copies), in_fresh_process("cuda " + copies)});
  bench::report_speed(std::string("A process's ") + work, "`cudaMemcpy`", times[0], times[1], target);
}
#define FRESH(name, ...) BENCHMARK_CAPTURE(fresh_process, name, __VA_ARGS__)->UseManualTime()->Iterations(7)
FRESH(one, "only upload, of 16 MiB", "up 16777216 1", 1);
FRESH(five, "first five uploads of 50 MB", "up 50000000 5", 2.5);
FRESH(up, "first 20 uploads of 6 MB", "up 6000000 20", 2);
FRESH(down, "first 20 downloads of 6 MB", "down 6000000 20", 2);

/// With no staging thread or slot yet, as in a process's first large copy.
void first_copy(benchmark::State& state) {
  const auto bytes = static_cast<std::size_t>(state.range(0));
  const std::vector<int> source = bench::random_values<int>(bytes / sizeof(int), 2);
  cr::device_buffer<int> device(source.size());
  const auto first = [&](auto copy) -> bench::side {
    return [&, copy] {
      cr::release_staging();
      const std::span<int> host = cold_part(source.size());
      return bench::seconds_of([&] { copy(host); });
    };
  };
  const auto times = bench::medians(
      state, {first([&](auto host) { cr::memcpy(device, host); }),
              first([&](auto host) { plain_copy(device.data(), host.data(), bytes, cudaMemcpyHostToDevice); }),
              first([&](auto host) { cr::memcpy(host, device); }),
              first([&](auto host) { plain_copy(host.data(), device.data(), bytes, cudaMemcpyDeviceToHost); })});
  cr::release_staging();
  cr::memcpy(device, source);
  bench::verify(device.to_vector() == source);
  bench::report_speed("First upload, " + size_text(bytes), "`cudaMemcpy`", times[0], times[1], 0.97);
  bench::report_speed("First download, " + size_text(bytes), "`cudaMemcpy`", times[2], times[3], 0.97);
}
COMPARISON(first_copy, 41)->Arg(4 << 20)->Arg(11 << 20)->Arg(12 << 20)->Arg(16 << 20)->Arg(64 << 20)->Arg(69 << 20);
COMPARISON(first_copy, 7)->Arg(256 << 20)->Arg(1 << 30);

}  // namespace
