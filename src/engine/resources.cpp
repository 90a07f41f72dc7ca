#include <fmt/core.h>
#include <sys/resource.h>

#include <deque>
#include <system_error>

#include "pgconc/base/error.hpp"
#include "pgconc/base/files.hpp"
#include "pgconc/engine/engine.hpp"
#include "schedulers/futex.hpp"
#include "schedulers/thread.hpp"

namespace pgconc::engine {
namespace {

constexpr std::string_view thread_remedy =
    "Raise that, ask for fewer --threads, or use --clients, which needs only a few threads";

/// Standard streams, the control connections, output files and the like.
constexpr std::int64_t spare_files = 32;

std::string limit_text(int resource, rlim_t unit = 1) {
  rlimit limit{};
  getrlimit(resource, &limit);
  return limit.rlim_cur == RLIM_INFINITY ? "unlimited" : std::to_string(limit.rlim_cur / unit);
}

void reserve_files(std::int64_t threads, std::int64_t connections, std::int64_t relayed) {
  // An event loop takes three descriptors, and there are no more loops than connections.
  // Up to 16 cancel requests at once go through the relay too.
  const std::int64_t for_relay = relayed > 0 ? 2 * (relayed + 16) : 0;
  const auto needed =
      static_cast<rlim_t>(connections + for_relay +
                          3 * std::min({threads, connections, std::int64_t{256}}) + spare_files);
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  if (limit.rlim_max < needed) {
    throw RunError(fmt::format(
        "{} need {} file descriptors, and the limit is {}. Raise it (ulimit -n {}), or ask for "
        "fewer --connections",
        counted(connections, "connection"), needed, limit.rlim_max, needed));
  }
  limit.rlim_cur = limit.rlim_max;
  if (setrlimit(RLIMIT_NOFILE, &limit) != 0)
    throw_system_error("cannot raise the limit on open files");
}

/// Trying for more threads than the kernel has would starve every other program meanwhile.
void check_kernel_limits(std::int64_t threads) {
  struct Limit {
    std::string_view name;
    std::int64_t for_each_thread;
  };
  for (const Limit limit :
       {Limit{"kernel.threads-max", 1}, Limit{"kernel.pid_max", 1}, Limit{"vm.max_map_count", 2}}) {
    const auto value =
        to_integer(read_system_file("/proc/sys/" + replace_all(limit.name, ".", "/")));
    if (value && threads * limit.for_each_thread >= *value) {
      throw RunError(fmt::format("cannot start {}: the limit {} = {} allows fewer than {}. {}",
                                 counted(threads, "thread"), limit.name, *value,
                                 *value / limit.for_each_thread, thread_remedy));
    }
  }
}

}  // namespace

void fail_for_threads(std::int64_t wanted, std::size_t started) {
  const std::string group_limit = read_system_file("/sys/fs/cgroup/pids.max");
  throw RunError(fmt::format(
      "could start only {} of {}; the limit is one of ulimit -u ({}), ulimit -v ({}) and the "
      "control group's pids.max ({}). {}",
      started, counted(wanted, "thread"), limit_text(RLIMIT_NPROC), limit_text(RLIMIT_AS, 1024),
      group_limit.empty() ? "not known" : group_limit, thread_remedy));
}

void reserve_resources(std::int64_t threads, std::int64_t connections, std::int64_t relayed) {
  reserve_files(threads, connections, relayed);
  check_kernel_limits(threads);
  reserve_futex_slots(threads);
  // Several limits apply, and other processes count against some: only trying tells.
  WakeSignal release;
  std::deque<Thread> started;
  try {
    while (static_cast<std::int64_t>(started.size()) < threads) {
      started.emplace_back([&] { release.wait(); });
    }
  } catch (const std::exception&) {
    release.set();
    const std::size_t count = started.size();
    started.clear();
    fail_for_threads(threads, count);
  }
  release.set();
}

}  // namespace pgconc::engine
