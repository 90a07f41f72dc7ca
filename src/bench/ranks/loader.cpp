
#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "launcher.hpp"
#include "pgconc/base/error.hpp"
#include "pgconc/base/text.hpp"
#include "pgconc/base/ticker.hpp"
#include "pgconc/base/units.hpp"

namespace pgconc::bench::ranks {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view module_name = "pgconc-mpi.so";
constexpr Duration start_patience = std::chrono::seconds(60);

/// Beside the program in a build folder, or where it is installed.
std::optional<fs::path> find_module() {
  std::error_code ignored;
  const fs::path folder = fs::read_symlink("/proc/self/exe", ignored).parent_path();
  if (folder.empty()) return std::nullopt;
  for (const fs::path& place : {folder, folder / PGCONC_MODULE_FOLDER}) {
    if (fs::exists(place / module_name, ignored)) return place / module_name;
  }
  return std::nullopt;
}

/// Stands by while MPI starts, which waits for every rank and cannot be called off. MPICH's
/// launcher lets it wait for ever for one that has already exited.
///
/// It also blocks the signals that end a job: MPI's threads inherit the mask, and one that took
/// Ctrl-C later would die of it.
class StartWatch {
 public:
  explicit StartWatch(const Complaint& complain) {
    sigemptyset(&signals_);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&signals_, signal);
    pthread_sigmask(SIG_BLOCK, &signals_, &before_);
    const TimePoint give_up = Clock::now() + start_patience;
    ticker_.emplace(std::chrono::milliseconds(50), [this, &complain, give_up] {
      if (const timespec none{}; sigtimedwait(&signals_, nullptr, &none) > 0) _exit(130);
      if (Clock::now() < give_up) return;
      complain(fmt::format(
          "MPI did not start within {}: a rank has exited, or the ranks cannot reach each other",
          format_duration(start_patience)));
      _exit(1);
    });
  }
  ~StartWatch() {
    ticker_.reset();
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }

 private:
  sigset_t signals_{};
  sigset_t before_{};
  std::optional<Ticker> ticker_;
};

[[noreturn]] void refuse(const Launcher& launcher, const std::string& problem) {
  throw RunError(fmt::format("{} started this as rank {}{}, but {}", launcher.name, launcher.rank,
                             launcher.size ? fmt::format(" of {}", *launcher.size) : "", problem));
}

}  // namespace

std::unique_ptr<RankTransport> load_transport(const Launcher& launcher, const Complaint& complain) {
  const std::optional<fs::path> path = find_module();
  if (!path) {
    refuse(launcher,
           fmt::format("this pgconc was built without MPI, or lacks its module {}. Build it where "
                       "MPI's headers are installed, or run it without a launcher",
                       module_name));
  }
  const StartWatch watch(complain);
  // Open MPI's own plug-ins look for its symbols in the global scope. It is never unloaded.
  void* const module = dlopen(path->c_str(), RTLD_NOW | RTLD_GLOBAL);
  void* const start = module == nullptr ? nullptr : dlsym(module, start_transport_symbol);
  if (start == nullptr) {
    refuse(launcher, fmt::format("pgconc's MPI module cannot be loaded: {}", dlerror()));
  }
  std::unique_ptr<RankTransport> transport(reinterpret_cast<StartTransport>(start)());
  const bool agrees = launcher.size ? transport->size() == *launcher.size
                                    : transport->size() > 1 || launcher.rank == 0;
  if (agrees) return transport;
  const std::string problem = fmt::format(
      "pgconc was built with {}, which sees {}. Use the launcher of that MPI implementation (with "
      "srun, choose the matching --mpi), or rebuild pgconc with the launcher's MPI",
      one_line(replace_all(transport->library(), "Version:", "")),
      counted(transport->size(), "process", "processes"));
  transport->finish();
  refuse(launcher, problem);
}

}  // namespace pgconc::bench::ranks
