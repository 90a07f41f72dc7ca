#include "pgconc/app/process_tree.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "pgconc/base/error.hpp"
#include "pgconc/base/ranges.hpp"

namespace pgconc::app {
namespace {

constexpr int tick_ms = 10;
constexpr int ticks_of_grace = 200;
constexpr std::size_t longest_tail = 8192;
constexpr std::size_t most_lines = 15;
constexpr int lifeline = 3;
constexpr std::string_view lines_heading = " Its last lines:";

// These run after a fork, where other threads' locks may be held. They must not allocate.

[[noreturn]] void run_command(const char* command, const char* folder, char* const* environment) {
  setsid();
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  close(lifeline);
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  if (chdir(folder) == 0) execle("/bin/sh", "sh", "-c", command, nullptr, environment);
  for (const char* part : {"cannot run it in ", folder, ": ", strerrordesc_np(errno)})
    write_all(STDERR_FILENO, part);
  _exit(127);
}

void signal_children(int number) {
  char list[4096] = {};
  const Descriptor file(open("/proc/thread-self/children", O_RDONLY));
  if (read(file.get(), list, sizeof list - 1) <= 0) return;
  // Each ends with a space, unless the list is cut short.
  char* end = nullptr;
  for (long child = std::strtol(list, &end, 10); child > 0 && *end == ' ';
       child = std::strtol(end, &end, 10))
    kill(static_cast<pid_t>(child), number);
}

/// Tells pgconc the command's status. False once no child is left.
bool reap(pid_t command) {
  int raw = 0;
  pid_t ended = 0;
  while ((ended = waitpid(-1, &raw, WNOHANG)) > 0) {
    const int status = WIFEXITED(raw) ? WEXITSTATUS(raw) : 128 + WTERMSIG(raw);
    if (ended == command) send(lifeline, &status, sizeof status, MSG_NOSIGNAL);
  }
  return ended == 0;
}

[[noreturn]] void keep(const char* text, const char* folder, char* const* environment, int output,
                       int line) {
  setsid();
  prctl(PR_SET_NAME, "keeper");
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  std::signal(SIGCHLD, SIG_DFL);
  const int high_line = fcntl(line, F_DUPFD, lifeline + 1);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  dup2(high_line, lifeline);
  closefrom(lifeline + 1);
  const pid_t command = fork();
  if (command == 0) run_command(text, folder, environment);
  pollfd watched{lifeline, POLLIN, 0};
  while (reap(command) && poll(&watched, 1, tick_ms) <= 0) {
  }
  for (int tick = 0; reap(command); ++tick) {
    const int number = tick < ticks_of_grace ? SIGTERM : SIGKILL;
    if (tick == 0 || tick == ticks_of_grace) kill(-command, number);
    if (tick == 0 || number == SIGKILL) signal_children(number);
    poll(nullptr, 0, tick_ms);
  }
  _exit(0);
}

Strings environment_with(const Strings& variables) {
  Strings all = variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name = split(*entry, '=')[0] + "=";
    if (!starts_with(name, "PG") &&
        none_of(variables, [&](const std::string& own) { return starts_with(own, name); }))
      all.emplace_back(*entry);
  }
  return all;
}

}  // namespace

ProcessTree::ProcessTree(const std::string& command, const std::string& folder,
                         const Strings& variables) {
  Strings environment = environment_with(variables);
  std::vector<char*> pointers;
  for (std::string& entry : environment) pointers.push_back(entry.data());
  pointers.push_back(nullptr);
  int line[2];
  int output[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, line) != 0 ||
      pipe2(output, O_CLOEXEC) != 0)
    throw_system_error("cannot start " + command);
  lifeline_ = Descriptor(line[0]);
  output_ = Descriptor(output[0]);
  const Descriptor far_ends[] = {Descriptor(line[1]), Descriptor(output[1])};
  keeper_ = fork();
  if (keeper_ < 0) throw_system_error("cannot start " + command);
  if (keeper_ == 0) keep(command.c_str(), folder.c_str(), pointers.data(), output[1], line[1]);
  fcntl(output_.get(), F_SETFL, O_NONBLOCK);
  reader_ = std::thread([this] {
    for (pollfd watched{output_.get(), POLLIN, 0}; (watched.revents & POLLHUP) == 0; read_output())
      poll(&watched, 1, -1);
  });
}

ProcessTree::~ProcessTree() {
  end();
  waitpid(keeper_, nullptr, 0);
  reader_.join();
}

std::optional<int> ProcessTree::status() {
  int status = 127;
  if (!status_ && recv(lifeline_.get(), &status, sizeof status, MSG_DONTWAIT) >= 0)
    status_ = status;
  return status_;
}

void ProcessTree::end() {
  shutdown(lifeline_.get(), SHUT_WR);
}

void ProcessTree::read_output() {
  const MutexLock lock(mutex_);
  char bytes[longest_tail];
  for (ssize_t count = 0; (count = read(output_.get(), bytes, sizeof bytes)) > 0;) {
    tail_.append(bytes, static_cast<std::size_t>(count));
    tail_.erase(0, tail_.size() - std::min(tail_.size(), longest_tail));
  }
}

std::string ProcessTree::last_lines() {
  read_output();
  const MutexLock lock(mutex_);
  if (trim(tail_).empty()) return " It printed nothing.";
  const Strings lines = split(trim(tail_), '\n');
  std::string text = std::string(lines_heading);
  for (std::size_t i = lines.size() - std::min(lines.size(), most_lines); i < lines.size(); ++i)
    text += "\n    " + lines[i];
  return text;
}

std::string take_last_lines(std::string& message) {
  const std::size_t start = std::min(message.find(lines_heading), message.size());
  std::string lines = message.substr(start);
  message.resize(start);
  return lines;
}

}  // namespace pgconc::app
