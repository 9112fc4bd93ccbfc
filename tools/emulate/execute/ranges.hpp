// Finds the range that a box of threads accesses.
#pragma once

#include "emulate/state/block_plan.hpp"
#include "emulate/state/memory.hpp"

namespace curail::tools::emulate {

class range_finder {
 public:
  /// Null unless all of the access is valid; each warp then finds what is wrong with its own part. It lasts until the
  /// next call.
  const range_access* find(const range_site& site, warp& samples, const thread_box& threads) {
    const instruction& step = site.plain;
    if (static_cast<address_form>(step.size) == address_form::generic) {
      affine addresses = affine::of(samples.values<u64>(step.operands[0]));
      addresses.origin += step.immediate;
      if (!locate(site, samples, addresses, threads, last_)) return nullptr;
      last_.prefetch_next(last_.where.storage, site.bytes);
      return &last_;
    }
    // Every block, and most turns of a loop, make the same accesses to shared memory.
    const row<u32>& bases = samples.values<u32>(step.operands[0]);
    known_range& known = known_[site.number % known_.size()];
    if (known.site == &site && std::memcmp(known.bases.data(), bases.data(), sizeof known.bases) == 0 &&
        std::memcmp(&known.made.threads, &threads, sizeof threads) == 0)
      return &known.made;
    affine addresses = affine::of(bases);
    const u64 first = addresses.at(threads.first);
    addresses.origin += window::shared + static_cast<u32>(first + step.immediate) - first;
    std::copy_n(bases.begin(), known.bases.size(), known.bases.begin());
    known.site = locate(site, samples, addresses, threads, known.made) ? &site : nullptr;
    return known.site != nullptr ? &known.made : nullptr;
  }

 private:
  struct known_range {
    const range_site* site = nullptr;
    std::array<u32, 4> bases;
    range_access made;
  };

  static bool locate(const range_site& site, warp& samples, const affine& addresses, const thread_box& threads,
                     range_access& made) {
    const u64 address = addresses.at(threads.first);
    const u64 low_bits = address | static_cast<u64>(addresses.strides[0] | addresses.strides[1] | addresses.strides[2]);
    if (!addresses.is_moderate() || (low_bits & (site.bytes - 1)) != 0) return false;
    const region& found = made.where = region_at(site.plain, samples, address);
    const auto [below, above] = addresses.reach(threads.count);
    const u64 first = address - found.first;
    made.threads = threads;
    made.offsets = {addresses.origin - found.first, addresses.strides};
    made.low = first + static_cast<u64>(below);
    made.high = first + static_cast<u64>(above) + site.bytes;
    return first < found.bytes && made.low <= first && made.high <= found.bytes && found.lane_stride == 0 &&
           (found.is_writable || !site.writes);
  }

  range_access last_;
  std::array<known_range, 64> known_;
};

}  // namespace curail::tools::emulate
