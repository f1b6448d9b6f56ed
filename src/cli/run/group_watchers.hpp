#pragma once

#ifdef __linux__

#include <sys/types.h>

/// Two idle processes that notice what the supervisor of a command cannot: whether a signal was
/// sent to a whole process group, and the two signals that cannot be caught.
namespace torch_arch_guard::run {

/// If the process group `from` is in the foreground of the terminal, puts `to` there instead, and
/// resumes any of its processes that were stopped for using the terminal. Returns whether it did.
bool pass_terminal(int terminal, pid_t from, pid_t to);

/// Closes all file descriptors but these, and puts /dev/null in place of the standard ones.
void close_files_except(int first, int second = -1);

/// The caller must have blocked all signals.
class GroupWatchers {
 public:
  /// Starts the watcher of the supervisor's process group. It also stops `command` when SIGSTOP
  /// stops the supervisor.
  explicit GroupWatchers(pid_t command);
  GroupWatchers(const GroupWatchers&) = delete;
  GroupWatchers& operator=(const GroupWatchers&) = delete;
  ~GroupWatchers();

  /// Whether the signal that the supervisor has just received was sent to its whole group.
  bool group_received(int signal) const;

  /// Tells the watcher whether the supervisor is stopping itself, because the command has stopped.
  void set_following_stop(bool is_following) const;

  /// Call this when the command has made a process group of its own. The supervisor then leads a
  /// group too, and a second watcher joins the command's. That one copies the keyboard's signals
  /// to the supervisor's group, and SIGKILL and SIGSTOP from it. `terminal` may be -1.
  void join_groups(int terminal);

  /// Whether a signal from this process is such a copy.
  bool is_copy_from(pid_t sender) const { return sender == second_; }

 private:
  pid_t command_;
  pid_t first_ = -1;
  pid_t second_ = -1;
  int socket_ = -1;
  int farewell_ = -1;  ///< a pipe to which the first watcher writes a byte, unless it is killed
};

}  // namespace torch_arch_guard::run

#endif
