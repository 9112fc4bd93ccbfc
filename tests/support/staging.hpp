#pragma once

#include <algorithm>

#include "support/support.cuh"

namespace support {

/// Stages even small copies, for one scope.
class eager_staging {
 public:
  static constexpr std::size_t slot = 8192;
  static constexpr std::size_t threshold = 10'000;

  explicit eager_staging(unsigned threads) { cr::set_staging({threads, slot, threshold, 0}); }
  ~eager_staging() { cr::set_staging({}); }
  eager_staging(const eager_staging&) = delete;
  eager_staging& operator=(const eager_staging&) = delete;
};

/// Uploads and downloads random bytes between guards, and checks each direction against CUDA's own copy.
inline bool survives_round_trip(std::size_t bytes, std::size_t offset, generator& random) {
  const auto source = random.values<char>(bytes + offset);
  cr::device_buffer<char> device(bytes + 16, 'g');
  cr::memcpy(device.subspan(offset, bytes), std::span(source).subspan(offset));

  std::vector<char> wanted(device.size(), 'g');
  std::copy_n(source.data() + offset, bytes, wanted.data() + offset);
  std::vector<char> plain(device.size());
  cr::check(cudaMemcpy(plain.data(), device.data(), plain.size(), cudaMemcpyDeviceToHost));
  std::vector<char> staged(device.size(), 'g');
  cr::memcpy(std::span(staged).subspan(offset, bytes), device.subspan(offset, bytes));
  return plain == wanted && staged == wanted && device.to_vector() == wanted;
}

}  // namespace support
