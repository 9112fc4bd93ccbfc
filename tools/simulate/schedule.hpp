// The order in which blocks and threads start: by index for seed 0, and permuted by any other.
#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

namespace curail::sim::detail {

class schedule {
 public:
  explicit schedule(std::uint64_t seed) noexcept : permutes_(seed != 0), state_(seed) {}

  template <class T>
  void shuffle(std::vector<T>& items) noexcept {
    for (std::size_t left = permutes_ ? items.size() : 0; left > 1; --left) {
      std::swap(items[left - 1], items[next() % left]);
    }
  }

  /// Calls visit(i) for each i below `count` until it returns false. A stride coprime to the count needs no table.
  template <class Visit>
  void for_each(std::uint64_t count, Visit visit) {
    std::uint64_t at = permutes_ ? next() % count : 0;
    std::uint64_t stride = permutes_ ? next() % count : 1;
    while (std::gcd(stride, count) != 1) ++stride;
    for (std::uint64_t done = 0; done < count && visit(at); ++done) at = (at + stride) % count;
  }

 private:
  std::uint64_t next() noexcept {  // Knuth's 64-bit congruential generator, whose high half is the good one.
    state_ = (state_ * 6364136223846793005U) + 1442695040888963407U;
    return state_ >> 32;
  }

  bool permutes_;
  std::uint64_t state_;
};

}  // namespace curail::sim::detail
