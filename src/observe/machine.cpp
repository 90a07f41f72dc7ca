#include "pgconc/observe/machine.hpp"

#include "pgconc/base/files.hpp"
#include "pgconc/base/text.hpp"

namespace pgconc::observe {

Ticks machine_ticks() {
  // "cpu user nice system idle iowait irq softirq steal", then guests, which "user" includes.
  const Strings words = split(one_line(split(read_system_file("/proc/stat"), '\n').front()), ' ');
  Ticks ticks;
  for (std::size_t i = 1; i <= 8 && i < words.size(); ++i) {
    const std::int64_t count = to_integer(words[i]).value_or(0);
    ticks.all += count;
    if (i == 4 || i == 5) ticks.idle += count;
    if (i <= 3 || i == 8) ticks.busy += count;
  }
  return ticks;
}

}  // namespace pgconc::observe
