// Copies between a std::vector and the device. The sweep also writes bandwidth.csv, for plot.py.
#include <curail/curail.hpp>
#include <fstream>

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

/// Copies enough for every staging thread to have joined, as in a program that copies a lot.
void warm_staging() {
  const cr::staging_options options = cr::get_staging();
  const cr::device_buffer<char> warm(std::vector<char>(options.threads * options.bytes_per_new_thread));
}

void sweep(benchmark::State& state) {
  const auto bytes = static_cast<std::size_t>(state.range(0));
  const std::vector<int> source = bench::random_values<int>(bytes / sizeof(int), 1);
  std::vector<int> result(source.size());
  cr::pinned_buffer<int> pinned(source);
  cr::device_buffer<int> device(source.size());
  warm_staging();
  const auto times = bench::medians(
      state, {bench::timed([&] { cr::memcpy(device, source); }),
              bench::timed([&] { plain_copy(device.data(), source.data(), bytes, cudaMemcpyHostToDevice); }),
              bench::timed([&] { plain_copy(device.data(), pinned.data(), bytes, cudaMemcpyHostToDevice); }),
              bench::timed([&] { cr::memcpy(result, device); }),
              bench::timed([&] { plain_copy(result.data(), device.data(), bytes, cudaMemcpyDeviceToHost); }),
              bench::timed([&] { plain_copy(pinned.data(), device.data(), bytes, cudaMemcpyDeviceToHost); })});
  cr::fill(device, 0);
  std::fill(result.begin(), result.end(), 0);
  cr::memcpy(device, source);
  cr::memcpy(result, device);
  bench::verify(result == source);

  static std::ofstream points("bandwidth.csv");
  points << bytes;
  for (const double seconds : times) points << ',' << static_cast<double>(bytes) / seconds / 1e9;
  points << '\n' << std::flush;

  const std::string size = size_text(bytes);
  if (bytes == 1 << 30 || bytes == 32 << 20) {
    bench::report_speed("Upload " + size, "`cudaMemcpy`", times[0], times[1], bytes == 1 << 30 ? 5.5 : 3);
    bench::report_speed("Download " + size, "`cudaMemcpy`", times[3], times[4], bytes == 1 << 30 ? 2.8 : 1.8);
  } else {
    bench::report_time("Upload " + size, "`cudaMemcpy`", times[0], times[1], 1.05);
    bench::report_time("Download " + size, "`cudaMemcpy`", times[3], times[4], 1.05);
  }
  if (bytes == 1 << 30) {
    bench::report_speed("Upload " + size, "pinned", times[0], times[2], 0.85);
    bench::report_speed("Download " + size, "pinned", times[3], times[5], 0.8);
  }
}
COMPARISON(sweep, 1201)->Arg(4)->Arg(256)->Arg(4 << 10)->Arg(64 << 10)->Arg(256 << 10);
COMPARISON(sweep, 121)->RangeMultiplier(2)->Range(1 << 20, 32 << 20);
COMPARISON(sweep, 13)->Arg(128 << 20)->Arg(1 << 30);

/// With no staging thread or slot yet, as in a process's first large copy.
void first_copy(benchmark::State& state) {
  const auto bytes = static_cast<std::size_t>(state.range(0));
  const std::vector<int> source = bench::random_values<int>(bytes / sizeof(int), 2);
  cr::device_buffer<int> device(source.size());
  const auto cold = [&] {
    cr::release_staging();
    return bench::seconds_of([&] { cr::memcpy(device, source); });
  };
  const auto times = bench::medians(
      state, {cold, bench::timed([&] { plain_copy(device.data(), source.data(), bytes, cudaMemcpyHostToDevice); })});
  cr::fill(device, 0);
  cold();
  bench::verify(device.to_vector() == source);
  bench::report_time("First upload, " + size_text(bytes), "`cudaMemcpy`", times[0], times[1]);
}
COMPARISON(first_copy, 7)->Arg(16 << 20)->Arg(64 << 20)->Arg(256 << 20)->Arg(1 << 30);

}  // namespace
