#include "pgconc/analysis/differences.hpp"

#include <fmt/core.h>

#include <set>

namespace pgconc::analysis {
namespace {

using results::Settings;
using Differences = std::vector<Difference>;

/// The time of a flush is measured, so it is never quite the same twice.
constexpr double notable_flush_ratio = 1.5;

void note(Differences& found, const std::string& what, const std::string& before,
          const std::string& after) {
  if (before != after) add_once(found, {what, before, after});
}

void note(Differences& found, const std::string& what, std::int64_t before, std::int64_t after) {
  note(found, what, with_commas(before), with_commas(after));
}

/// Calls `visit` with each key of either map and its two values, of which one may be null.
template <typename Visit>
void each_entry(const Settings& before, const Settings& after, const Visit& visit) {
  Settings all = before;
  all.insert(after.begin(), after.end());
  for (const auto& entry : all) {
    const auto value_in = [&](const Settings& side) {
      const auto found = side.find(entry.first);
      return found == side.end() ? nullptr : &found->second;
    };
    visit(entry.first, value_in(before), value_in(after));
  }
}

void note_settings(Differences& found, const std::string& prefix, const Settings& before,
                   const Settings& after) {
  each_entry(before, after, [&](const std::string& name, const auto* was, const auto* is) {
    note(found, prefix + name, was ? *was : "(default)", is ? *is : "(default)");
  });
}

void note_environment(Differences& found, const results::Environment& before,
                      const results::Environment& after) {
  note(found, "pgconc", before.version, after.version);
  note(found, "libpq", before.libpq, after.libpq);
  note(found, "host", before.host, after.host);
  note(found, "system", before.system, after.system);
  note(found, "cpu", before.cpu, after.cpu);
  note(found, "cores", before.cores, after.cores);
  note(found, "memory MB", before.memory_mb, after.memory_mb);
  note(found, "repetitions", before.repetitions, after.repetitions);
}

void note_target(Differences& found, const std::string& prefix, const results::TargetRecord& before,
                 const results::TargetRecord& after) {
  const auto note_by = [&](const char* what, const auto& words) {
    note(found, prefix + what, words(before), words(after));
  };
  // A throwaway cluster has another address each time.
  note_by("server", [](auto& of) { return of.throwaway ? "throwaway cluster" : of.name; });
  note_by("data", [](auto& of) { return of.data.empty() ? "no private copy" : of.data; });
  note_by("PostgreSQL", [](auto& of) { return of.version; });
  note_by("fsync", [](auto& of) { return !of.fsync ? "unknown" : *of.fsync ? "on" : "off"; });
  if (before.flush_ms && after.flush_ms) {
    const auto [fast, slow] = std::minmax(*before.flush_ms, *after.flush_ms);
    if (slow > fast * notable_flush_ratio) {
      note(found, prefix + "flush ms", fmt::format("{:.3g}", *before.flush_ms),
           fmt::format("{:.3g}", *after.flush_ms));
    }
  }
  // fsync is known even where it is the default, and has been noted.
  const auto others = [](Settings settings) {
    settings.erase("fsync");
    return settings;
  };
  note_settings(found, prefix, others(before.settings), others(after.settings));
}

std::string duration_or_none(std::optional<double> milliseconds) {
  return milliseconds > 0 ? duration_text(*milliseconds) : "none";
}

std::string run_length(const Cell& cell) {
  if (cell.duration_ms) return duration_or_none(cell.duration_ms);
  return counted(cell.transactions.value_or(0), "transaction") + " a client";
}

/// What the conditions leave open.
void note_load(Differences& found, const Cell& before, const Cell& after) {
  const auto note_by = [&](const char* what, const auto& figure) {
    note(found, what, figure(before), figure(after));
  };
  note_by("run length", run_length);
  note_by("warm-up", [](auto& of) { return duration_or_none(of.warmup_ms); });
  note_by("max tries",
          [](auto& of) { return of.max_tries == 0 ? "no limit" : std::to_string(of.max_tries); });
  note_by("deadline", [](auto& of) { return duration_or_none(of.deadline_ms); });
  if (!before.runs.empty() && !after.runs.empty()) {
    note_by("load processes",
            [](auto& of) { return std::max<std::size_t>(of.runs[0].ranks.size(), 1); });
    note(found, "transport", before.transport, after.transport);
    const Strings& old_io = before.runs.front().io;
    const Strings& new_io = after.runs.front().io;
    if (before.transport == after.transport && !old_io.empty() && !new_io.empty())
      note(found, "I/O", join(old_io, "+"), join(new_io, "+"));
  }
  note(found, "threads", before.threads, after.threads);
  note(found, "connections", before.connections, after.connections);
  note_settings(found, "session's ", before.settings, after.settings);
}

results::TaskRecord task_or_empty(const results::Results& results, const std::string& name) {
  const results::TaskRecord* const task = results.find_task(name);
  return task == nullptr ? results::TaskRecord() : *task;
}

/// By name without the folder, so that old/a.sql is set against new/a.sql.
Settings sources_of(const results::TaskRecord& task) {
  Settings sources;
  for (const results::SourceFile& file : task.files)
    sources[split(file.name, '/').back()] += file.text;
  return sources;
}

/// Shows the first line that differs.
void note_source(Differences& found, const std::string& what, const std::string& before,
                 const std::string& after) {
  const Strings old_lines = split(before, '\n');
  const Strings new_lines = split(after, '\n');
  const auto [was, is] =
      std::mismatch(old_lines.begin(), old_lines.end(), new_lines.begin(), new_lines.end());
  const auto text = [](auto line, const Strings& lines) {
    return line == lines.end() ? "(end of file)" : *line;
  };
  note(found, fmt::format("{}, line {}", what, was - old_lines.begin() + 1), text(was, old_lines),
       text(is, new_lines));
}

void note_task(Differences& found, const std::string& task, const results::TaskRecord& before,
               const results::TaskRecord& after) {
  // The description of a mix gives its weights.
  note(found, task, before.description, after.description);
  each_entry(sources_of(before), sources_of(after),
             [&](const std::string& name, const auto* was, const auto* is) {
               const std::string what = fmt::format("SQL of {}: {}", task, name);
               if (was && is) {
                 note_source(found, what, *was, *is);
               } else {
                 note(found, what, was ? "present" : "absent", is ? "present" : "absent");
               }
             });
}

}  // namespace

Differences differences(const results::Results& before, const results::Results& after,
                        const std::vector<Pair>& pairs) {
  Differences found;
  note_environment(found, before.environment, after.environment);
  note(found, "servers", before.targets.size(), after.targets.size());
  const std::size_t targets = std::min(before.targets.size(), after.targets.size());
  for (std::size_t i = 0; i < targets; ++i) {
    note_target(found, targets > 1 ? fmt::format("target {}: ", i + 1) : "", before.targets[i],
                after.targets[i]);
  }
  std::set<std::string> tasks;
  for (const Pair& pair : pairs) {
    note_load(found, *pair.reference, *pair.subject);
    tasks.insert(pair.subject->task);
  }
  for (const std::string& task : tasks) {
    note_task(found, task, task_or_empty(before, task), task_or_empty(after, task));
  }
  return found;
}

}  // namespace pgconc::analysis
