// Allocates addresses with red zones, and reuses one only after wrapping round, to catch overruns and stale pointers.
#pragma once

#include <sys/mman.h>

#include "device/memory.hpp"
#include "emulate/state/lanes.hpp"

namespace curail::tools::emulate {

class address_space {
 public:
  /// The least distance between two allocations.
  static constexpr std::size_t gap = 64 << 10;

  constexpr explicit address_space(int rights) noexcept : rights_(rights) {}

  [[nodiscard]] bool holds(u64 address) const noexcept { return address - first_ < bytes_; }

  /// Throws a refusal if there is no room. The machine must be locked.
  char* reserve(std::size_t wanted);

 private:
  void map();

  int rights_;
  u64 first_ = 0, bytes_ = 0, next_ = 0;
};

/// For device memory. Host code that dereferences these addresses crashes, as it would with a GPU.
inline constinit address_space device_addresses(PROT_NONE);

/// For managed and pinned memory.
inline constinit address_space host_addresses(PROT_READ | PROT_WRITE);

void give_address(device::allocation& memory);

}  // namespace curail::tools::emulate
