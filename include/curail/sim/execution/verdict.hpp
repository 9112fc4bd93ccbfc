// Fails a program that ends with a finding which it has not collected.
#pragma once

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <curail/sim/model/exit.hpp>

namespace curail::sim::detail {

inline void fail_if_uncollected() {
  finish_at_exit([] {
    const machine_state& state = machine();
    if (state.finding.empty() && state.unread_finding.empty()) return;
    const bool has_waited = !state.unread_finding.empty();
    static_cast<void>(std::fprintf(stderr, "curail: the program %s, and %s\n",
                                   has_waited ? "ignored the result of a wait" : "ended without waiting",
                                   (has_waited ? state.unread_finding : state.finding).c_str()));
    static_cast<void>(std::fflush(nullptr));
    _exit(EXIT_FAILURE);
  });
}

}  // namespace curail::sim::detail
