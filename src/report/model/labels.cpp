#include "labels.hpp"

#include <fmt/core.h>

#include "pgconc/report/report.hpp"
#include "value_formats.hpp"

namespace pgconc::report {

std::string axis_title(std::string_view axis) {
  const std::string_view title = plan::axis_named(axis).words.title;
  return title.empty() ? plan::axis_label(axis) : std::string(title);
}

Field axis_field(std::string_view axis, const plan::AxisValue& value) {
  if (plan::axis_named(axis).is(plan::Axis::level))
    return text_field(plan::isolation_words(plan::to_text(value)));
  return is_uncapped(axis, value) ? text_field("no cap") : value_field(value);
}

std::string axis_phrase(std::string_view axis, const plan::AxisValue& value) {
  const plan::Axis::Words& words = plan::axis_named(axis).words;
  const std::string text = plan::to_text(value);
  if (words.phrase.empty()) return plan::axis_label(axis) + "=" + text;
  if (text == words.odd_value) return std::string(words.odd_phrase);
  return replace_all(words.phrase, "{}", axis_field(axis, value).text);
}

std::string describe_shared(const Cells& cells, const Strings& axes) {
  Strings phrases;
  for (const std::string& axis : axes) {
    const plan::AxisValue value = cells.front()->condition(axis);
    const auto agrees = [&](const auto* cell) { return cell->condition(axis) == value; };
    if (!plan::is_null(value) && all_of(cells, agrees)) phrases.push_back(axis_phrase(axis, value));
  }
  return join(phrases, ", ");
}

Strings differing_axes(const Cells& cells, const Strings& axes) {
  return filtered(axes,
                  [&](const std::string& axis) { return group_by(cells, {axis}).size() > 1; });
}

std::string capitalized(std::string text) {
  if (!text.empty()) text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  return text;
}

std::string count_cells(const Cells& cells) {
  return counted(cells.size(), "cell");
}

std::string describe_settings(const results::Settings& settings) {
  return join(mapped(settings, [](auto& each) { return each.first + "=" + each.second; }), ", ");
}

std::string said_of(const Cell& cell, const Strings& axes, const std::string& text) {
  return join_given({describe_shared({&cell}, axes), text}, ": ");
}

std::string shares_by_level(const Matrix& matrix, const char* what,
                            const std::function<std::string(const Level&)>& share_at) {
  Strings shares;
  for (auto level = matrix.levels.rbegin(); level != matrix.levels.rend(); ++level) {
    if (const std::string share = share_at(*level); !share.empty())
      shares.push_back(share + (shares.empty() ? what : "") + " at " + level->name);
  }
  if (shares.size() > 1) shares.back().insert(0, "and ");
  return join(shares, ", ");
}

Strings level_names(const Cells& cells) {
  return mapped(values_of(cells, plan::isolation_axis),
                [](const auto& level) { return axis_phrase(plan::isolation_axis, level); });
}

std::string describe_cell(const results::Results& results, const Cell& cell) {
  return describe_shared({&cell}, naming_axes(results));
}

std::string label_of(const results::Gap& gap) {
  return gap.kind == "log" ? "INCOMPLETE:" : "NOT TESTED:";
}

std::string describe_outages(const Cell& cell) {
  // One that was asked for has its own table.
  if (plan::has_failure(cell.conditions)) return {};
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

std::string describe_target(const results::TargetRecord& target) {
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
