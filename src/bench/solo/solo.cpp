#include "solo.hpp"

#include <fmt/core.h>

#include <random>

#include "conflict_model.hpp"
#include "pgconc/workloads/script_levels.hpp"

namespace pgconc::bench {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t plays_for_plans = 3;
constexpr std::size_t plays_for_locks = 24;
constexpr Duration time_for_plays = 5s;

template <typename Work>
void unless_it_fails(const Work& work) {
  try {
    work();
  } catch (const RunError&) {
    // The cell's figures hold all the same.
  }
}

std::string level_of(const SoloSubject& subject, const results::Cell& cell, std::size_t script) {
  const plan::ScriptLevels& levels = subject.cell.load.levels;
  if (const auto own = levels.find(workloads::script_name(subject.task, script));
      own != levels.end())
    return own->second;
  const std::string named = workloads::level_named_in(subject.task.scripts[script]);
  return named.empty() ? cell.isolation : named;
}

bool has_writes(const script::Script& script) {
  return any_of(script.commands, [](const script::Command& command) {
    return any_of(command.sql.statements(), [](const sql::Statement& part) { return part.writes; });
  });
}

/// Nothing if some statement is opaque, since its locks could be the cause.
std::optional<ConflictModel> model_of(const SoloSubject& subject, const results::Cell& cell) {
  SoloPlayer player(subject);
  if (!player.guard().may_plan()) return std::nullopt;
  std::vector<std::vector<SoloPlay>> plays = player.play_all(plays_for_locks, time_for_plays, true);
  PlayedMix mix{{}, player.relations()};
  mix.may_write = player.guard().may_write();
  mix.needs_users_own = !mix.may_write || any_of(mix.relations, [](const auto& entry) {
    return !entry.second.is_own;
  });
  for (const engine::WorkloadStatement& statement : player.statements()) {
    const std::string line = fmt::format(":{}", statement.location.line);
    mix.places.push_back(statement.name.substr(0, statement.name.find(line + " ")) + line);
  }
  const double elapsed_ms =
      cell.summary.elapsed_ms.value().mean * static_cast<double>(cell.runs.size());
  const double wait_ms = cell.summary.pool_wait_ms.value_or(results::Percentiles()).mean;
  const double service_ms = cell.summary.service_ms.value_or(results::Percentiles()).mean;
  for (std::size_t i = 0; i < plays.size(); ++i) {
    PlayedScript& script = mix.scripts.emplace_back();
    const bool is_alone = cell.scripts.empty();
    const results::Counters& counters =
        is_alone ? cell.summary : static_cast<const results::Counters&>(cell.scripts[i]);
    for (const SoloPlay& play : plays[i]) {
      if (play.is_opaque) return std::nullopt;
      mix.hides_locks = mix.hides_locks || play.hides_locks;
    }
    if (counters.ended() == 0 || level_of(subject, cell, i) != "serializable" ||
        any_of(plays[i],
               [](const SoloPlay& play) { return play.is_deferrable && play.only_reads; }))
      continue;
    // A long wait for a connection drowns the scripts' own times.
    const double length_ms =
        is_alone || wait_ms > 3 * service_ms || cell.scripts[i].latency.empty()
            ? service_ms
            : std::max(to_milliseconds(cell.scripts[i].latency.mean()) - wait_ms, service_ms / 10);
    const auto attempts = static_cast<double>(counters.attempts());
    const auto connections = static_cast<double>(cell.connections);
    // A transaction does not overlap those of its own connection.
    script.rate = attempts / elapsed_ms * (connections - 1) / connections;
    script.length_ms = length_ms * static_cast<double>(counters.ended()) / attempts;
    script.retry_share = static_cast<double>(counters.retries) / attempts;
    script.only_reads =
        !has_writes(subject.task.scripts[i]) &&
        all_of(plays[i], [](const SoloPlay& play) { return play.is_whole && play.only_reads; });
    script.plays = std::move(plays[i]);
  }
  return ConflictModel(std::move(mix));
}

/// A change, in the parts of a value of --try.
struct PlanChange {
  Strings settings;
  Strings indexes;  ///< each as "ON t (a)"
  bool needs_trial = true;
};

const SoloStep& step_of(const ConflictModel& model, const Dependency& dependency) {
  const SoloStep* found = nullptr;
  for (const SoloPlay& play : model.mix().scripts[dependency.reader].plays) {
    for (const SoloStep& step : play.steps)
      found = step.statement == dependency.statement ? &step : found;
  }
  return *found;
}

bool has_index_only_scan(const ConflictModel& model, const std::vector<Dependency>& blamed) {
  return any_of(blamed, [&](const Dependency& each) {
    return has_text(step_of(model, each).plan.outline, "Index Only Scan");
  });
}

/// Changes that give the statements other plans, the most usual first.
std::vector<PlanChange> new_plans(const ConflictModel& model,
                                  const std::vector<Dependency>& blamed) {
  PlanChange btree;
  // It spreads any keys, and the planner takes it for a lookup unless the table is small.
  PlanChange hash{{}, {}, false};
  PlanChange setting;
  for (const Dependency& dependency : blamed) {
    const PlayedRelation& relation = model.mix().relations.at(dependency.relation);
    const QueryPlan& plan = step_of(model, dependency).plan;
    const auto spread = [&](const Strings& columns) {
      if (columns.size() == 1)
        add_once(hash.indexes,
                 fmt::format("ON {} USING hash ({})", dependency.pair.table, columns[0]));
    };
    if (dependency.pair.cause == "index_page") {
      spread(relation.columns);
      hash.needs_trial |= relation.columns.size() != 1 ||
                          !contains(plan.lookups, relation.bare_name) || relation.pages < 8;
    }
    if (dependency.pair.cause != "seq_scan") continue;
    add_once<std::string>(setting.settings, "enable_seqscan=off");
    hash.needs_trial |= plan.seq_scans.empty();
    for (const QueryPlan::Filtered& scan : plan.seq_scans) {
      if (scan.table != relation.bare_name) continue;
      Strings columns = scan.equal;
      if (!scan.ranges.empty()) add_once(columns, scan.ranges.front());
      if (!columns.empty())
        add_once(btree.indexes, fmt::format("ON {} ({})", relation.name, join(columns, ", ")));
      if (scan.ranges.empty()) spread(columns);
      hash.needs_trial |= !scan.is_lookup || scan.kept > 0.005 || relation.pages < 16;
    }
  }
  // The planner scans a small table even if it has an index.
  std::vector<PlanChange> changes = {btree, hash, setting, {setting.settings, btree.indexes}};
  if (!hash.indexes.empty() && has_index_only_scan(model, blamed)) {
    // It prefers such a scan to a hash index, once the table is vacuumed.
    changes[1].needs_trial = true;
    changes.push_back({{"enable_indexonlyscan=off"}, hash.indexes, hash.needs_trial});
  }
  return changes;
}

/// Plays the scripts again with the change in place.
std::optional<ConflictModel> model_with(const SoloSubject& subject, const results::Cell& cell,
                                        const PlanChange& remedy) {
  SoloSubject changed = subject;
  for (const std::string& setting : remedy.settings)
    changed.target.add_option(split(setting, '=').front(), split(setting, '=').back());
  SoloPlayer builder(subject);
  builder.session().query("SET statement_timeout = '10s'");
  Strings built;
  std::optional<ConflictModel> model;
  unless_it_fails([&] {
    for (const std::string& index : remedy.indexes) {
      const std::string name = fmt::format("pgconc_remedy_{:08x}", std::random_device()());
      builder.session().query(fmt::format("CREATE INDEX {} {}", name, index));
      built.push_back(
          builder.session()
              .query(fmt::format("SELECT oid::regclass FROM pg_class WHERE relname = '{}'", name))
              .text());
    }
    model = model_of(changed, cell);
  });
  if (!built.empty())
    builder.session().query("SET lock_timeout = 0; DROP INDEX " + join(built, ", "));
  return model;
}

/// The mean of the plays, by the share of each script.
template <typename Figure>
double cost_of(const ConflictModel& model, const Figure& figure) {
  double cost = 0;
  for (const PlayedScript& script : model.mix().scripts) {
    for (const SoloPlay& play : script.plays) {
      for (const SoloStep& step : play.steps)
        cost += script.rate * static_cast<double>(figure(step)) /
                static_cast<double>(script.plays.size());
    }
  }
  return cost;
}

/// Empty if a lock for each row would cost more than it saves.
Strings settings_against_promotion(const ConflictModel& model,
                                   const std::vector<Dependency>& blamed) {
  double rows = 0;
  for (const Dependency& dependency : blamed) {
    if (dependency.pair.cause != "promotion") continue;
    for (const SoloPlay& play : model.mix().scripts[dependency.reader].plays) {
      double read = 0;
      for (const SoloStep& step : play.steps) {
        for (const auto& entry : step.work) read += entry.second.read;
      }
      rows = std::max(rows, read);
    }
  }
  if (rows > 1000) return {};
  // No page holds more rows. The other setting also sizes the table of locks, which keeps those of
  // committed transactions for a while.
  int locks = 1024;
  while (locks < 8 * rows) locks *= 2;
  return {"max_pred_locks_per_page=300", fmt::format("max_pred_locks_per_transaction={}", locks)};
}

/// Empty unless some change would remove well over half of all retries.
std::string remedy_for(const SoloSubject& subject, const results::Cell& cell,
                       const ConflictModel& model, const Strings& causes) {
  const results::Summary& summary = cell.summary;
  const auto retries = static_cast<double>(summary.retries);
  const auto dependencies = static_cast<double>(summary.retries_by_cause.dependency);
  const auto would_work = [&](double failures) {
    return retries - dependencies + dependencies * failures / model.failures() <= 0.4 * retries;
  };
  // More locks, or one more index, cost a little in every transaction.
  const bool may_cost = retries >= 0.2 * static_cast<double>(summary.committed);
  const std::vector<Dependency> blamed = model.blamed(causes);
  // With so few, no test could show that they became fewer.
  if (retries < 40 || !would_work(model.failures(causes))) return {};

  Strings items;
  Strings removed;
  std::set<std::size_t> readers;
  for (const Dependency& dependency : blamed) {
    if (dependency.pair.cause != "read_only") continue;
    const std::string name = workloads::script_name(subject.task, dependency.reader);
    if (!workloads::obstacles_to_levels(subject.task).at(name).empty()) return {};
    add_once(items, name + std::string(plan::deferrable_clause));
    removed = {"read_only"};
    readers.insert(dependency.reader);
  }
  if (!model.gains_by_deferring(readers)) return {};

  if (contains(causes, "promotion") && may_cost) {
    const Strings settings = settings_against_promotion(model, blamed);
    results::add(items, settings);
    if (!settings.empty()) removed.emplace_back("promotion");
    // Such a scan locks the pages of the table, whatever the settings.
    if (!settings.empty() && has_index_only_scan(model, blamed))
      items.emplace_back("enable_indexonlyscan=off");
  }
  if (would_work(model.failures(removed))) return join(items, "; ");

  const auto buffers = [](const SoloStep& step) { return step.plan.buffers.value_or(0); };
  const auto seq_scans = [](const SoloStep& step) { return step.plan.seq_scans.size(); };
  const bool may_build = model.mix().may_write && all_of(blamed, [&](const Dependency& each) {
                           return model.mix().relations.at(each.relation).is_own;
                         });
  for (PlanChange remedy : new_plans(model, blamed)) {
    if (remedy.indexes.empty() ? remedy.settings.empty() : subject.task.source.built_in) continue;
    if (!remedy.indexes.empty() && !may_build) {
      Strings spread = removed;
      results::add(spread, {"seq_scan", "index_page"});
      if (remedy.needs_trial || !may_cost || !would_work(model.failures(spread))) continue;
    } else {
      const std::optional<ConflictModel> tried = model_with(subject, cell, remedy);
      if (!tried || !would_work(tried->failures(removed)) ||
          cost_of(*tried, buffers) > (may_cost ? 4 : 1) * cost_of(model, buffers))
        continue;
      // The planner makes a scan that it cannot avoid look so costly that it would compile the
      // plan.
      if (!remedy.settings.empty() && cost_of(*tried, seq_scans) > 0)
        remedy.settings.emplace_back("jit=off");
    }
    for (const std::string& setting : remedy.settings) add_once(items, setting);
    for (const std::string& index : remedy.indexes) items.push_back("CREATE INDEX " + index);
    return join(items, "; ");
  }
  return {};
}

}  // namespace

void take_plans(const SoloSubject& subject, results::Cell& cell) {
  unless_it_fails([&] {
    SoloPlayer player(subject);
    std::map<std::size_t, std::vector<QueryPlan>> plans;
    for (const auto& plays : player.play_all(plays_for_plans, time_for_plays, false)) {
      for (const SoloPlay& play : plays) {
        for (const SoloStep& step : play.steps) plans[step.statement].push_back(step.plan);
      }
    }
    if (plans.empty()) return;
    cell.statements.resize(player.statements().size());
    for (std::size_t i = 0; i < cell.statements.size(); ++i)
      cell.statements[i].name = player.statements()[i].name;
    for (auto& [statement, own] : plans) {
      sort_by(own, [](const QueryPlan& each) { return each.buffers; });
      const QueryPlan& typical = own[own.size() / 2];
      results::PartFindings& found = cell.statements[statement].of_cell;
      found.plan = typical.outline;
      found.scans = typical.scans;
      found.buffers = typical.buffers;
    }
  });
}

bool has_conflicts_to_explain(const results::Cell& cell) {
  const auto are_many = [&](const results::Counters& counters) {
    const results::RetryCauses& causes = counters.retries_by_cause;
    const std::int64_t count =
        causes.dependency + (cell.isolation == "serializable" ? causes.concurrent_update : 0);
    return count >= 20 && 100 * count >= counters.ended();
  };
  return are_many(cell.summary) || any_of(cell.scripts, are_many);
}

void explain_conflicts(const SoloSubject& subject, results::Cell& cell) {
  unless_it_fails([&] {
    const std::optional<ConflictModel> model = model_of(subject, cell);
    if (!model) return;
    const results::RetryCauses& retries = cell.summary.retries_by_cause;
    const auto add = [&](const results::ConflictPair& pair) {
      constexpr std::size_t most_pairs = 12;
      const auto is_same = [&](const results::ConflictPair& known) {
        return std::tie(known.cause, known.reader, known.writer, known.table) ==
               std::tie(pair.cause, pair.reader, pair.writer, pair.table);
      };
      if (cell.conflicts.size() < most_pairs && none_of(cell.conflicts, is_same))
        cell.conflicts.push_back(pair);
    };
    // Those that want the same row also meet each other's predicate locks.
    const bool has_dependencies = retries.dependency >= retries.concurrent_update;
    const Strings causes = has_dependencies ? model->needless_causes() : Strings();
    if (has_dependencies && (!causes.empty() || !model->mix().hides_locks)) {
      for (const Dependency& dependency : model->blamed(causes)) add(dependency.pair);
    }
    if (2 * retries.concurrent_update >= retries.dependency) {
      for (const results::ConflictPair& pair : model->shared_writes()) add(pair);
    }
    const plan::Conditions& conditions = subject.cell.conditions;
    // The test has this cell as its baseline, under the name of no change.
    if (causes.empty() || conditions.text(plan::try_axis) != "none" ||
        !subject.task.source.indexed_task.empty())
      return;
    cell.remedy = remedy_for(subject, cell, *model, causes);
    if (!model->mix().needs_users_own || subject.ownership.has_database ||
        subject.task.source.built_in)
      return;
    if (!cell.remedy.empty()) {
      db::Target source = subject.witness.target();
      source.set("dbname", subject.witness.query("SELECT current_database()").text());
      cell.copy_from = source.shown();
    } else if (contains(causes, "seq_scan") || contains(causes, "index_page")) {
      cell.notes.emplace_back(
          "pgconc tries no index on your own tables. With --copy-from it looks for one that ends "
          "the retries");
    }
  });
}

}  // namespace pgconc::bench
