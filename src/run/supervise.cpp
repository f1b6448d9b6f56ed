#include "run/supervise.hpp"

#ifdef __linux__

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

namespace torch_arch_guard::run {
namespace {

sigset_t set_of(std::initializer_list<int> numbers) {
  sigset_t set;
  sigemptyset(&set);
  for (const int number : numbers) sigaddset(&set, number);
  return set;
}

// A signal for the whole process group, as Ctrl-C's is, has reached the command already, and a
// second one would cut an installer's rollback short. Nothing in a signal says whom it was for, so
// an idle process in the group tells whether it got one too.
class Bystander {
 public:
  Bystander() {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return;
    process_ = fork();
    close(ends[process_ == 0 ? 0 : 1]);
    if (process_ == 0) answer(ends[1]);
    socket_ = ends[0];
  }
  Bystander(const Bystander&) = delete;
  Bystander& operator=(const Bystander&) = delete;
  ~Bystander() {
    close(socket_);
    if (process_ > 0) waitpid(process_, nullptr, 0);
  }

  bool got(int number) const {
    bool answer = false;
    return send(socket_, &number, sizeof number, MSG_NOSIGNAL) > 0 &&
           read(socket_, &answer, sizeof answer) > 0 && answer;
  }

 private:
  [[noreturn]] static void answer(int socket) {
    prctl(PR_SET_NAME, "bystander");  // pkill by our name is not for the group
    for (int number = 0; read(socket, &number, sizeof number) > 0;) {
      const sigset_t wanted = set_of({number});
      const timespec patience = {0, 50'000'000};
      const bool came = sigtimedwait(&wanted, nullptr, &patience) == number;
      send(socket, &came, sizeof came, MSG_NOSIGNAL);
    }
    _exit(0);
  }

  pid_t process_ = -1;
  int socket_ = -1;
};

[[noreturn]] void become(const Strings& command, const Variables& variables) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // the one signal that cannot be passed on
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

int wait_for(const Strings& command, const Variables& variables) {
  const sigset_t heeded =
      set_of({SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU});
  sigset_t before;
  sigprocmask(SIG_BLOCK, &heeded, &before);
  const auto on_child = std::signal(SIGCHLD, SIG_DFL);  // ignored, it would leave no exit code
  const Bystander bystander;
  const pid_t child = fork();
  if (child < 0) fail({"cannot start a process: ", std::strerror(errno)});
  if (child == 0) {
    std::signal(SIGCHLD, on_child);
    sigprocmask(SIG_SETMASK, &before, nullptr);
    become(command, variables);
  }
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    const int number = sigwaitinfo(&heeded, nullptr);
    if (number > 0 && number != SIGCHLD && !bystander.got(number)) kill(child, number);
  }
  return status;
}

}  // namespace

void supervise(const Strings& command, const Variables& variables,
               const std::function<void(bool failed)>& finally) {
  const int status = wait_for(command, variables);
  std::signal(SIGPIPE, SIG_IGN);  // a reader that has left must not change the exit code
  finally(WIFEXITED(status) && WEXITSTATUS(status) != 0);
  if (WIFSIGNALED(status)) {
    const rlimit no_core = {0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    const sigset_t fatal = set_of({WTERMSIG(status)});
    std::signal(WTERMSIG(status), SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &fatal, nullptr);
    std::raise(WTERMSIG(status));
  }
  std::exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

}  // namespace torch_arch_guard::run

#endif
