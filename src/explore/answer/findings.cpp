#include "findings.hpp"

#include <fmt/core.h>

#include "describer.hpp"
#include "pgconc/base/list.hpp"
#include "shown_values.hpp"

namespace pgconc::explore {
namespace {

constexpr std::size_t most_examples = 3;  // of one finding at one level
constexpr std::size_t longest_error = 120;

/// A misread that with other inputs leaves wrong rows is the same fault.
bool is_part_of(const Trouble& stale, const Trouble& worse) {
  const Cause::Kind kind = stale.cause.kind;
  return (kind == Cause::Kind::stale_read || kind == Cause::Kind::granted_twice) &&
         worse.cause.is_wrong_data() && worse.cause.kind != kind &&
         !common_to(stale.cause.tables, worse.cause.tables).empty() &&
         all_of(stale.programs,
                [&](std::size_t program) { return contains(worse.programs, program); }) &&
         all_of(stale.races, [&](const auto& level) { return worse.races.count(level.first) > 0; });
}

/// A race of one operation with itself is the likeliest to happen, and the easiest to follow.
auto rank_of(const Race& race, const Cause& cause) {
  const Members& members = race.trial.members;
  return std::tuple(members.size(), members[0].program != members[1].program, cause.kind);
}

std::string id_of(const Cause& cause) {
  std::uint64_t hash = 0;
  for (const unsigned char byte : cause.key) hash = Random::derive(hash, byte);
  return fmt::format("{:08x}", hash >> 32U);
}

Strings shown_names(const Tables& tables, const Catalog& catalog) {
  Strings names;
  for (const std::string& name : tables) {
    const auto* table =
        first_where(catalog.tables, [&](const auto& entry) { return entry.second.root == name; });
    const bool has_schema = table != nullptr && contains(table->second.shown_name, '.');
    names.push_back(has_schema ? table->second.shown_name : name);
  }
  return names;
}

/// Of those that take part, but for `except`.
Strings names_in(const Race& race, const Mix& mix, std::size_t except = SIZE_MAX) {
  Strings names;
  for (std::size_t i = 0; i < race.trial.size(); ++i) {
    if (i != except) add_once(names, mix.operation(race.trial, i).name);
  }
  return names;
}

std::string error_sentence(const Race& race, const Mix& mix) {
  const Step& step = race.play.steps[race.step];
  const std::string& name = mix.operation(race.trial, step.connection).name;
  const Strings others = names_in(race, mix, step.connection);
  return fmt::format("{} can fail {} {}: {}.", name,
                     race.play.schedule.moves.empty() ? "after" : "beside",
                     others == Strings{name} ? "another run of itself" : in_a_list(others),
                     one_line(shown_error(step, mix), longest_error));
}

std::string sentence_of(const Cause& cause, const Race& race, const Mix& mix) {
  constexpr const char* counts[] = {"Two", "Three", "Four"};
  const Strings names = names_in(race, mix);
  const std::string who =
      names.size() > 1 ? in_a_list(names)
                       : fmt::format("{} runs of {}", counts[race.trial.size() - 2], names[0]);
  const std::string tables = in_a_list(shown_names(cause.tables, mix.catalog));
  const std::string column =
      cause.detail.empty() || cause.tables.size() > 1 ? tables : tables + "." + cause.detail;
  Tables misread = cause.misread;
  for (const std::string& table : cause.tables) misread.erase(table);
  const std::string after =
      misread.empty() ? ""
                      : ", after a stale read of " + in_a_list(shown_names(misread, mix.catalog));
  switch (cause.kind) {
    case Cause::Kind::lost_update:
      return fmt::format("{} can lose an update to {}.", who, column);
    case Cause::Kind::extra_rows:
    case Cause::Kind::missing_rows:
      return fmt::format("{} can leave {} rows in {} than they would one after the other{}.", who,
                         cause.kind == Cause::Kind::extra_rows ? "more" : "fewer", tables, after);
    case Cause::Kind::granted_twice:
      return fmt::format("{} can {} pass a check of {} that should stop one.", who,
                         race.trial.size() == 2 ? "both" : "all", tables);
    case Cause::Kind::wrong_rows:
      return fmt::format("{} can leave wrong values in {}{}.", who, column, after);
    case Cause::Kind::failed_check:
      return fmt::format("{} can make a check fail: {}.", who, cause.detail);
    case Cause::Kind::deadlock:
      return fmt::format("{} can deadlock{}.", who, tables.empty() ? "" : " on " + tables);
    case Cause::Kind::error:
      return error_sentence(race, mix);
    case Cause::Kind::stale_read:
      break;
  }
  return fmt::format("{} can see a state of {} that no serial order shows.", who, tables);
}

/// Of the first statement that does harm to those tables, or else that reads them.
std::optional<std::string> source_of(const Cause& cause, const Race& race, const Mix& mix) {
  for (const auto use : {&Footprint::writes, &Footprint::reads}) {
    if (use == &Footprint::writes && cause.kind == Cause::Kind::stale_read) continue;
    for (const Step& step : race.play.steps) {
      if (common_to(mix.footprint_of(race.trial, step).*use, cause.tables).empty()) continue;
      const OperationFacts& program = mix.operation(race.trial.members[step.connection].program);
      if (auto source = program.source_of(step)) return source;
    }
  }
  return std::nullopt;
}

std::optional<std::size_t> level_without(const Trouble& trouble,
                                         const std::vector<Assignment>& levels,
                                         const Search& search) {
  const auto& [highest, races] = *trouble.races.rbegin();
  for (std::size_t level = highest + 1; level < levels.size(); ++level) {
    const auto was_played = [&](const Race* race) {
      if (!race->origin) return false;
      Race::Origin same = *race->origin;
      for (Member& member : same.group) {
        for (const Member& other : levels[level]) {
          if (other.program == member.program) member = other;
        }
      }
      return search.has_completed(same);
    };
    if (any_of(races, was_played)) return level;
  }
  return std::nullopt;
}

/// Adds a few of its races to each level's counter-examples too.
results::RaceFinding& add_finding(const Trouble& trouble, const std::vector<Assignment>& levels,
                                  const Mix& mix, const Search& search,
                                  std::map<std::pair<std::size_t, const Race*>, std::size_t>& shown,
                                  results::Exploration& exploration) {
  const Cause& cause = trouble.cause;
  const Race& first = *trouble.races.begin()->second.front();
  results::RaceFinding& finding = exploration.findings.emplace_back(
      results::RaceFinding{id_of(cause), cause.harm(), summary_of(trouble, mix)});
  for (const std::size_t program : trouble.programs)
    add_once(finding.scripts, mix.operation(program).name);
  finding.tables = shown_names(cause.tables, mix.catalog);
  finding.source = source_of(cause, first, mix);
  if (const std::optional<std::size_t> level = level_without(trouble, levels, search))
    finding.gone_at = exploration.levels[*level].isolation;
  finding.may_not_repeat = true;
  for (const auto& [number, races] : trouble.races) {
    results::ExploredLevel& level = exploration.levels[number];
    finding.levels.push_back(level.isolation);
    auto& examples = first.kind == Race::Kind::anomaly    ? level.counter_examples
                     : first.kind == Race::Kind::deadlock ? level.deadlocks
                                                          : level.errors;
    for (std::size_t i = 0; i < races.size(); ++i) {
      finding.may_not_repeat &= races[i]->play.schedule.head_start.has_value();
      if (i >= most_examples || races[i]->trial.size() > races[0]->trial.size()) continue;
      const auto [place, is_new] = shown.emplace(std::pair(number, races[i]), examples.size());
      if (is_new) examples.push_back(described(*races[i], mix));
      examples[place->second].findings.push_back(finding.id);
    }
  }
  return finding;
}

}  // namespace

std::vector<Trouble> troubles_in(const std::vector<Assignment>& levels, const Search& search) {
  std::map<std::string, Trouble> by_key;
  for (std::size_t level = 0; level < levels.size(); ++level) {
    std::vector<const Race*> races = search.races_of(levels[level]);
    sort_by(races, [](const Race* race) { return rank_of(*race, race->causes[0]); });
    for (const Race* race : races) {
      for (const Cause& cause : race->causes) {
        Trouble& trouble = by_key.emplace(cause.key, Trouble{cause}).first->second;
        std::vector<const Race*>& own = trouble.races[level];
        own.push_back(race);
        if (race->trial.size() > own.front()->trial.size()) continue;
        for (const Member& member : race->trial.members) add_once(trouble.programs, member.program);
      }
    }
  }
  std::vector<Trouble> troubles;
  for (const auto& entry : by_key) {
    if (none_of(by_key, [&](const auto& other) { return is_part_of(entry.second, other.second); }))
      troubles.push_back(entry.second);
  }
  sort_by(troubles, [](const Trouble& trouble) {
    return std::pair(std::max(trouble.cause.kind, Cause::Kind::failed_check),
                     rank_of(*trouble.races.begin()->second.front(), trouble.cause));
  });
  return troubles;
}

std::string summary_of(const Trouble& trouble, const Mix& mix) {
  return sentence_of(trouble.cause, *trouble.races.begin()->second.front(), mix);
}

void add_findings(const Strings& names, const std::vector<Assignment>& levels, const Crew& crew,
                  const Search& search, results::Exploration& exploration,
                  const std::function<void(const Trouble&, results::RaceFinding&)>& complete) {
  for (std::size_t i = 0; i < levels.size(); ++i) {
    const Coverage coverage = search.coverage_of(levels[i]);
    exploration.levels.push_back(
        {names[i], coverage.schedules, coverage.transactions, coverage.aborts});
  }
  std::map<std::pair<std::size_t, const Race*>, std::size_t> shown;
  for (const Trouble& trouble : troubles_in(levels, search))
    complete(trouble, add_finding(trouble, levels, crew.mix, search, shown, exploration));
  exploration.plays = crew.plays();
  exploration.dismissed = crew.experience().dismissed;
  exploration.ignored_columns = crew.experience().ignored_columns(crew.mix.catalog);
}

}  // namespace pgconc::explore
