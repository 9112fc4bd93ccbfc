// Finds uninitialized reads, with a written flag for each byte.
#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "emulate/state/places.hpp"
#include "report/findings.hpp"

namespace curail::tools::emulate {

/// Whether a lane's load at `offset` depends on unwritten bytes. `flags` has one for each byte of the region.
inline bool needs_unwritten(const access_site& site, const u8* flags, u64 offset) noexcept {
  const auto any = [=](u8 flag, u64 first, u64 bytes) { return std::memchr(flags + first, flag, bytes) != nullptr; };
  if (!any(0, offset, site.bytes)) return false;
  const u64 before = std::min<u64>(site.struct_bytes_before, offset);
  for (u64 part = 0; part < site.bytes / site.element_bytes; ++part) {
    const u64 first = offset + (part * site.element_bytes);
    switch (site.needs[part]) {
      case need::all_bits:
        if (any(0, first, site.element_bytes)) return true;
        break;
      case need::some_bits:
        if (!any(1, first, site.element_bytes)) return true;
        break;
      case need::copy:
        if (!any(1, offset - before, before + site.bytes)) return true;
        break;
      case need::perhaps:
      case need::nothing: break;
    }
  }
  return false;
}

/// The written flags of a warp's stacks.
class stack_flags {
 public:
  u8* of(unsigned lane, std::size_t bytes) {
    if (flags_[lane].size() < bytes) flags_[lane].resize(bytes, 1);
    return flags_[lane].data();
  }

  void renew(lane_mask lanes, parameter part, bool is_written) {
    for (const unsigned lane : lanes_in(lanes))
      std::fill_n(of(lane, part.offset + part.bytes) + part.offset, part.bytes, is_written);
  }

 private:
  std::array<std::vector<u8>, warp_lanes> flags_;
};

}  // namespace curail::tools::emulate
