#include <fmt/core.h>

#include "mix.hpp"

namespace pgconc::import {
namespace {

constexpr const char* how_to_log =
    "Set log_statement = 'all', or log_transaction_sample_rate to log only some transactions";
constexpr const char* how_to_log_whole =
    "Set log_min_duration_statement to 0 or -1, and log_statement_sample_rate to 1. To log less, "
    "use log_transaction_sample_rate, which keeps transactions whole";
constexpr const char* how_to_keep_lines =
    "Give the log as the server wrote it, with the lines that begin with a tab. To choose among "
    "its statements, use --only-database, --only-user, --since or --until.";

[[noreturn]] void explain_no_statements(const LoggedMix& mix, const LogOptions& options) {
  if (mix.log.translated > 0) {
    throw UsageError(
        "the log's messages are not in English. Set lc_messages = 'C', and take a new log");
  }
  if (!mix.log.unknown_prefix.empty()) {
    throw UsageError(fmt::format(
        "the log's lines begin like '{}', {}. Give the server's log_line_prefix, with any space at "
        "its end, to --log-line-prefix. It needs %p or %c",
        one_line(mix.log.unknown_prefix, 160),
        options.line_prefix ? "which is not the prefix that was given"
                            : "where pgconc cannot tell which part names the session"));
  }
  throw UsageError(fmt::format(
      "{}. {}",
      mix.log.entries > 0 ? "the log holds no statements"
                          : "found no statements, and no line of a PostgreSQL log with a known "
                            "log_line_prefix (stderr, csvlog or jsonlog)",
      how_to_log));
}

void check_filter(const char* option, const char* escape, const Strings& wanted,
                  const std::set<std::string>& seen) {
  if (wanted.empty()) return;
  if (seen.empty()) {
    throw UsageError(fmt::format(
        "--only-{0}: the log names no {0}. Add {1} to log_line_prefix, or use csvlog or jsonlog",
        option, escape));
  }
  const auto is_seen = [&](const std::string& name) { return seen.count(name) > 0; };
  if (none_of(wanted, is_seen)) {
    throw UsageError(
        fmt::format("--only-{}: no statement matches. The log has: {}", option, join(seen, ", ")));
  }
}

[[noreturn]] void explain_empty_mix(const history::Filter& filter, const LoggedMix& mix) {
  if (mix.statements == 0) {
    check_filter("database", "%d", filter.databases, mix.log.databases);
    check_filter("user", "%u", filter.users, mix.log.users);
    check_filter("application", "%a", filter.applications, mix.log.applications);
    if ((filter.since || filter.until) && !mix.log.has_times)
      throw UsageError("--since and --until need times in the log. Add %m to log_line_prefix");
    throw UsageError(
        "no statement passes the filters. --since and --until go by the log's own time zone");
  }
  if (mix.left_out.totals().empty()) {
    throw UsageError(
        fmt::format("the log holds no statements but those of drivers and pools. {}, while the "
                    "application runs",
                    how_to_log));
  }
  refuse_all(mix.left_out);
}

/// For a log in which no duration is below 1 ms, the lowest threshold there is. The server repeats
/// a statement beside its duration only if log_statement left it out.
void check_share_logged(LoggedMix& mix) {
  if (mix.timed > 0 && mix.untimed == 0) {
    throw UsageError(fmt::format(
        "the log has only slow statements, as with log_min_duration_statement above 0: none took "
        "less than 1 ms. {}",
        how_to_log));
  }
  if (mix.timed > 0 && mix.beyond_mod * 20 <= mix.untimed) {
    throw UsageError(fmt::format(
        "the log lacks BEGIN, COMMIT and all but the slow reads, as with log_statement = 'mod' or "
        "'ddl' and log_min_duration_statement above 0. {}. If you did so for a time, give that "
        "time with --since and --until",
        how_to_log));
  }
  if (mix.beyond_mod > 0) return;
  mix.warnings.emplace_back(
      "The log has no BEGIN, COMMIT or SELECT. With log_statement = 'mod' the server leaves them "
      "out, which tears transactions apart; set it to 'all'.");
  // An application may do nothing but write, and a few statements show nothing.
  if (mix.untimed < 20) return;
  mix.unseen.emplace_back(
      "may be missing from the log, which has no BEGIN, COMMIT or SELECT, as with log_statement = "
      "'mod'");
}

/// Where the replay may differ from the application, for lack of something in the log.
void explain_replay(const LogOptions& options, LoggedMix& mix) {
  if (mix.maybe_batched > 0) {
    mix.warnings.emplace_back(
        "Batches cannot be seen in this log. Statements that a driver sends before one Sync are "
        "one transaction, but were imported one by one. If yours does so, add %v to "
        "log_line_prefix, or use csvlog or jsonlog.");
  }
  if (const Strings lost = mix.settings.lost(); !lost.empty()) {
    mix.warnings.push_back(fmt::format(
        "A few sessions set {}. Their scripts run with the server's default.", join(lost, ", ")));
  }
  if (static_cast<double>(mix.shapes.remembered()) / mix.share < mix.traffic.busy_seconds()) {
    mix.warnings.emplace_back(
        "The log has less than one transaction a second, so a benchmark at its rate has little to "
        "measure. Give a higher --rate, or --rate 0 for full speed.");
  }
  // A full log with durations looks the same, unless its transactions' ids leave few gaps.
  const bool has_gaps = mix.id_changes == 0 || 4 * mix.id_gaps > mix.id_changes;
  if (!options.share && mix.timed > 0 && mix.beyond_mod == 0 && has_gaps) {
    mix.warnings.emplace_back(
        "The log may be a sample. If the server's log_transaction_sample_rate chose these "
        "transactions, give its value to --sampled, or the rate is too low.");
  }
}

}  // namespace

void refuse_all(const Omissions& left_out) {
  Strings reasons;
  for (const auto& [reason, count] : left_out.totals())
    reasons.push_back(fmt::format("{} {}.", with_commas(count), describe(reason)));
  if (left_out.total(Obstacle::cut) > 0) reasons.emplace_back(how_to_keep_lines);
  if (left_out.totals().size() == 1 && left_out.total(Obstacle::changes_schema) > 0)
    reasons.push_back(fmt::format("{}.", how_to_log));
  throw UsageError("no transaction in the log can become a script. " + join(reasons, " "));
}

void diagnose(const LogOptions& options, LoggedMix& mix) {
  for (const std::string& file : mix.log.truncated_files)
    mix.warnings.push_back(file + " is not a whole gzip file. It was read as far as it goes.");
  if (mix.log.executions == 0) explain_no_statements(mix, options);
  if (mix.log.is_backwards) {
    throw UsageError(
        "the log has its newest lines first. Take it with the oldest first, or turn it around with "
        "tac");
  }
  if (mix.log.has_repeats) {
    throw UsageError(
        "the log has the same statements twice, with the same times. Give each part of it once, "
        "and in one format");
  }
  // What lay between a lost BEGIN and its COMMIT was taken for lone statements, so a log with many
  // such would give the wrong scripts.
  const std::int64_t lost = mix.left_out.total(Obstacle::torn) - mix.log.misplaced;
  if (lost > 1 && lost * 20 > mix.blocks / 2) {
    throw UsageError(
        fmt::format("the log's transactions are torn: {} lack their BEGIN or COMMIT. {}",
                    with_commas(lost), how_to_log_whole));
  }
  // What remains of its other statements may look whole.
  if (const std::int64_t broken = mix.damage.unexplained();
      broken > 1 && !mix.log.has_long_statements) {
    throw UsageError(fmt::format("the log has lost lines, as after grep: {} break off. {}",
                                 counted(broken, "statement"), how_to_keep_lines));
  }
  if (!mix.log.times_quick_statements) check_share_logged(mix);
  if (mix.shapes.remembered() == 0) explain_empty_mix(options.filter, mix);
  Strings& warnings = mix.warnings;
  if (mix.log.translated * 20 > mix.log.executions) {
    warnings.emplace_back(
        "Some messages are not in English, and were skipped. Set lc_messages = 'C'.");
    mix.unseen.emplace_back("were not logged in English; set lc_messages = 'C'");
  }
  if (!mix.log.unknown_prefix.empty()) {
    warnings.push_back(fmt::format(
        "Statements with another prefix, as in '{}', were skipped. See --log-line-prefix.",
        one_line(mix.log.unknown_prefix, 160)));
    mix.unseen.emplace_back("were logged with another prefix; see --log-line-prefix");
  }
  if (mix.databases.size() > 1 && options.filter.databases.empty()) {
    warnings.push_back(fmt::format(
        "The log has several databases ({}), but a benchmark runs in one. Choose it with "
        "--only-database.",
        join(mix.databases, ", ")));
  }
  explain_replay(options, mix);
}

}  // namespace pgconc::import
