#include "labels.hpp"

#include <fmt/core.h>

#include "pgconc/report/report.hpp"
#include "value_formats.hpp"

namespace pgconc::report {

std::string axis_title(std::string_view axis) {
  if (axis == plan::rtt_axis) return "rtt ms";
  if (axis == plan::flush_latency_axis) return "simulated flush ms";
  if (axis == plan::flush_iops_axis) return "simulated IOPS";
  return axis == "rate" ? "arrivals/s" : plan::axis_label(axis);
}

Field axis_field(std::string_view axis, const plan::Value& value) {
  if (axis == plan::isolation_axis) return text_field(plan::isolation_words(plan::to_text(value)));
  if (is_uncapped(axis, value)) return text_field("no cap");
  return value_field(value);
}

std::string axis_phrase(std::string_view axis, const plan::Value& value) {
  std::string text = axis_field(axis, value).text;
  if (axis == plan::task_axis || axis == plan::isolation_axis || axis == plan::variant_axis) {
    return text;
  }
  if (axis == plan::rtt_axis) return text == "0" ? "no delay" : "rtt " + text + " ms";
  if (axis == plan::flush_latency_axis) return text == "0" ? "real flush" : text + " ms flush";
  if (axis == plan::flush_iops_axis)
    return is_uncapped(axis, value) ? "no IOPS cap" : text + " IOPS";
  if (axis == "rate") return text + " a second";
  if (axis == "style" || axis == plan::target_axis || axis == plan::phase_axis) return text;
  if (axis == plan::unlogged_axis) return text == "on" ? "unlogged" : "logged";
  if (axis == "batch_size") return "batches of " + text;
  if (axis == "threads" || axis == "clients" || axis == "connections" || axis == "rows" ||
      axis == plan::replicas_axis) {
    return fmt::format("{} {}", text, text == "1" ? axis.substr(0, axis.size() - 1) : axis);
  }
  if (plan::find_axis(axis) != nullptr) return fmt::format("{} {}", axis, text);
  return fmt::format("{}={}", plan::axis_label(axis), plan::to_text(value));
}

std::string describe_shared(const Cells& cells, const Strings& axes) {
  Strings phrases;
  for (const std::string& axis : axes) {
    const plan::Value value = condition_of(*cells.front(), axis);
    const auto agrees = [&](const auto* cell) { return condition_of(*cell, axis) == value; };
    if (!plan::is_null(value) && std::all_of(cells.begin(), cells.end(), agrees)) {
      phrases.push_back(axis_phrase(axis, value));
    }
  }
  return join(phrases, ", ");
}

Strings differing_axes(const Cells& cells, const Strings& axes) {
  Strings differing;
  for (const std::string& axis : axes) {
    if (group_by(cells, {axis}).size() > 1) differing.push_back(axis);
  }
  return differing;
}

std::string count_cells(const Cells& cells) {
  return counted(static_cast<std::int64_t>(cells.size()), "cell");
}

std::string describe_settings(const results::Settings& settings) {
  Strings pairs;
  for (const auto& [name, value] : settings) pairs.push_back(fmt::format("{}={}", name, value));
  return join(pairs, ", ");
}

Table labelled_table(std::string title, const Strings& axes) {
  Table table{std::move(title), {}, {}, axes.size()};
  for (const std::string& axis : axes) table.columns.push_back({axis_title(axis)});
  return table;
}

std::vector<Field> label_fields(const results::Cell& cell, const Strings& axes) {
  std::vector<Field> fields;
  for (const std::string& axis : axes) fields.push_back(axis_field(axis, condition_of(cell, axis)));
  return fields;
}

std::string describe_cell(const results::Results& results, const results::Cell& cell) {
  return describe_shared({&cell}, naming_axes(results));
}

std::string describe_outages(const results::Cell& cell) {
  std::int64_t outages = 0;
  std::int64_t unknown = 0;
  results::Outage sum;
  for (const results::Run& run : cell.runs) {
    unknown += run.overall().unknown;
    for (const results::Outage& outage : run.outages) {
      if (++outages == 1) sum.cause = outage.cause;
      sum.length_ms += outage.length_ms;
      sum.connections += outage.connections;
    }
  }
  if (outages == 0) return {};
  std::string text =
      fmt::format("the figures include {} of {} ms{}, with {} lost", counted(outages, "outage"),
                  with_commas(sum.length_ms), outages > 1 ? " in all" : "",
                  counted(sum.connections, "connection"));
  if (unknown > 0) text += fmt::format(" and {} of unknown outcome", counted(unknown, "commit"));
  return text + ": " + sum.cause;
}

std::string describe_target(const results::Target& target) {
  const bool is_other =
      !target.version.empty() && std::isdigit(static_cast<unsigned char>(target.version[0])) == 0;
  const std::string server = is_other ? target.version : one_line("PostgreSQL " + target.version);
  std::string text = target.throwaway      ? "throwaway " + server
                     : target.name.empty() ? server
                                           : fmt::format("{}, {}", target.name, server);
  if (!target.label.empty()) text.insert(0, target.label + ": ");
  // Nothing has been asked of a server whose version is unknown.
  if (target.version.empty()) return text;
  if (target.fsync) text += *target.fsync ? ", fsync on" : ", fsync off";
  if (const auto found = target.settings.find("synchronous_commit");
      found != target.settings.end() && found->second == "off") {
    text += ", synchronous_commit off";
  }
  if (target.flush_ms) {
    const int decimals = std::max(0, decimals_for(*target.flush_ms) - 1);
    text += fmt::format(", {} ms a flush", with_commas(*target.flush_ms, decimals));
    if (target.simulated_disk) text += " on the real disk";
  }
  if (!target.pooler.empty()) text += fmt::format(", through a pooler in {} mode", target.pooler);
  return text;
}

}  // namespace pgconc::report
