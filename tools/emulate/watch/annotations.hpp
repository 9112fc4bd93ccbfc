// NVTX memory annotations: a program's own pools, their live regions, and access permissions.
#pragma once

#include <map>
#include <shared_mutex>

#include "emulate/state/observer.hpp"

namespace curail::tools::emulate {

struct annotations {
  /// NVTX's flag values.
  enum permission : u32 { may_read = 1, may_write = 2, may_update = 4 };

  struct range {
    u64 bytes = 0;
    u32 permissions = 0;
  };

  /// By their first addresses.
  using ranges = std::map<u64, range>;

  /// The range that holds all these bytes, or null.
  static const range* holding(const ranges& among, u64 address, u64 bytes = 1) noexcept {
    auto found = among.upper_bound(address);
    if (found == among.begin()) return nullptr;
    --found;
    return address + bytes <= found->first + found->second.bytes ? &found->second : nullptr;
  }

  /// Completes "the address is ...". Null if the access is allowed.
  [[nodiscard]] const char* objection_to(u64 address, const access_site& site) const noexcept {
    if (holding(pools, address) != nullptr && holding(regions, address, site.bytes) == nullptr) {
      return "in a pool, but outside the regions that NVTX was told of";
    }
    const range* const limited = holding(limits, address);
    if (limited == nullptr) return nullptr;
    if (site.traits.reads && site.traits.writes)
      return (limited->permissions & may_update) != 0 ? nullptr : "closed to atomics by NVTX";
    if (site.traits.writes) return (limited->permissions & may_write) != 0 ? nullptr : "closed to writes by NVTX";
    return (limited->permissions & may_read) != 0 ? nullptr : "closed to reads by NVTX";
  }

  mutable std::shared_mutex mutex;
  ranges pools, regions, limits;
};

/// Never destroyed, like the machine.
inline annotations& annotated_memory() {
  static auto& all = *new annotations;
  return all;
}

}  // namespace curail::tools::emulate
