// fresh_copies curail|cuda up|down BYTES COUNT: prints the seconds that this process's first copies take together.
#include <curail/curail.hpp>

#include "comparison.hpp"

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv, argv + argc);
  const bool uses_curail = words.at(1) == "curail", is_upload = words.at(2) == "up";
  const std::size_t bytes = std::stoul(words.at(3)), count = std::stoul(words.at(4));
  std::vector<int> host = bench::random_values<int>(bytes / sizeof(int), 1);
  curail::device_buffer<int> device(host.size());
  void* const raw = uses_curail ? nullptr : device.data();
  const double seconds = bench::seconds_of([&] {
    for (std::size_t round = 0; round < count; ++round) {
      if (uses_curail) {
        is_upload ? curail::memcpy(device, host) : curail::memcpy(host, device);
      } else {
        curail::check(is_upload ? cudaMemcpy(raw, host.data(), bytes, cudaMemcpyHostToDevice)
                                : cudaMemcpy(host.data(), raw, bytes, cudaMemcpyDeviceToHost));
        curail::check(cudaStreamSynchronize(cudaStreamLegacy));
      }
    }
  });
  std::printf("%.9f\n", seconds);
  return device.to_vector() == host ? 0 : 1;
}
