// Two accesses that race, and why.
#pragma once

#include <cstddef>
#include <cstdint>
#include <curail/sim/detect/shadow.hpp>
#include <curail/sim/detect/timeline.hpp>

namespace curail::sim::detail::detect {

enum class race_cause : std::uint8_t {
  unordered,
  not_acquired,  ///< The later thread saw the release, but made no fence.
  unfenced_lock,
  narrow_scope,
  only_volatile,  ///< No race in PTX's terms, but nothing orders the two.
  streams,
  read_only,         ///< One of the two is a read-only load.
  no_proxy_fence,    ///< The later one is a bulk copy.
  dependent_launch,  ///< The later thread has not waited for the kernel before its own.
  exited_block,      ///< One of the two is the end of the block that owns the memory.
};

struct race {
  struct side {
    entry access;
    agent by;
    bool writes;
  };

  race_cause cause;
  side earlier, later;
  memory_label memory;
  std::size_t offset;
  std::uint64_t count = 0;
};

}  // namespace curail::sim::detail::detect
