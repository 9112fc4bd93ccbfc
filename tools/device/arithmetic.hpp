// Isolates the floating-point environment (rounding mode, flush-to-zero, traps, flags) of kernels from the host's.
#pragma once

#include <cfenv>

namespace curail::tools::device {

/// Sets the default floating-point environment for a scope. Threads and fibers created in the scope inherit it.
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

}  // namespace curail::tools::device
