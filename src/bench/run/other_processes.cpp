#include "other_processes.hpp"

#include <unistd.h>

#include <filesystem>
#include <map>
#include <utility>

#include "pgconc/base/files.hpp"

namespace pgconc::bench {
namespace {

struct ProcessTimes {
  std::string name;
  std::int64_t parent = 0;
  std::int64_t own = 0;
  std::int64_t of_ended_children = 0;
};

ProcessTimes times_of(std::int64_t pid) {
  // "pid (name) state parent", and the four times from the 14th word on. A name may hold anything.
  const std::string text = read_system_file("/proc/" + std::to_string(pid) + "/stat");
  const std::size_t open = text.find('(');
  const std::size_t close = text.rfind(')');
  if (close == std::string::npos) return {};
  const Strings words = split(text.substr(close), ' ');
  const auto at = [&](std::size_t i) {
    return i < words.size() ? to_integer(words[i]).value_or(0) : 0;
  };
  return {text.substr(open + 1, close - open - 1), at(2), at(12) + at(13), at(14) + at(15)};
}

}  // namespace

/// Of pgconc, the postmaster and all their descendants, living or not.
std::int64_t OtherProcesses::own_ticks() {
  const std::set<std::int64_t> known = std::exchange(strangers_, {});
  std::map<std::int64_t, ProcessTimes> processes;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc", error), end; !error && entry != end;
       entry.increment(error)) {
    const std::int64_t pid = to_integer(entry->path().filename().native()).value_or(0);
    if (known.count(pid) > 0) strangers_.insert(pid);
    if (pid > 0 && known.count(pid) == 0) processes[pid] = times_of(pid);
  }
  const std::int64_t roots[] = {getpid(), postmaster_};
  std::int64_t ticks = 0;
  for (const auto& [pid, times] : processes) {
    std::int64_t ancestor = pid;
    for (int depth = 0; depth < 8 && !contains(roots, ancestor) && processes.count(ancestor) > 0;
         ++depth)
      ancestor = processes.at(ancestor).parent;
    if (!contains(roots, ancestor)) strangers_.insert(pid);
    if (contains(roots, ancestor)) ticks += times.own + times.of_ended_children;
  }
  return ticks;
}

void OtherProcesses::start(int backend) {
  const ProcessTimes times = times_of(backend);
  const std::int64_t parent =
      times.name == "postgres" || times.name == "postmaster" ? times.parent : 0;
  if (std::exchange(postmaster_, parent) != parent) strangers_.clear();
  if (postmaster_ != 0) first_ = read();
}

observe::Ticks OtherProcesses::read() {
  std::int64_t ours = 0;
  // A backend that ends meanwhile would be counted twice, or not at all.
  for (int tries = 0; tries < 5; ++tries) {
    const std::int64_t ended = times_of(postmaster_).of_ended_children;
    ours = own_ticks();
    if (times_of(postmaster_).of_ended_children == ended) break;
  }
  observe::Ticks ticks = observe::machine_ticks();
  ticks.busy -= ours;
  return ticks;
}

void OtherProcesses::finish(results::Run& run) {
  if (postmaster_ == 0) return;
  const observe::Ticks last = read();
  const std::int64_t all = last.all - first_.all;
  if (all <= 0) return;
  const double tick_ms = 1000.0 / static_cast<double>(sysconf(_SC_CLK_TCK));
  run.machine_cpu_ms = static_cast<double>(all) * tick_ms;
  run.others_cpu_ms =
      static_cast<double>(std::clamp<std::int64_t>(last.busy - first_.busy, 0, all)) * tick_ms;
}

}  // namespace pgconc::bench
