// Runs the program as a child that gets the signals which are sent to curail-run.
#pragma once

#include <sys/types.h>

#include <csignal>

namespace curail::emulator {

class child_process {
 public:
  /// Returns once the program has started. Throws std::system_error if it cannot.
  explicit child_process(char** words);

  /// Returns its status as waitpid gives it.
  int wait();

  /// Waits for the processes that it left behind, while any holds a lock on the descriptor's folder. Returns false if
  /// a signal ended the run before them.
  bool wait_for_orphans(int folder);

 private:
  sigset_t handled_{};
  pid_t id_ = 0;
  bool is_interrupted_ = false;
};

/// Ends this process by the signal, without a core dump of its own.
[[noreturn]] void die_by(int signal);

}  // namespace curail::emulator
