// Values that are a linear function of the thread's index, as most addresses and bounds are.
#pragma once

#include "emulate/state/warp.hpp"

namespace curail::tools::emulate {

/// The threads of a block from `first` on, `count` along each axis.
struct thread_box {
  bool operator==(const thread_box&) const = default;

  sides first, count;
};

/// The threads whose values the lanes of a sample warp hold. Lane 0 is thread (0, 0, 0), lanes 1 to 3 are one step
/// along each axis, and the next eight are the block's corners.
inline std::array<row<u32>, 3> sample_threads(const sides& block) noexcept {
  std::array<row<u32>, 3> indices{};
  for (unsigned axis = 0; axis < 3; ++axis) {
    indices[axis][1 + axis] = block[axis] > 1 ? 1 : 0;
    for (unsigned corner = 0; corner < 8; ++corner)
      indices[axis][4 + corner] = (corner >> axis & 1) * (block[axis] - 1);
  }
  return indices;
}

/// origin + strides . (x, y, z), modulo the register's width.
struct affine {
  bool operator==(const affine&) const = default;

  /// From a row of the sample warp.
  template <class Word>
  static affine of(const row<Word>& samples) noexcept {
    const auto stride = [&](unsigned lane) -> s64 {
      return static_cast<std::make_signed_t<Word>>(samples[lane] - samples[0]);
    };
    return {samples[0], {stride(1), stride(2), stride(3)}};
  }

  [[nodiscard]] u64 at(const sides& thread) const noexcept {
    u64 sum = origin;
    for (unsigned axis = 0; axis < 3; ++axis) sum += static_cast<u64>(strides[axis]) * thread[axis];
    return sum;
  }

  /// Whether no stride exceeds 2^40, so that reach() cannot overflow.
  [[nodiscard]] bool is_moderate() const noexcept {
    u64 biased = 0;
    for (const s64 each : strides) biased |= static_cast<u64>(each) + (u64{1} << 40);
    return biased >> 41 == 0;
  }

  /// How far the lowest and the highest value of a box lie from its first thread's.
  [[nodiscard]] std::pair<s64, s64> reach(const sides& count) const noexcept {
    s64 below = 0, above = 0;
    for (unsigned axis = 0; axis < 3; ++axis) {
      const s64 distance = strides[axis] * (count[axis] - 1);
      below += std::min<s64>(distance, 0);
      above += std::max<s64>(distance, 0);
    }
    return {below, above};
  }

  u64 origin = 0;
  std::array<s64, 3> strides{};
};

/// One load or store by a box of threads, all of it aligned and within one region.
struct range_access {
  /// Calls visit(the first thread's number, its offset) for each of the box's rows along x.
  template <class Visit>
  void for_each_row(const sides& block, Visit visit) const {
    for (u32 z = threads.first[2]; z < threads.first[2] + threads.count[2]; ++z) {
      u32 thread = threads.first[0] + (block[0] * (threads.first[1] + (block[1] * z)));
      u64 offset = offsets.at({{threads.first[0], threads.first[1], z}});
      for (u32 left = threads.count[1]; left != 0;
           --left, thread += block[0], offset += static_cast<u64>(offsets.strides[1]))
        visit(thread, offset);
    }
  }

  /// The next block usually goes on where a dense range ends, so its part of `image`, which has a byte for each of the
  /// region's, can arrive while this one runs. Out of line, g++ drops the call as having no effect.
  [[gnu::always_inline]] void prefetch_next(const void* image, u32 bytes_each) const noexcept {
    const u64 span = high - low;
    if (span != threads.count.volume() * bytes_each || high + span > where.bytes) return;
    for (u64 offset = high; offset < high + span; offset += 64)
      __builtin_prefetch(static_cast<const u8*>(image) + offset, 0, 1);
  }

  thread_box threads;
  affine offsets;  ///< In the region.
  u64 low, high;   ///< The first byte of all, and the end of the last.
  region where;
};

}  // namespace curail::tools::emulate
