#include "pgconc/analysis/untested.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "pgconc/analysis/requirements.hpp"
#include "pgconc/analysis/tuning.hpp"
#include "pgconc/plan/axis.hpp"
#include "pgconc/results/application.hpp"
#include "pgconc/sql/sqlstate.hpp"

namespace pgconc::analysis {
namespace {

using results::Gap;
using results::Run;
using results::StatementRows;

constexpr double tolerated_share_of_errors = 0.01;

std::string list_names(const Strings& names) {
  return join(first_few(mapped(names, [](auto& name) { return one_line(name, 100); }), 3), "; ");
}

std::optional<Gap> lack_of_rows(const Cell& cell, const std::string& script, bool ignores_polls) {
  results::RowCounts sum;
  Strings statements;
  Strings updates;
  for (const StatementRows& statement : cell.row_counts) {
    if (statement.script != script || statement.answers == 0) continue;
    if (ignores_polls && statement.is_poll && statement.with_rows == 0) continue;
    results::merge<results::RowCounts>(sum, statement);
    statements.push_back(statement.name);
    if (statement.updates > 0) updates.push_back(statement.name);
  }
  if (sum.answers > 0 && sum.with_rows == 0) {
    return Gap{"no_rows", script,
               fmt::format("no statement of {} found a row: {}", script, list_names(statements))};
  }
  if (sum.updates == 0 || sum.updates_with_rows > 0) return std::nullopt;
  return Gap{"no_rows", script,
             fmt::format("no update of {} found a row: {}", script, list_names(updates))};
}

/// The most frequent that is in the script, or else the most frequent of all. No conflict is one.
std::string typical_error(const Cell& cell, const std::string& script) {
  const auto rank = [&](const results::ErrorCount& error) {
    return std::tuple(!sqlstate::is_in(error.sqlstate, sqlstate::classes::transaction_rollback),
                      error.message.find(script + ":") != std::string::npos, error.count);
  };
  const auto error = greatest_by(cell.errors, rank);
  if (error == cell.errors.end()) return {};
  return fmt::format(": {} (SQLSTATE {})", error->message, error->sqlstate);
}

void add_failing_scripts(const Cell& cell, std::vector<Gap>& gaps) {
  // What fails from the first event on may be its effect, so only the time before it counts.
  std::int64_t blamed = 0;
  double share_of_time = 0;
  for (const Run& run : cell.runs) {
    if (run.ledger && !run.outages.empty()) continue;
    const results::Event* const event = run.events.empty() ? nullptr : &run.events.front();
    blamed +=
        event == nullptr ? run.unexpected : event->before.value_or(results::Phase()).unexpected;
    share_of_time += (event == nullptr ? 1 : event->start_ms / run.elapsed_ms) /
                     static_cast<double>(cell.runs.size());
  }
  const auto judge = [&](const std::string& script, const results::Counters& counters) {
    const auto errors = static_cast<double>(std::min(counters.unexpected, blamed));
    const auto ended = static_cast<double>(counters.ended());
    if (errors == 0 || errors <= tolerated_share_of_errors * ended * share_of_time) return;
    const double percent = 100 * static_cast<double>(counters.unexpected) / ended;
    const std::string which =
        results::runs_application(cell)
            ? "requests to " + script + " failed, with no conflict as the cause"
            : "transactions of " + script + " failed" + typical_error(cell, script);
    gaps.push_back({"errors", script,
                    fmt::format("{:.{}f}% of the {}", percent, percent < 10 ? 1 : 0, which)});
  };
  if (cell.scripts.size() < 2) return judge(cell.task, cell.summary);
  for (const results::Part& script : cell.scripts) judge(script.name, script);
}

bool was_idle(const Cell& cell) {
  const auto is_idle = [](const Run& run) { return run.ended() + run.drain.ended() == 0; };
  return !cell.runs.empty() && all_of(cell.runs, is_idle);
}

/// The error begins with "file:line:column: ", if it has a place.
std::string say_event_failed(const std::string& name, const results::Event& event) {
  const std::string error = event.error.value_or("");
  const std::size_t cause = error.find(": ");
  if (!starts_with(error, event.what + ":") || cause == std::string::npos)
    return fmt::format("{} failed: {}", name, error);
  return fmt::format("{} failed at line {}{}", name,
                     split(error.substr(event.what.size() + 1), ':').front(), error.substr(cause));
}

void add_failed_events(const Cell& cell, std::vector<Gap>& gaps) {
  Strings told;
  for (const Run& run : cell.runs) {
    for (const results::Event& event : run.events) {
      // Under MPI the load does not wait for it.
      const bool outlasts =
          !event.statements.empty() && event.start_ms + event.length_ms > run.elapsed_ms;
      if ((!event.error && !outlasts) || contains(told, event.what)) continue;
      told.push_back(event.what);
      const std::string name = std::filesystem::path(event.what).filename();
      gaps.push_back({"event", event.what,
                      event.error ? say_event_failed(name, event)
                                  : name + " outlasted the load. Use a longer --duration"});
    }
  }
}

/// An event may end connections, and the task with a ledger is there to meet outages.
void add_outage(const Cell& cell, std::vector<Gap>& gaps) {
  for (const Run& run : cell.runs) {
    if (run.outages.empty() || run.ledger || plan::has_failure(cell.conditions)) continue;
    const results::Outage& outage = run.outages.front();
    if (!run.events.empty() && outage.start_ms >= run.events.front().start_ms) continue;
    return gaps.push_back({"outage", "", "connections to the server were lost: " + outage.cause});
  }
}

struct ScriptsWithoutRows {
  std::vector<Gap> gaps;
  Strings excused;
};

/// A whole application asks many questions to which the answer is always "none". Those are excused
/// as long as they take no lock on a row, and most of the mix does find rows.
ScriptsWithoutRows scripts_without_rows(const Cell& cell) {
  constexpr std::size_t scripts_of_an_application = 10;
  Strings ran;
  Strings writers;
  Strings finders;
  for (const StatementRows& statement : cell.row_counts) {
    if (statement.answers > 0) add_once(ran, statement.script);
    if (!statement.only_reads) add_once(writers, statement.script);
    if (statement.with_rows > 0) add_once(finders, statement.script);
  }
  const bool excuses = ran.size() >= scripts_of_an_application && 2 * finders.size() > ran.size();
  ScriptsWithoutRows found;
  for (const std::string& script : ran) {
    std::optional<Gap> gap = lack_of_rows(cell, script, !finders.empty());
    if (!gap) continue;
    if (excuses && !contains(writers, script)) {
      found.excused.push_back(script);
    } else {
      found.gaps.push_back(std::move(*gap));
    }
  }
  return found;
}

}  // namespace

std::string found_no_rows(const Cell& cell) {
  const std::vector<Gap> gaps = scripts_without_rows(cell).gaps;
  return gaps.empty() ? "" : "found no rows in " + gaps.front().script;
}

void mark_untested(results::Results& results) {
  const bool may_fail = allows_failures(requirements_of(results));
  for (Cell& cell : results.cells) {
    const ScriptsWithoutRows without_rows = scripts_without_rows(cell);
    std::vector<Gap>& gaps = cell.untested = without_rows.gaps;
    if (!without_rows.excused.empty()) {
      add_once(cell.notes, "these scripts only read, and never found a row: " +
                               list_names(without_rows.excused));
    }
    // A search overloads the server on purpose, and a cell that failed has said why.
    if (!is_passed_over(results, cell) && cell.status != results::Status::failed) {
      if (!may_fail) add_failing_scripts(cell, gaps);
      if (was_idle(cell))
        gaps.push_back(
            {"idle", "", "no transaction was due in the measured time. Use a longer --duration"});
    }
    add_failed_events(cell, gaps);
    add_outage(cell, gaps);
    for (const Run& run : cell.runs) {
      for (const std::string& failure : run.log_failures) gaps.push_back({"log", "", failure});
    }
  }
}

}  // namespace pgconc::analysis
