// Finds uninitialized reads, with a written flag for each byte.
#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "emulate/state/affine.hpp"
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

/// Calls visit(a word of the access's size with every flag set), or returns false for a size that has none.
template <class Visit>
bool with_set_flags(u32 bytes, Visit visit) {
  constexpr u64 ones = 0x0101'0101'0101'0101;
  switch (bytes) {
    case 1: return visit(static_cast<u8>(ones));
    case 2: return visit(static_cast<u16>(ones));
    case 4: return visit(static_cast<u32>(ones));
    case 8: return visit(ones);
    case 16: return visit(std::array{ones, ones});
    default: return false;
  }
}

/// The usual case of a warp's access, which reads nothing unwritten. Returns whether it applied.
inline bool follow_plainly(const observed_access& made, u8* flags) noexcept {
  const bool reads = made.site.traits.reads;
  const u64* const offsets = made.offsets.data();
  if (const unsigned lane = first_lane(made.lanes); check::first_run(made.lanes, made.consecutive) == made.lanes) {
    const std::size_t bytes = std::size_t{made.site.bytes} * static_cast<unsigned>(std::countr_one(made.lanes >> lane));
    if (!reads) std::memset(flags + offsets[lane], 1, bytes);
    return !reads || std::memchr(flags + offsets[lane], 0, bytes) == nullptr;
  }
  return with_set_flags(made.site.bytes, [=, lanes = made.lanes](const auto set) {
    bool differs = false;
    for (const unsigned lane : lanes_in(reads ? lanes : 0))
      differs |= std::memcmp(flags + offsets[lane], &set, sizeof set) != 0;
    for (const unsigned lane : lanes_in(reads ? 0 : lanes)) std::memcpy(flags + offsets[lane], &set, sizeof set);
    return !differs;
  });
}

/// Likewise for a range.
inline bool follow_plainly(const access_site& site, const range_access& made, const sides& block, u8* flags) noexcept {
  const u64 span = made.high - made.low, count = made.threads.count[0];
  if (site.traits.reads && span <= 4 * made.threads.count.volume() * site.bytes &&
      std::memchr(flags + made.low, 0, span) == nullptr)
    return true;
  const bool is_dense = made.offsets.strides[0] == site.bytes;
  const u64 pieces = is_dense || made.offsets.strides[0] == 0 ? 1 : count,
            bytes = is_dense ? count * site.bytes : site.bytes;
  bool is_written = true;
  made.for_each_row(block, [&](u32 /*thread*/, u64 offset) {
    for (u64 piece = 0; piece < pieces; ++piece, offset += static_cast<u64>(made.offsets.strides[0])) {
      if (site.traits.writes) std::memset(flags + offset, 1, bytes);
      if (site.traits.reads) is_written = is_written && std::memchr(flags + offset, 0, bytes) == nullptr;
    }
  });
  return is_written;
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
