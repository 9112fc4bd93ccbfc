// Runs the program as a child process, and forwards curail-run's signals to it.
#pragma once

#include <sys/types.h>

#include <csignal>

namespace curail::tools {

class child_process {
 public:
  /// Returns once the program has started. Throws std::system_error if it cannot.
  explicit child_process(char** words);

  /// Returns the child's status as waitpid gives it.
  int wait();

  /// Waits for orphaned descendants while any holds a lock on `folder`. Returns false if a signal cut the wait short.
  bool wait_for_orphans(int folder);

 private:
  sigset_t handled_{};
  pid_t id_ = 0;
  bool is_interrupted_ = false;
};

/// Ends this process by the signal, without a core dump of its own.
[[noreturn]] void die_by(int signal);

}  // namespace curail::tools
