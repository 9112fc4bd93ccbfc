// Keeps the simulator's findings, prints its warnings, and fails a program that ends with a finding that no wait
// collected.
#pragma once

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <curail/sim/detect/log.hpp>
#include <curail/sim/inspect/exit.hpp>
#include <curail/sim/inspect/inspector.hpp>
#include <utility>

namespace curail::sim::detail {

class CURAIL_DETAIL_PROCESS_WIDE reporter final : public inspector {
 public:
  /// Never destroyed, like the machine.
  static reporter& instance() {
    static auto* const made = new reporter;
    return *made;
  }

  /// The model must be locked for this, and for `log`.
  void keep(finding found) {
    if (!log.add(std::move(found)) || !log.all.back().is_warning) return;
    static_cast<void>(std::fputs(detect::report_of(log.all.back(), "curail", log.all.size()).c_str(), stderr));
  }

  detect::finding_log log;

 private:
  reporter() {
    const machine_lock lock;
    machine().inspector = this;
    machine().tracks_writes = machine().follows_hazards = true;
    static_cast<void>(std::atexit(finish));
  }

  /// A program may have been right for all that, if its streams happened to run in turn.
  void report(finding found) override {
    found.is_warning = true;
    keep(std::move(found));
  }

  static void finish() {
    if (getpid() != instance().process_) return;
    finish_at_exit(true, [] {
      if (machine().finding.empty()) return;
      static_cast<void>(
          std::fprintf(stderr, "curail: the program ended without waiting, and %s\n", machine().finding.c_str()));
      static_cast<void>(std::fflush(nullptr));
      _exit(EXIT_FAILURE);
    });
  }

  pid_t process_ = getpid();
};

}  // namespace curail::sim::detail
