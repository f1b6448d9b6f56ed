#include "cli/run/group_watchers.hpp"

#ifdef __linux__

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <ctime>
#include <initializer_list>
#include <string>
#include <string_view>

#include "common/util/directories.hpp"
#include "runtime/support/os.hpp"
#include "runtime/support/text.hpp"

namespace torch_arch_guard::run {
namespace {

// Linux does not notify a process when an unrelated one stops, so the watchers poll this often.
constexpr int kPollMilliseconds = 100;

// The supervisor sends the first watcher an int. kFollowingStop and kRunningAgain say that the
// supervisor is stopping because the command has stopped, or has been resumed. Any other value is
// the number of a signal, and asks whether the watcher has received that signal too.
constexpr int kFollowingStop = -1;
constexpr int kRunningAgain = -2;

sigset_t set_of(std::initializer_list<int> numbers) {
  sigset_t set;
  sigemptyset(&set);
  for (const int number : numbers) sigaddset(&set, number);
  return set;
}

bool is_stopped(pid_t process) {
  const std::string status = first_line(concat({"/proc/", decimal(process), "/stat"}));
  return starts_with(status.substr(status.rfind(')') + 1), " T");
}

// Forks a watcher that keeps only the two given files open. The watcher takes another process name,
// because `pkill torch-arch-guard` would otherwise signal it too, and look like a signal to the
// group.
pid_t fork_watcher(int first_file, int second_file) {
  const pid_t process = fork();
  if (process == 0) {
    prctl(PR_SET_NAME, "signal-watcher");
    close_files_except(first_file, second_file);
  }
  return process;
}

// If the supervisor is stopped while the command is running, stops the command too. If
// `is_following` is set, the supervisor stopped only because the command had, so the supervisor is
// resumed instead.
void match_stops(pid_t supervisor, pid_t command, bool is_following) {
  if (!is_stopped(supervisor) || is_stopped(command)) return;
  if (is_following) {
    kill(supervisor, SIGCONT);  // The command was resumed by a signal sent to it alone.
    return;
  }
  kill(command, SIGSTOP);
  if (!is_stopped(supervisor)) kill(command, SIGCONT);
}

// Runs the first watcher, which answers the supervisor's requests until `socket` is closed.
[[noreturn]] void watch_supervisor_group(int socket, int exit_pipe, pid_t command) {
  const pid_t supervisor = getppid();
  bool is_following = false;
  for (int request = 0;;) {
    pollfd input = {socket, POLLIN, 0};
    if (poll(&input, 1, kPollMilliseconds) <= 0) {
      match_stops(supervisor, command, is_following);
    } else if (read(socket, &request, sizeof request) <= 0) {
      _exit(write(exit_pipe, "", 1) == 1 ? 0 : 1);
    } else if (request < 0) {
      is_following = request == kFollowingStop;
    } else {
      // A job scheduler signals a job's processes one after another, so the watcher waits briefly
      // in case its own copy of the signal is still to come.
      const timespec timeout = {0, 50'000'000};
      const sigset_t wanted = set_of({request});
      const int received = sigtimedwait(&wanted, nullptr, &timeout) == request ? request : 0;
      send(socket, &received, sizeof received, MSG_NOSIGNAL);
    }
  }
}

// Runs the second watcher, which joins the command's group and copies signals between the groups.
[[noreturn]] void watch_command_group(int exit_pipe, int terminal, pid_t first_watcher,
                                      pid_t supervisor_group, pid_t command_group) {
  if (setpgid(0, command_group) != 0) _exit(0);  // The command is in another session.
  const sigset_t of_terminal = set_of({SIGINT, SIGQUIT, SIGTSTP, SIGWINCH, SIGTTIN, SIGTTOU});
  pollfd inputs[] = {{exit_pipe, POLLIN, 0}, {signalfd(-1, &of_terminal, 0), POLLIN, 0}};
  for (signalfd_siginfo signal = {};;) {
    if (poll(inputs, 2, kPollMilliseconds) <= 0) {
      if (is_stopped(first_watcher)) kill(0, SIGSTOP);
    } else if (inputs[1].revents == 0) {
      // The first watcher has ended. Pending signals are handled before this branch is taken, so
      // that a last Ctrl-C is still copied.
      char byte = 0;
      if (read(exit_pipe, &byte, 1) == 0) kill(0, SIGKILL);
      _exit(0);
    } else if (read(inputs[1].fd, &signal, sizeof signal) > 0) {
      const auto number = static_cast<int>(signal.ssi_signo);
      if (number == SIGTTIN || number == SIGTTOU) {
        pass_terminal(terminal, supervisor_group, command_group);
      } else if (signal.ssi_code == SI_KERNEL) {
        // The other programs of a shell pipeline are in the supervisor's group, and need the
        // terminal's signal too.
        killpg(supervisor_group, number);
      }
    }
  }
}

}  // namespace

bool pass_terminal(int terminal, pid_t from, pid_t to) {
  if (terminal < 0 || tcgetpgrp(terminal) != from || tcsetpgrp(terminal, to) != 0) return false;
  killpg(to, SIGCONT);
  return true;
}

void close_files_except(int first, int second) {
  const Strings names = os::names_in("/proc/self/fd");
  const int null = open("/dev/null", O_RDWR);
  for (std::string_view name : names) {
    const int file = take_number(name).value_or(first);
    if (file == first || file == second || file == null) continue;
    file <= STDERR_FILENO ? dup2(null, file) : close(file);
  }
  if (null > STDERR_FILENO) close(null);
}

GroupWatchers::GroupWatchers(pid_t command) : command_(command) {
  int socket[2];
  int exit_pipe[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, socket) != 0) return;
  if (pipe2(exit_pipe, O_CLOEXEC) != 0) return;
  first_ = fork_watcher(socket[1], exit_pipe[1]);
  if (first_ == 0) watch_supervisor_group(socket[1], exit_pipe[1], command);
  close(socket[1]);
  close(exit_pipe[1]);
  socket_ = socket[0];
  exit_pipe_ = exit_pipe[0];
}

GroupWatchers::~GroupWatchers() {
  close(socket_);  // Closing the socket makes both watchers exit.
  for (const pid_t watcher : {first_, second_}) {
    if (watcher > 0 && kill(watcher, SIGCONT) == 0) waitpid(watcher, nullptr, 0);
  }
  close(exit_pipe_);
}

bool GroupWatchers::group_received(int signal) const {
  int received = 0;
  while (recv(socket_, &received, sizeof received, MSG_DONTWAIT) > 0) {
    // This discards a late answer to an earlier request, from a time when the watcher was stopped.
  }
  pollfd answer = {socket_, POLLIN, 0};
  return send(socket_, &signal, sizeof signal, MSG_NOSIGNAL) > 0 && poll(&answer, 1, 5000) > 0 &&
         read(socket_, &received, sizeof received) > 0 && received == signal;
}

void GroupWatchers::set_following_stop(bool is_following) const {
  const int request = is_following ? kFollowingStop : kRunningAgain;
  send(socket_, &request, sizeof request, MSG_NOSIGNAL);
}

void GroupWatchers::join_groups(int terminal) {
  const pid_t group = getpid();
  setpgid(0, group);
  if (first_ < 0) return;
  setpgid(first_, group);
  second_ = fork_watcher(exit_pipe_, terminal);
  if (second_ == 0) watch_command_group(exit_pipe_, terminal, first_, group, command_);
  // The second watcher joins the command's group by itself too, but may not have done so yet when
  // the terminal first signals that group.
  if (second_ > 0) setpgid(second_, command_);
}

}  // namespace torch_arch_guard::run

#endif
