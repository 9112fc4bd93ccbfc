// The order in which a kernel visits the elements of a strided copy: that of the destination's memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <curail/copy/strided_region.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// Divides numbers below 2^31 by a multiplication, since a GPU has no instruction for it.
class divisor {
 public:
  constexpr divisor() noexcept = default;
  constexpr explicit divisor(std::size_t value) noexcept : value_(static_cast<unsigned>(value)) {
    while (std::size_t{1} << (shift_ - 31) < value) ++shift_;
    multiplier_ = static_cast<unsigned>(divide_rounding_up(std::size_t{1} << shift_, value));
  }

  [[nodiscard]] __host__ __device__ constexpr unsigned value() const noexcept { return value_; }

  /// Divides `number`, and returns the remainder.
  __host__ __device__ constexpr unsigned divmod(unsigned& number) const noexcept {
    const unsigned whole = number;
    number = static_cast<unsigned>(std::uint64_t{whole} * multiplier_ >> shift_);
    return whole - (number * value_);
  }

 private:
  unsigned value_ = 1;
  unsigned multiplier_ = 1U << 31;
  unsigned shift_ = 31;
};

/// The sorted and merged axes of a copy between two regions, of fewer than 2^31 elements.
struct strided_walk {
  static constexpr std::size_t most_bytes = INT32_MAX;

  struct axis {
    divisor extent;
    std::ptrdiff_t to_step = 0;
    std::ptrdiff_t from_step = 0;
  };

  /// Visits the destination upwards, in runs of `run_bytes` that are contiguous on both sides and as long as can be.
  strided_walk(const strided_region& to_region, const strided_region& from_region) noexcept
      : to(to_region.data), from(from_region.data), run_bytes(to_region.element_bytes) {
    for (int at = 0; at < to_region.rank; ++at) {
      if (to_region.sides[at] == 1) continue;
      axis next{divisor(to_region.sides[at]), to_region.steps[at], from_region.steps[at]};
      if (next.to_step < 0) {
        to += (next.extent.value() - 1) * next.to_step;
        from += (next.extent.value() - 1) * next.from_step;
        next = {next.extent, -next.to_step, -next.from_step};
      }
      int place = 0;
      while (place < rank && axes[place].to_step < next.to_step) ++place;
      insert(place, next);
    }
    for (int at = rank - 1; at > 0; --at) {
      axis& inner = axes[at - 1];
      const std::ptrdiff_t extent = inner.extent.value();
      if (axes[at].to_step != extent * inner.to_step || axes[at].from_step != extent * inner.from_step) continue;
      inner.extent = divisor(std::size_t{inner.extent.value()} * remove(at).extent.value());
    }
    if (rank > 0 && axes[0].to_step == to_signed(run_bytes) && axes[0].from_step == to_signed(run_bytes)) {
      run_bytes *= remove(0).extent.value();
    }
  }

  void insert(int place, const axis& added) noexcept {
    for (int at = rank++; at > place; --at) axes[at] = axes[at - 1];
    axes[place] = added;
  }

  axis remove(int place) noexcept {
    const axis removed = axes[place];
    for (--rank; place < rank; ++place) axes[place] = axes[place + 1];
    return removed;
  }

  [[nodiscard]] unsigned count() const noexcept {
    unsigned product = 1;
    for (int at = 0; at < rank; ++at) product *= axes[at].extent.value();
    return product;
  }

  /// The largest power of two up to 16 that divides `bytes`, both addresses and every step.
  [[nodiscard]] std::size_t alignment(std::size_t bytes) const noexcept {
    std::size_t bits = 16 | bytes | reinterpret_cast<std::uintptr_t>(to) | reinterpret_cast<std::uintptr_t>(from);
    for (int at = 0; at < rank; ++at) bits |= static_cast<std::size_t>(axes[at].to_step | axes[at].from_step);
    return bits & -bits;
  }

  char* to;
  const char* from;
  std::size_t run_bytes;
  int rank = 0;
  axis axes[most_axes + 1];  ///< Fastest first.
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
