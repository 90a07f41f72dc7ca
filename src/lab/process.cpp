#include "process.hpp"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <thread>

#include "pgconc/base/error.hpp"
#include "pgconc/base/files.hpp"

namespace pgconc::lab {
namespace {

std::vector<char*> pointers_to(const Strings& texts) {
  std::vector<char*> pointers;
  for (const std::string& text : texts) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

/// Without the variables that would point the server at other files, ports or languages.
Strings child_environment(Strings given) {
  given.emplace_back("LC_ALL=C");
  Strings kept = given;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name = split(*entry, '=')[0] + "=";
    const auto replaces = [&](const std::string& other) { return starts_with(other, name); };
    if (!starts_with(name, "PG") && none_of(given, replaces)) {
      kept.emplace_back(*entry);
    }
  }
  return kept;
}

/// Runs between fork and exec, where other threads' locks may be held: it must not allocate.
[[noreturn]] void become(const Process::Launch& launch, pid_t parent, char* const* arguments,
                         char* const* environment) {
  setsid();
  dup2(launch.output, STDOUT_FILENO);
  dup2(launch.errors >= 0 ? launch.errors : launch.output, STDERR_FILENO);
  dup2(launch.input >= 0 ? launch.input : open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  const bool switched =
      !launch.account || (setgroups(0, nullptr) == 0 && setgid(launch.account->group) == 0 &&
                          setuid(launch.account->user) == 0);
  // Changing user clears this, so it comes afterwards; the parent may have died before it.
  prctl(PR_SET_PDEATHSIG, launch.end_signal);
  if (getppid() != parent) _exit(1);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  if (switched && limit_reach(launch.reach) && chdir(launch.folder.c_str()) == 0)
    execve(arguments[0], arguments, environment);
  const char* const cause = strerrordesc_np(errno);
  for (const char* part :
       {"cannot run ", static_cast<const char*>(arguments[0]), " in ", launch.folder.c_str(),
        launch.account ? " as the server's user: " : ": ", cause}) {
    write_all(STDERR_FILENO, part);
  }
  _exit(127);
}

std::vector<pid_t> children_of(pid_t parent) {
  std::vector<pid_t> children;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", error)) {
    const std::optional<std::int64_t> pid = to_integer(entry.path().filename().string());
    const std::string status = pid ? read_system_file(entry.path() / "stat") : "";
    // The name in parentheses may hold anything. The state and the parent follow it.
    const Strings fields = split(status.substr(status.rfind(')') + 1), ' ');
    if (pid && fields.size() > 2 && to_integer(fields[2]) == parent)
      children.push_back(static_cast<pid_t>(*pid));
  }
  return children;
}

}  // namespace

std::optional<Account> server_account() {
  if (geteuid() != 0) return std::nullopt;
  for (const char* name : {"postgres", "nobody"}) {
    if (const passwd* entry = getpwnam(name)) return Account{entry->pw_uid, entry->pw_gid};
  }
  throw RunError(
      "PostgreSQL does not run as root, and there is no user 'postgres' or 'nobody' to run it as; "
      "run pgconc as an ordinary user");
}

Process::Process(const Launch& launch)
    : pid_(-1), end_signal_(launch.end_signal), patience_(launch.patience) {
  const Strings environment = child_environment(launch.environment);
  const std::vector<char*> argument_pointers = pointers_to(launch.arguments);
  const std::vector<char*> environment_pointers = pointers_to(environment);
  // If whoever started pgconc ignores it, no exit status can be had, here or in the child.
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t parent = getpid();
  pid_ = fork();
  if (pid_ < 0) throw_system_error("cannot start " + launch.arguments[0]);
  if (pid_ == 0) become(launch, parent, argument_pointers.data(), environment_pointers.data());
}

Process::~Process() {
  if (outcome()) return;
  // Only a server passes its signal on. Another program's children get it with the whole group.
  if (end_signal_ != SIGQUIT) kill(-pid_, end_signal_);
  kill(pid_, end_signal_);
  const TimePoint deadline = Clock::now() + patience_;
  while (!outcome()) {
    if (Clock::now() > deadline) kill(pid_, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

void Process::signal(int number) {
  if (!outcome()) kill(pid_, number);
}

void Process::kill_server() {
  if (outcome()) return;
  kill(pid_, SIGSTOP);
  siginfo_t stopped{};
  waitid(P_PID, pid_, &stopped, WSTOPPED | WEXITED | WNOWAIT);
  // While their parent is frozen, their numbers cannot pass to other processes.
  const std::vector<pid_t> children = children_of(pid_);
  for (const int number : {SIGSTOP, SIGKILL}) {
    for (const pid_t child : children) kill(child, number);
  }
  kill(pid_, SIGQUIT);
  kill(pid_, SIGCONT);
}

Parent::Parent(const std::function<void()>& start) {
  std::packaged_task<void()> task(start);
  std::future<void> started = task.get_future();
  thread_ = std::thread([own = std::move(task), released = release_.get_future()]() mutable {
    own();
    released.wait();
  });
  try {
    started.get();
  } catch (...) {
    release_.set_value();
    thread_.join();
    throw;
  }
}

Parent::~Parent() {
  release_.set_value();
  thread_.join();
}

std::optional<bool> Process::outcome() {
  int status = -1;
  if (!outcome_ && waitpid(pid_, &status, WNOHANG) != 0) outcome_ = status == 0;
  return outcome_;
}

}  // namespace pgconc::lab
