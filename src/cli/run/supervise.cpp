// The command starts in this process's group, where the terminal and `kill -- -GROUP` reach it with
// no help. This process passes on the signals that were sent to it alone.
//
// Some commands, such as `timeout`, then make a process group of their own. Without `run`, that
// group would have the id by which the caller knows the command, and in an interactive shell it
// would be the job's own group. So from then on, the two groups are made to act as one.

#include "cli/run/supervise.hpp"

#ifdef __linux__

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <optional>
#include <vector>

#include "cli/run/group_watchers.hpp"

namespace torch_arch_guard::run {
namespace {

sigset_t all_signals() {
  sigset_t set;
  sigfillset(&set);
  return set;
}

// Lets a signal have its default effect on this process, which stops or kills it.
void suffer(int number) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, number);
  std::signal(number, SIG_DFL);
  std::raise(number);
  sigprocmask(SIG_UNBLOCK, &set, nullptr);
  sigprocmask(SIG_BLOCK, &set, nullptr);
}

// What the caller left blocked or ignored, which the command must inherit.
struct InheritedSignals {
  InheritedSignals() {
    const sigset_t all = all_signals();
    sigprocmask(SIG_BLOCK, &all, &mask);
    on_child = std::signal(SIGCHLD, SIG_DFL);  // if it were ignored, no exit code would be kept
  }

  sigset_t mask = {};
  void (*on_child)(int) = nullptr;
};

[[noreturn]] void become(const Strings& command, const Variables& variables,
                         const InheritedSignals& inherited) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // this signal cannot be caught and passed on
  std::signal(SIGCHLD, inherited.on_child);
  sigprocmask(SIG_SETMASK, &inherited.mask, nullptr);
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  std::vector<char*> words(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) words[i] = const_cast<char*>(command[i].c_str());
  execvp(words[0], words.data());
  const int error = errno;
  std::fprintf(stderr, "torch-arch-guard: cannot run %s: %s.\nFix: %s.\n",
               quote(command[0]).c_str(), std::strerror(error),
               contains(command[0], "=") ? "set variables before torch-arch-guard"
                                         : "give a program after --, and each argument apart");
  _exit(error == ENOENT ? 127 : 126);  // as a shell would
}

bool is_resumed() {
  sigset_t pending;
  sigpending(&pending);
  return sigismember(&pending, SIGCONT) == 1;
}

bool is_for_using_terminal(int number) { return number == SIGTTIN || number == SIGTTOU; }

class Supervisor {
 public:
  explicit Supervisor(pid_t command) : command_(command), watchers_(command) {}
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  ~Supervisor() {
    pass_terminal(terminal_, command_, self_);
    close(terminal_);
  }

  Ending wait() {
    const sigset_t all = all_signals();
    // Nothing announces a new process group. Most commands make theirs at once.
    constexpr long kLongestPause = 50'000'000;
    for (timespec pause = {0, 500'000};;
         pause.tv_nsec = std::min(pause.tv_nsec * 3 / 2, kLongestPause)) {
      siginfo_t signal = {};
      const bool came = sigtimedwait(&all, &signal, is_apart_ ? nullptr : &pause) > 0;
      if (getpgrp() == self_) notice_new_group();
      if (came) pass_on(signal);
      notice_new_group();
      if (const std::optional<Ending> ending = collect_children()) return *ending;
    }
  }

 private:
  void notice_new_group() {
    if (is_apart_ || getpgid(command_) != command_) return;
    is_apart_ = true;
    // A command that was not its group's leader loses the terminal without `run` too.
    if (getpgrp() == self_) terminal_ = open("/dev/tty", O_RDWR | O_CLOEXEC);
    watchers_.join_groups(terminal_);
    pass_terminal(terminal_, self_, command_);
  }

  void pass_on(const siginfo_t& signal) {
    const int number = signal.si_signo;
    const bool is_from_process = signal.si_code <= 0;
    if (number == SIGCHLD && !is_from_process) return;
    const bool is_for_group = watchers_.group_received(number);
    const pid_t sender = is_from_process ? signal.si_pid : 0;
    if (sender == self_ || watchers_.is_copy_from(sender)) return;
    if (is_for_group) {
      if (is_apart_) pass_to_group(number);
    } else if (sender == command_) {
      if (getppid() > 0) kill(getppid(), number);  // the command meant it for its caller
    } else if (signal.si_code == SI_QUEUE) {
      sigqueue(command_, number, signal.si_value);
    } else {
      kill(command_, number);
    }
  }

  void pass_to_group(int number) const {
    // A pager later in the pipeline wants the terminal back.
    if (is_for_using_terminal(number) && pass_terminal(terminal_, command_, self_)) return;
    // The shell has brought the job to the foreground.
    if (number == SIGCONT && pass_terminal(terminal_, self_, command_)) return;
    killpg(command_, number);
  }

  std::optional<Ending> collect_children() const {
    // A container's first process also inherits the orphans.
    const pid_t wanted = self_ == 1 ? -1 : command_;
    int status = 0;
    for (pid_t child = 0; (child = waitpid(wanted, &status, WNOHANG | WUNTRACED)) > 0;) {
      if (child != command_) continue;
      if (WIFEXITED(status)) return Ending{WEXITSTATUS(status), 0};
      if (WIFSIGNALED(status)) return Ending{128 + WTERMSIG(status), WTERMSIG(status)};
      follow_stop(WSTOPSIG(status));
    }
    return std::nullopt;
  }

  // The shell learns that a job has stopped only from its own child.
  void follow_stop(int number) const {
    if (is_for_using_terminal(number) && terminal_ >= 0) {
      pass_terminal(terminal_, self_, command_);
      if (tcgetpgrp(terminal_) == command_ && killpg(command_, SIGCONT) == 0) return;
    }
    if (is_resumed()) return;  // stopping now would discard that signal
    watchers_.set_following_stop(true);
    suffer(number);
    watchers_.set_following_stop(false);
    // The kernel ignores Ctrl-Z for a group that no shell controls, and that is where the command
    // would have been.
    if (terminal_ >= 0 && !is_resumed()) killpg(command_, SIGCONT);
  }

  const pid_t self_ = getpid();
  const pid_t command_;
  GroupWatchers watchers_;
  bool is_apart_ = false;  // the command leads a process group of its own
  int terminal_ = -1;      // open while the two groups share it
};

}  // namespace

Ending supervise(const Strings& command, const Variables& variables) {
  static const InheritedSignals inherited;
  const pid_t child = fork();
  if (child < 0) fail({"cannot start a process: ", std::strerror(errno)});
  if (child == 0) become(command, variables, inherited);
  // The other end of a pipe must notice when the command closes it. But in a shell's job, the next
  // program must not see the end of its input before a Ctrl-C has been copied to it.
  const bool is_job = getpgrp() == getpid() && (isatty(STDIN_FILENO) + isatty(STDERR_FILENO) > 0);
  close_files_except(STDERR_FILENO, is_job ? STDOUT_FILENO : -1);
  return Supervisor(child).wait();
}

void end_as(Ending ending) {
  if (ending.signal != 0) {
    const rlimit no_core = {0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    suffer(ending.signal);
  }
  std::exit(ending.exit_code);
}

}  // namespace torch_arch_guard::run

#endif
