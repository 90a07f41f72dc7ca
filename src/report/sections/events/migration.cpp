// What the statements of an event did.

#include <fmt/core.h>

#include <filesystem>

#include "occurrences.hpp"

namespace pgconc::report {
namespace {

using results::Event;
using results::EventLock;
using results::EventStatement;
using results::Impact;

/// A shorter wait may be chance.
constexpr double telling_ms = 50;

std::string file_name(const std::string& path) {
  return std::filesystem::path(path).filename();
}

std::string script_name(const Impact& script) {
  const std::filesystem::path path = script.name;
  return path.extension() == ".sql" ? path.stem().string() : script.name;
}

std::string time_words(double ms) {
  return ms < 999.5 ? fmt::format("{:.0f} ms", std::max(ms, 1.0))
                    : with_commas(ms / 1000, 1) + " s";
}

/// A lock, and the script that it held up for longest.
struct Culprit {
  const EventStatement* statement = nullptr;
  const EventLock* lock = nullptr;
  const Impact* script = nullptr;
  double ms = 0;
  bool is_partial = false;  ///< its other transactions went on
};

/// If no waiter could be named, any script may have been one.
bool waited_for(const EventLock& lock, const Impact& script, const Event& event) {
  const auto is_named = [&](const Impact& each) {
    return contains(lock.blocked, script_name(each) + ".sql") || contains(lock.blocked, each.name);
  };
  return is_named(script) || (!lock.blocked.empty() && none_of(event.scripts, is_named));
}

/// A lock is not blamed for more time than it lasted.
Culprit culprit_of(const Event& event) {
  Culprit worst;
  for (const EventStatement& statement : event.statements) {
    for (const EventLock& lock : statement.locks) {
      for (const Impact& script : event.scripts) {
        if (!waited_for(lock, script, event)) continue;
        const double lasted = lock.waited_ms + lock.held_ms;
        const double stall = std::min(script.stall_ms, lasted);
        const double slowest = std::min(script.max_ms.value_or(0), lasted);
        const bool is_partial = slowest > 2 * stall && slowest >= telling_ms;
        const double ms = is_partial ? slowest : stall;
        if (worst.lock == nullptr || ms > worst.ms)
          worst = {&statement, &lock, &script, ms, is_partial};
      }
    }
  }
  return worst;
}

std::string lock_words(const EventLock& lock) {
  if (lock.table.empty()) return "an advisory lock";
  if (lock.blocks_rows) return "locks on rows of " + lock.table;
  return fmt::format("{} {} lock on {}",
                     contains(std::string_view("AE"), lock.mode[0]) ? "an" : "a", lock.mode,
                     lock.table);
}

std::string remedy_for(const Culprit& culprit, const Event& event) {
  const EventStatement& own = *culprit.statement;
  const EventLock& lock = *culprit.lock;
  if (lock.waited_ms > lock.held_ms && lock.waited_ms >= telling_ms)
    return "The load queues behind it. Set a short lock_timeout, and retry when that ends it.";
  if (lock.blocks_rows && culprit.ms < 2 * telling_ms) return {};
  const EventStatement* slowest = &own;
  for (const EventStatement& later : event.statements) {
    if (&later > &own && later.start_ms < own.start_ms + lock.waited_ms + lock.held_ms &&
        later.took_ms > slowest->took_ms)
      slowest = &later;
  }
  if (slowest == &own || slowest->took_ms < std::max(telling_ms, lock.held_ms / 5))
    return own.safer_form;
  return fmt::format(
      "The lock is still held while line {} runs for {}. Commit before that line. {}",
      slowest->line, time_words(slowest->took_ms), slowest->safer_form);
}

/// A script that wants none of the locks may still wait for a connection.
std::string other_stalls(const Culprit& culprit, const Event& event) {
  Strings names;
  bool meets_lock = false;
  for (const Impact& script : event.scripts) {
    if (&script == culprit.script || culprit.ms < telling_ms || script.stall_ms < culprit.ms / 2)
      continue;
    names.push_back(script_name(script));
    for (const EventStatement& statement : event.statements) {
      for (const EventLock& lock : statement.locks)
        meets_lock = meets_lock || waited_for(lock, script, event);
    }
  }
  if (names.empty()) return {};
  return fmt::format(" It also stalls {}{}.",
                     names.size() > 3 ? counted(names.size(), "other script") : join(names, ", "),
                     meets_lock ? "" : ", since blocked transactions keep their connections");
}

std::string failures_after(const Event& event) {
  const auto most = greatest_by(event.scripts, [](const Impact& script) { return script.failed; });
  if (most == event.scripts.end() || most->failed == 0) return {};
  return fmt::format(" From its start on, {} of {} failed.", counted(most->failed, "transaction"),
                     script_name(*most));
}

/// Those of a statement that the load waited for, or that are stronger than a query's or a write's.
bool is_telling(const EventLock& lock) {
  return !lock.blocked.empty() || !(lock.mode == "ACCESS SHARE" || starts_with(lock.mode, "ROW "));
}

/// A lock and its time for each row, and at least one row. In brief a table has only its strongest.
std::vector<std::pair<Field, Field>> lock_fields(const EventStatement& statement, bool is_brief) {
  constexpr std::size_t most_locks = 3;
  std::vector<EventLock> locks = statement.locks;
  sort_by(locks, [](const EventLock& lock) {
    return std::tuple(lock.blocked.empty(), lock.mode != "ACCESS EXCLUSIVE", !is_telling(lock));
  });
  std::vector<std::pair<Field, Field>> rows;
  Strings tables;
  for (const EventLock& lock : locks) {
    if (is_brief && !rows.empty() &&
        (rows.size() == most_locks || !is_telling(lock) || contains(tables, lock.table)))
      continue;
    tables.push_back(lock.table);
    Field name = text_field(lock.table.empty() ? "advisory" : lock.table + ": " + lock.mode,
                            lock.blocked.empty() ? Tone::plain : Tone::bad);
    name.essential = lock.mode;
    rows.emplace_back(name, number_field(lock.held_ms));
  }
  const std::string rewrote = one_line(join(statement.rewrote, ", "), 40);
  if (!rewrote.empty()) rows.emplace_back(text_field("rewrote " + rewrote, Tone::bad), Field());
  if (rows.empty()) rows.emplace_back();
  return rows;
}

}  // namespace

std::string Occurrences::name() const {
  return file_name(events.front().what);
}

const Event& Occurrences::worst() const {
  return *greatest_by(events, blocking_ms);
}

double blocking_ms(const Event& event) {
  return culprit_of(event).ms;
}

std::string verdict_on(const Event& event) {
  const Culprit culprit = culprit_of(event);
  if (culprit.lock == nullptr) {
    const auto longest =
        greatest_by(event.scripts, [](const Impact& each) { return each.stall_ms; });
    if (event.error || longest == event.scripts.end()) return {};
    return fmt::format("{} blocks no script with its locks. The longest stall is {}, of {}.{}",
                       file_name(event.what), time_words(longest->stall_ms), script_name(*longest),
                       failures_after(event));
  }
  const EventLock& lock = *culprit.lock;
  return std::string(trim(fmt::format(
      "{}:{} blocks {}{} for {}{}, {} {}.{}{} {}", file_name(culprit.statement->file),
      culprit.statement->line, culprit.is_partial ? "some transactions of " : "",
      script_name(*culprit.script), culprit.is_partial ? "up to " : "", time_words(culprit.ms),
      lock.waited_ms > lock.held_ms ? "while it waits for" : "by", lock_words(lock),
      other_stalls(culprit, event), failures_after(event), remedy_for(culprit, event))));
}

Table statements_table(const Event& event, std::string title, bool is_brief) {
  constexpr std::size_t most_statements = 6;
  std::vector<const EventStatement*> shown = pointers_to(event.statements);
  if (is_brief && shown.size() > most_statements) {
    const EventStatement* const culprit = culprit_of(event).statement;
    sort_by(shown, [&](const EventStatement* each) {
      return std::tuple(each != culprit,
                        each->took_ms < telling_ms && none_of(each->locks, is_telling),
                        -each->took_ms);
    });
    title += fmt::format(", {} of {}", most_statements, shown.size());
    shown.resize(most_statements);
    std::sort(shown.begin(), shown.end());
  }
  Table table{std::move(title),
              {{"statement"}, {"took ms", true}, {"waited ms", true}, {"lock"}, {"held ms", true}}};
  for (const EventStatement* statement : shown) {
    const std::string place = statement->file == event.what ? "" : file_name(statement->file) + ":";
    const std::string sql = replace_all(statement->sql, "?.?", "?");
    std::vector<Field> start = {text_field(fmt::format("{}{}  {}", place, statement->line, sql)),
                                number_field(statement->took_ms),
                                number_field(statement->waited_ms)};
    for (const auto& [lock, held] : lock_fields(*statement, is_brief)) {
      std::vector<Field>& row =
          table.rows.emplace_back(std::exchange(start, std::vector<Field>(3)));
      row.insert(row.end(), {lock, held});
    }
  }
  return table;
}

}  // namespace pgconc::report
