#include <fmt/core.h>

#include "../sections.hpp"

namespace pgconc::report {
namespace {

bool is_on(const Cell& cell, std::string_view axis) {
  return plan::to_number(cell.conditions[axis]).value_or(0) > 0;
}

/// "; measured 10.1 to 10.3 ms"; empty if no cell has the figure.
std::string measured_words(const Cells& cells, std::optional<double> Cell::*figure) {
  std::vector<double> values;
  for (const Cell* cell : cells) {
    if (cell->*figure) values.push_back(*(cell->*figure));
  }
  if (values.empty()) return {};
  const auto [low, high] = std::minmax_element(values.begin(), values.end());
  Strings ends = {number_field(*low).text};
  add_once(ends, number_field(*high).text);
  return fmt::format("; measured {} ms", join(ends, " to "));
}

/// The round trip is measured before the load starts, so it does not show a relay short of CPU.
std::string lag_words(const Cells& cells, double asked_ms) {
  double worst = 0;
  for (const Cell* cell : cells) worst = std::max(worst, cell->relay_lag_ms.value_or(0));
  if (worst <= asked_ms / 10) return {};
  return fmt::format(", and up to {} ms more under load, when the relay ran late",
                     number_field(worst).text);
}

std::string network_words(const Cells& alike) {
  const plan::AxisValue& asked = alike.front()->conditions[plan::rtt_axis];
  return fmt::format("simulated: a relay adds {} ms to a round trip{}{}", value_field(asked).text,
                     measured_words(alike, &Cell::rtt_ms),
                     lag_words(alike, plan::to_number(asked).value_or(0)));
}

std::string disk_words(const Cells& alike) {
  const Cell& cell = *alike.front();
  const auto asked = [&](std::string_view axis) { return value_field(cell.conditions[axis]).text; };
  Strings limits;
  if (is_on(cell, plan::flush_latency_axis)) {
    limits.push_back(fmt::format("at least {} ms a flush", asked(plan::flush_latency_axis)));
  }
  if (is_on(cell, plan::flush_iops_axis)) {
    limits.push_back(fmt::format("at most {} IOPS", asked(plan::flush_iops_axis)));
  }
  const std::string measured = measured_words(alike, &Cell::flush_ms);
  return "simulated: " + join(limits, ", ") + (measured.empty() ? "" : measured + " a flush");
}

}  // namespace

Header simulation_lines(const Cells& cells) {
  const Cells delayed = cells_where(cells, [](auto& cell) { return is_on(cell, plan::rtt_axis); });
  const Cells slowed =
      cells_where(cells, [](auto& cell) { return plan::slows_disk(cell.conditions); });
  const Strings disk_axes = {std::string(plan::flush_latency_axis),
                             std::string(plan::flush_iops_axis)};
  Header header;
  for (const Cells& alike : group_by(delayed, {std::string(plan::rtt_axis)}))
    header.push_back({"Network", network_words(alike)});
  for (const Cells& alike : group_by(slowed, disk_axes))
    header.push_back({"Disk", disk_words(alike)});
  return header;
}

}  // namespace pgconc::report
