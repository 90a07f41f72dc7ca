#include <fmt/core.h>
#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <ctime>

#include "pgconc/base/files.hpp"
#include "pgconc/bench/environment.hpp"
#include "pgconc/db/target.hpp"

namespace pgconc::bench {
namespace {

std::string cpu_model() {
  for (const std::string& line : split(read_system_file("/proc/cpuinfo"), '\n')) {
    if (starts_with(line, "model name")) return one_line(line.substr(line.find(':') + 1));
  }
  return {};
}

std::string utc_now() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  char text[32];
  return {text, std::strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &parts))};
}

}  // namespace

int available_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
}

results::Environment describe_environment() {
  utsname system{};
  uname(&system);
  results::Environment environment;
  environment.version = PGCONC_VERSION;
  environment.started = utc_now();
  environment.host = system.nodename;
  environment.system = fmt::format("{} {} {}", system.sysname, system.release, system.machine);
  environment.cpu = cpu_model();
  environment.cores = available_cores();
  environment.memory_mb = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) >> 20U;
  environment.libpq = db::libpq_version();
  return environment;
}

}  // namespace pgconc::bench
