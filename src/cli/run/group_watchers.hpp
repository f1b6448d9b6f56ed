// Runs two idle helper processes, the watchers, which observe signals for the supervisor (the `run`
// process that waits for the command). They detect what the supervisor cannot: whether a signal was
// sent to a whole process group, and SIGKILL and SIGSTOP, which cannot be caught.
#pragma once

#ifdef __linux__

#include <sys/types.h>

namespace torch_arch_guard::run {

/// Moves a terminal's foreground from the process group `from` to the group `to`, and resumes any
/// process of `to` that was stopped for using the terminal. Returns false, and does nothing, if
/// `from` is not in the foreground.
bool pass_terminal(int terminal, pid_t from, pid_t to);

/// Closes every file descriptor except `first` and `second`. Standard input, output and error are
/// redirected to /dev/null instead of being closed.
void close_files_except(int first, int second = -1);

/// A GroupWatchers owns the watcher processes of one command, and ends them when it is destroyed.
/// The caller must have blocked all signals.
class GroupWatchers {
 public:
  /// Starts the first watcher, which stays in the supervisor's process group. That watcher also
  /// stops `command` when SIGSTOP stops the supervisor.
  explicit GroupWatchers(pid_t command);
  GroupWatchers(const GroupWatchers&) = delete;
  GroupWatchers& operator=(const GroupWatchers&) = delete;
  ~GroupWatchers();

  /// Returns whether a signal that the supervisor has just received was sent to its whole group.
  bool group_received(int signal) const;

  /// Tells the first watcher whether the supervisor is stopping itself because the command has
  /// stopped.
  void set_following_stop(bool is_following) const;

  /// Makes the supervisor's and the command's process groups act as one. Call this when the command
  /// has made a group of its own. The supervisor then leads a group too, and a second watcher joins
  /// the command's group. That watcher copies keyboard signals to the supervisor's group, and
  /// copies SIGKILL and SIGSTOP from the supervisor's group to the command's. `terminal` may be -1.
  void join_groups(int terminal);

  /// Returns whether `sender` is the second watcher, whose signals the command has already
  /// received.
  bool is_copy_from(pid_t sender) const { return sender == second_; }

 private:
  pid_t command_;
  pid_t first_ = -1;
  pid_t second_ = -1;
  int socket_ = -1;
  /// This is the read end of a pipe. The first watcher writes a byte to it before a normal exit, so
  /// an end of file without that byte means that the watcher was killed.
  int exit_pipe_ = -1;
};

}  // namespace torch_arch_guard::run

#endif
