#include "run/process.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "report/settings.hpp"

namespace curail::tools {
namespace {

void require(bool has_worked) {
  if (!has_worked) throw std::system_error(errno, std::generic_category());
}

bool asks_to_end(int signal) noexcept {
  return signal == SIGTERM || signal == SIGINT || signal == SIGHUP || signal == SIGQUIT;
}

/// Reaps the children that have ended.
bool has_children() noexcept {
  pid_t ended = 0;
  while ((ended = waitpid(-1, nullptr, WNOHANG)) > 0) {
  }
  return ended == 0;
}

bool is_locked(int folder) noexcept { return flock(folder, LOCK_EX | LOCK_NB) != 0 || flock(folder, LOCK_UN) != 0; }

}  // namespace

child_process::child_process(char** words) {
  sigemptyset(&handled_);
  for (const int each : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGABRT, SIGWINCH})
    sigaddset(&handled_, each);
  sigset_t inherited;
  sigprocmask(SIG_BLOCK, &handled_, &inherited);
  const auto on_child = std::signal(SIGCHLD, SIG_DFL);  // With SIGCHLD ignored, waitpid gives no status.
  prctl(PR_SET_CHILD_SUBREAPER, 1);

  int failure[2];  // A successful exec closes it.
  require(pipe2(failure, O_CLOEXEC) == 0);
  const pid_t parent = getpid();
  require((id_ = fork()) >= 0);
  if (id_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    static_cast<void>(std::signal(SIGCHLD, on_child));
    sigprocmask(SIG_SETMASK, &inherited, nullptr);
    if (getppid() == parent) execvp(words[0], words);
    _exit(write(failure[1], &errno, sizeof errno) < 0 ? 1 : 0);
  }
  close(failure[1]);
  int error = 0;
  const bool has_failed = read(failure[0], &error, sizeof error) > 0;
  close(failure[0]);
  if (has_failed) throw std::system_error(error, std::generic_category());

  // A pipe's other end must see it close when the program closes it, and a failed write must not end the run.
  const int nothing = open("/dev/null", O_RDWR);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) dup2(nothing, stream);
  for (const int each : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(each, SIG_IGN));
}

int child_process::wait() {
  for (;;) {
    int status = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended == id_) return status;
    }
    siginfo_t sent{};
    const int signal = sigwaitinfo(&handled_, &sent);
    is_interrupted_ = is_interrupted_ || asks_to_end(signal);
    // A terminal signals the whole group, except that a hangup goes to the session's leader alone.
    if (signal > 0 && signal != SIGCHLD && (sent.si_code != SI_KERNEL || signal == SIGHUP)) kill(id_, signal);
  }
}

bool child_process::wait_for_orphans(int folder) {
  constexpr timespec step{.tv_sec = 0, .tv_nsec = 10'000'000};
  constexpr int steps_to_start = 100;  // An orphan takes its lock at its first CUDA call, and a daemon never does.
  for (int idle = 0, steps = 0; !is_interrupted_ && has_children(); ++steps) {
    idle = is_locked(folder) ? 0 : idle + 1;
    if (idle == steps_to_start) break;
    if (steps == 2 * steps_to_start) say("waiting for the CUDA processes that the program left running");
    is_interrupted_ = asks_to_end(sigtimedwait(&handled_, nullptr, &step));
  }
  return !is_locked(folder);
}

void die_by(int signal) {
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  static_cast<void>(std::signal(signal, SIG_DFL));
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  static_cast<void>(std::raise(signal));
  _exit(128 + signal);  // Reached as a container's PID 1, which the signal cannot kill.
}

}  // namespace curail::tools
