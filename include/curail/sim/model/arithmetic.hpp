// Keeps the host's rounding mode, flushing and traps from kernels, and their exception flags from the host.
#pragma once

#include <cfenv>

namespace curail::sim::detail {

/// Threads and fibers that are made meanwhile inherit it.
class [[nodiscard]] default_arithmetic {
 public:
  default_arithmetic() noexcept {
    std::fegetenv(&before_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~default_arithmetic() { std::fesetenv(&before_); }
  default_arithmetic(const default_arithmetic&) = delete;
  default_arithmetic& operator=(const default_arithmetic&) = delete;

 private:
  std::fenv_t before_{};
};

}  // namespace curail::sim::detail
