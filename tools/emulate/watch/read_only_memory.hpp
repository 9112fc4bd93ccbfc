// The global memory that a launch only reads. If nothing runs beside the launch, those reads cannot race.
#pragma once

#include <cstring>

#include "check/shadow.hpp"
#include "emulate/state/warp.hpp"

namespace curail::tools::emulate {

class read_only_memory {
 public:
  /// Holds none.
  read_only_memory() = default;

  explicit read_only_memory(const launch& running) {
    if (!running.code.written) return;
    for (const u32 offset : running.code.written->arguments) {
      u64 value = 0;
      if (offset + sizeof value > running.arguments.size()) return;
      std::memcpy(&value, &running.arguments[offset], sizeof value);
      const check::watched_memory* const memory = running.memory.find(value).where.watched;
      if (memory == nullptr && value >= least_distance) return;  // A biased pointer, or a distance, may lead anywhere.
      written_.push_back(memory);
    }
    holds_variables_ = !running.code.written->has_variables;
    holds_allocations_ = true;
  }

  [[nodiscard]] bool holds(const check::watched_memory& memory) const noexcept {
    return (memory.label.name.empty() ? holds_allocations_ : holds_variables_) && !memory.label.is_shared &&
           std::ranges::find(written_, &memory) == written_.end();
  }

 private:
  static constexpr u64 least_distance = u64{1} << 32;  ///< A smaller argument is a size or an index.

  bool holds_allocations_ = false, holds_variables_ = false;
  std::vector<const check::watched_memory*> written_;
};

}  // namespace curail::tools::emulate
