// fresh_uploads curail|cuda: prints the seconds that this process's first five uploads take.
#include <curail/curail.hpp>

#include "comparison.hpp"

int main(int argc, char** argv) {
  const bool uses_curail = argc == 2 && std::string(argv[1]) == "curail";
  const std::vector<int> source = bench::random_values<int>(50'000'000 / sizeof(int), 1);
  curail::device_buffer<int> device(source.size());
  const double seconds = bench::seconds_of([&] {
    for (int round = 0; round < 5; ++round) {
      if (uses_curail) {
        curail::memcpy(device, source);
      } else {
        curail::check(cudaMemcpy(device.data(), source.data(), source.size() * sizeof(int), cudaMemcpyHostToDevice));
        curail::check(cudaStreamSynchronize(cudaStreamLegacy));
      }
    }
  });
  std::printf("%f\n", seconds);
  return device.to_vector() == source ? 0 : 1;
}
