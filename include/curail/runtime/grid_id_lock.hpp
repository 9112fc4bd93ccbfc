// Keeps calls that take grid IDs from coming between a checked launch and its announcement kernels.
#pragma once

#include <curail/core/threading.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// A process-wide ticket lock. A launch can block until another thread launches, so a holder that stalls loses the lock
/// to the next in line, and the others still exclude each other. Time spent in line does not count as a stall.
class CURAIL_DETAIL_PROCESS_WIDE grid_id_lock {
 public:
  grid_id_lock() noexcept : ticket_(wait_in_line(lock(guard))) {}
  ~grid_id_lock() { pass_on(ticket_, lock(guard)); }

  grid_id_lock(const grid_id_lock&) = delete;
  grid_id_lock& operator=(const grid_id_lock&) = delete;

  /// Takes the lock again if it has been lost, and returns whether it had.
  [[nodiscard]] bool regain() noexcept {
    const lock held(guard);
    if (served == ticket_) return false;
    ticket_ = wait_in_line(held);
    return true;
  }

 private:
  static unsigned long long wait_in_line(const lock& held) noexcept {
    const unsigned long long ticket = issued++;
    while (served < ticket) {
      const unsigned long long holder = served;
      if (!held.wait_until(deadline(patience_ms))) pass_on(holder, held);
    }
    return ticket;
  }

  static void pass_on(unsigned long long holder, const lock& held) noexcept {
    if (served != holder) return;
    ++served;
    held.notify();
  }

  static constexpr long patience_ms = 1000;
  static inline mutex guard;
  static inline unsigned long long issued = 0;
  static inline unsigned long long served = 0;

  unsigned long long ticket_;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
