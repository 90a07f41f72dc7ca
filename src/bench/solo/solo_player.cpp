#include "solo_player.hpp"

#include <fmt/format.h>

#include <regex>

#include <utility>

#include "pgconc/db/server.hpp"
#include "pgconc/sql/facts.hpp"
#include "pgconc/sql/rewrite.hpp"

namespace pgconc::bench {
namespace {

constexpr std::int64_t most_solo_clients = 32;
constexpr double most_rows_read = 100;

/// The play cannot go on without what this statement would have done.
struct EndOfPlay {};

class SessionRows final : public engine::RowView {
 public:
  explicit SessionRows(const db::Rows& rows) : rows_(rows) {}

  int count() const override { return static_cast<int>(rows_.rows.size()); }
  std::int64_t total() const override { return count(); }
  int columns() const override { return static_cast<int>(rows_.columns.size()); }
  const char* name(int column) const override { return rows_.columns[column].name.c_str(); }
  const char* value(int row, int column) const override {
    const std::optional<std::string>& text = rows_.rows[row][column];
    return text ? text->c_str() : nullptr;
  }

 private:
  const db::Rows& rows_;
};

Strings literals_of(const engine::StatementCall& request) {
  Strings literals;
  for (int i = 0; i < request.value_count; ++i)
    literals.push_back(request.values[i] == nullptr ? "NULL" : db::quote(request.values[i]));
  return literals;
}

std::string lock_name(std::int64_t relation, const std::string& place) {
  return fmt::format("{}/{}", relation, place);
}

}  // namespace

SoloPlayer::SoloPlayer(const SoloSubject& subject)
    : subject_(subject),
      protocol_(subject.cell.load.protocol),
      session_(std::in_place, subject.target, &subject.stop),
      clients_(std::min(subject.cell.load.clients, most_solo_clients)) {
  // Compiling a plan takes long, and changes nothing that is asked here.
  session_->query("SET statement_timeout = '2s'; SET lock_timeout = '200ms'; SET jit = off");
  guard_.emplace(*session_, subject.ownership);
  plan::Load load;
  load.clients = static_cast<std::int64_t>(clients_);
  // Every cell of every job gets the same values, so that their plans can be compared.
  constexpr std::uint64_t seed = 0x5010;
  workload_ = subject.task.driver.make_workload(
      subject.task, workloads::variables_of(subject.cell.conditions), load, seed);
  executor_ = workload_->make_executor(*this);
}

SoloPlayer::~SoloPlayer() {
  try {
    // Its scans are reported as it exits, and must not be taken for the next run's.
    db::close_and_await(session_, subject_.witness);
  } catch (const std::runtime_error&) {
    // The next run meets the same trouble, and reports it.
  }
}

std::vector<std::vector<SoloPlay>> SoloPlayer::play_all(std::size_t count, Duration time,
                                                        bool with_locks) {
  with_locks_ = with_locks;
  std::vector<std::vector<SoloPlay>> plays(workload_->kinds().size());
  const TimePoint end = Clock::now() + time;
  for (std::size_t round = 0; round < count && guard_->may_plan(); ++round) {
    for (std::size_t script = 0; script < plays.size() && Clock::now() < end; ++script) {
      // One that took too long would do so again.
      if (subject_.task.source.scripts[script].weight > 0 &&
          (plays[script].empty() || plays[script].back().is_whole || with_locks))
        plays[script].push_back(play(script, round % clients_));
    }
  }
  return plays;
}

SoloPlay SoloPlayer::play(std::size_t script, std::size_t client) {
  using Outcome = engine::Attempt::Outcome;
  play_ = {client};
  seen_locks_ = held_locks_ = {};
  pipeline_.reset();
  // Only the draw by weight chooses a script, and leaves its inputs their distribution.
  for (int draws = 0; executor_->begin(client) != script; ++draws) {
    if (draws == 10'000'000) return {client, {}, false};
  }
  const db::Transaction never_committed(*session_, with_locks_
                                                       ? "ISOLATION LEVEL SERIALIZABLE READ WRITE"
                                                       : "ISOLATION LEVEL READ COMMITTED");
  // One that is read-only from its start takes no predicate locks on a quiet server.
  session_->query(guard_->may_write() ? "SET TRANSACTION READ WRITE"
                                      : "SELECT; SET TRANSACTION READ ONLY");
  if (with_locks_) counts_ = read_counts();
  // It may lack the rows of a write that was only planned, and then the load goes further.
  const auto end_early = [this] { play_.is_opaque |= !std::exchange(play_.is_whole, false); };
  try {
    Outcome outcome = Outcome::paused;
    while (outcome == Outcome::paused) outcome = executor_->run(client).outcome;
    if (outcome != Outcome::committed) end_early();
  } catch (const db::ConnectionError&) {
    throw;
  } catch (const RunError&) {
    end_early();  // as when \gset finds that the load has used its rows up
  }
  keep_lasting_locks();
  return std::move(play_);
}

engine::Reply SoloPlayer::execute(const engine::StatementCall& request, engine::RowReader* reader) {
  try {
    send(request, reader);
    return {};
  } catch (const db::SqlError&) {
  } catch (const EndOfPlay&) {
  }
  return {engine::Reply::Status::error};
}

void SoloPlayer::queue(const engine::StatementCall& request, engine::RowReader* reader) {
  if (pipeline_.value().ok()) pipeline_ = execute(request, reader);
}

engine::Reply SoloPlayer::end_pipeline() {
  return std::exchange(pipeline_, std::nullopt).value();
}

void SoloPlayer::send(const engine::StatementCall& request, engine::RowReader* reader) {
  const engine::WorkloadStatement& statement = statements()[request.statement];
  // A pasted value may bring statements of its own.
  const std::vector<sql::Statement> parts =
      request.text != nullptr ? sql::classify(request.text) : statement.parts;
  if (parts.empty()) return;
  if (parts.size() > 1) throw EndOfPlay();
  const sql::Statement& part = parts.front();
  if (delimits(part.role) || part.role == sql::Role::set_transaction) {
    play_.is_deferrable = play_.is_deferrable || part.modes.deferrable == sql::Modes::Switch::on;
    return;
  }
  const std::string command(part.command());
  if (contains(
          Strings{"select", "insert", "update", "delete", "merge", "with", "values", "table", "("},
          command))
    return send_query(request, part, reader);
  const bool has_code = contains(Strings{"call", "do", "lock"}, command);
  if (has_code && !guard_->allows_all()) play_.is_opaque = true;
  if (has_code ? play_.is_opaque
               : !contains(Strings{"set", "savepoint", "release"}, command) &&
                     part.role != sql::Role::rollback_to_savepoint)
    throw EndOfPlay();
  const Strings literals = literals_of(request);
  const db::Rows rows = session_->query(text_of(request));
  if (reader != nullptr) reader->read(SessionRows(rows));
  if (has_code && with_locks_)
    observe(play_.steps.emplace_back(SoloStep{request.statement, literals, literals}));
}

void SoloPlayer::send_query(const engine::StatementCall& request, const sql::Statement& part,
                            engine::RowReader* reader) {
  const sql::Facts facts(part);
  const auto is_servers = [](const std::string& name) { return starts_with(name, "pg_"); };
  // As pg_sleep and advisory locks, which have no plan to speak of.
  if (reader == nullptr && facts.tables.empty() && all_of(facts.functions, is_servers)) return;
  SoloStep& step = play_.steps.emplace_back(SoloStep{request.statement, literals_of(request)});
  for (const sql::Predicate& predicate : facts.predicates) {
    if (predicate.parameter > 0 && predicate.parameter <= step.values.size())
      step.keys.push_back(step.values[predicate.parameter - 1]);
    if (request.text != nullptr) step.keys.push_back(predicate.constant);
  }
  if (request.text != nullptr) step.values = step.keys;
  if (facts.tables.empty()) step.keys = step.values;

  // The planner may call a function that is declared stable, and is not.
  session_->query("SAVEPOINT pgconc_solo; SET LOCAL transaction_read_only = on");
  const std::string command = command_for(request);
  step.plan = read_query_plan(session_->query("EXPLAIN (FORMAT JSON) " + command).text());
  const SoloGuard::Verdict verdict = guard_->judge(
      command, request.text != nullptr ? request.text : statements()[request.statement].sql,
      part.writes);
  if (verdict != SoloGuard::Verdict::runs) {
    play_.is_whole = false;
    const bool was_opaque = std::exchange(play_.is_opaque, true);
    const bool is_opaque = verdict == SoloGuard::Verdict::opaque;
    if (reader != nullptr && (is_opaque || !facts.tables.empty())) throw EndOfPlay();
    if (!is_opaque) stand_in(request, step, reader);
    play_.is_opaque = was_opaque || is_opaque;
  }
  const char* const undo = "ROLLBACK TO pgconc_solo; RELEASE pgconc_solo";
  session_->query(undo);
  if (verdict != SoloGuard::Verdict::runs) return;
  // EXPLAIN gives no rows, so a statement whose result is needed runs twice.
  if (reader != nullptr) session_->query("SAVEPOINT pgconc_solo");
  step.plan = read_query_plan(
      session_->query("EXPLAIN (ANALYZE, BUFFERS, TIMING OFF, FORMAT JSON) " + command).text());
  if (reader != nullptr) {
    // Unlike the load's connections, a session holds all of a result.
    if (step.plan.rows > most_rows_read) throw EndOfPlay();
    session_->query(undo);
    reader->read(SessionRows(session_->query(command)));
  }
  if (with_locks_) observe(step);
}

/// Fills in what a statement that may not run would have done, from its plan and the locks that
/// planning took. The transaction is read-only meanwhile.
void SoloPlayer::stand_in(const engine::StatementCall& request, SoloStep& step,
                          engine::RowReader* reader) {
  if (reader != nullptr) {
    static const std::regex draw(R"((?:pg_catalog\.)?nextval\s*\(((?:[^()]|\([^()]*\))+)\))",
                                 std::regex::icase);
    const std::string next = fmt::format("({} + pg_sequence_last_value($1))", ++drawn_);
    reader->read(SessionRows(session_->query(std::regex_replace(text_of(request), draw, next))));
  }
  const QueryPlan& plan = step.plan;
  for (const db::Record& table : session_->records(
           "SELECT DISTINCT oid, relname FROM pg_locks JOIN pg_class ON oid = relation "
           "WHERE pid = pg_backend_pid() AND oid >= 16384 AND relkind = 'r'")) {
    const std::int64_t oid = *touched_.insert(table.integer()).first;
    if (plan.changes.count(table.text(1)) > 0)
      step.work[oid].changed = plan.changes.at(table.text(1));
    for (const QueryPlan::Filtered& scan : plan.seq_scans) {
      if (scan.table != table.text(1)) continue;
      step.locks[oid].is_whole = true;
      step.work[oid].seq_scans = 1;
      step.work[oid].read = scan.planned_rows;
    }
  }
  if (any_of(plan.scans, [](const results::TableScan& scan) { return !scan.index.empty(); }))
    play_.hides_locks = true;
}

/// With its values in place of its parameters.
std::string SoloPlayer::text_of(const engine::StatementCall& request) const {
  if (request.text != nullptr) return request.text;
  const Strings literals = literals_of(request);
  const sql::ParameterSplit split = sql::split_at_parameters(statements()[request.statement].sql);
  std::string text(split.pieces[0]);
  for (std::size_t i = 0; i < split.numbers.size(); ++i) {
    if (split.numbers[i] == 0 || split.numbers[i] > literals.size()) throw EndOfPlay();
    text.append(literals[split.numbers[i] - 1]).append(split.pieces[i + 1]);
  }
  return text;
}

std::string SoloPlayer::command_for(const engine::StatementCall& request) {
  if (request.text != nullptr) return request.text;
  const Strings literals = literals_of(request);
  const std::string name = fmt::format("pgconc_solo_{}", request.statement);
  std::string command =
      "EXECUTE " + name + (literals.empty() ? "" : " (" + join(literals, ", ") + ")");
  const bool is_reused = protocol_ == plan::Protocol::prepared;
  if (prepared_.count(request.statement) > 0) {
    if (is_reused) return command;
    session_->query("DEALLOCATE " + name);
    prepared_.erase(request.statement);
  }
  session_->query(fmt::format("PREPARE {} AS {}", name, statements()[request.statement].sql));
  prepared_.insert(request.statement);
  // After five plans for the values at hand the server may settle on a generic one, as in the load.
  for (int i = 0; is_reused && i < 5; ++i) session_->query("EXPLAIN " + command);
  return command;
}

SoloPlayer::Counts SoloPlayer::read_counts() {
  const db::Records rows = session_->records(R"(
      SELECT oid, pg_stat_get_xact_numscans(oid),
             (SELECT sum(pg_stat_get_xact_tuples_returned(indexrelid)) FROM pg_index
              WHERE indrelid = c.oid),
             pg_stat_get_xact_tuples_inserted(oid),
             pg_stat_get_xact_tuples_updated(oid) + pg_stat_get_xact_tuples_deleted(oid),
             pg_stat_get_xact_tuples_updated(oid) - pg_stat_get_xact_tuples_hot_updated(oid)
      FROM pg_class c WHERE oid >= 16384 AND relkind = 'r')");
  Counts counts;
  for (const db::Record& row : rows)
    counts[row.integer()] = {row.number(1), row.number(2), row.number(3), row.number(4),
                             row.number(5)};
  return counts;
}

void SoloPlayer::observe(SoloStep& step) {
  Counts before = std::exchange(counts_, read_counts());
  for (const auto& [table, now] : counts_) {
    const TableWork& then = before[table];
    const TableWork work{now.seq_scans - then.seq_scans, now.read - then.read,
                         now.inserted - then.inserted, now.changed - then.changed,
                         now.moved - then.moved};
    if (work.seq_scans + work.read + work.inserted + work.changed > 0)
      step.work[*touched_.insert(table).first] = work;
  }
  const db::Records rows = session_->records(
      "SELECT relation, mode, concat_ws(',', page, tuple) FROM pg_locks "
      "WHERE pid = pg_backend_pid() AND relation >= 16384 AND mode <> 'AccessShareLock'");
  held_locks_.clear();
  for (const db::Record& row : rows) {
    if (row.text(1) != "SIReadLock") {
      play_.only_reads = false;
      continue;
    }
    const std::string place = row.text(2);
    const std::string name = *held_locks_.insert(lock_name(row.integer(), place)).first;
    if (!seen_locks_.insert(name).second) continue;
    PredicateLocks& locks = step.locks[*touched_.insert(row.integer()).first];
    if (place.empty()) locks.is_whole = true;
    if (!place.empty()) (contains(place, ',') ? locks.rows : locks.pages).insert(place);
  }
}

/// The server drops the lock on a row that the transaction then writes, and those that it promotes.
void SoloPlayer::keep_lasting_locks() {
  for (SoloStep& step : play_.steps) {
    for (auto& [relation, locks] : step.locks) {
      for (std::set<std::string>* places : {&locks.pages, &locks.rows}) {
        for (auto place = places->begin(); place != places->end();)
          place =
              held_locks_.count(lock_name(relation, *place)) > 0 ? ++place : places->erase(place);
      }
    }
  }
}

std::map<std::int64_t, PlayedRelation> SoloPlayer::relations() {
  constexpr const char* sql = R"(
      SELECT c.oid, coalesce(pg_partition_root(c.oid), c.oid::regclass), relname, owner, {1}, pages,
             CASE WHEN reltuples > 0 AND relpages > 0 THEN reltuples ELSE pages * 50 END,
             (SELECT string_agg(pg_get_indexdef(c.oid, n, true), E'\n' ORDER BY n)
              FROM generate_series(1, indnkeyatts) AS n, pg_am a
              WHERE a.oid = relam AND amname = 'btree')
      FROM pg_class c LEFT JOIN pg_index ON indexrelid = c.oid, coalesce(indrelid, c.oid) AS owner,
           greatest(pg_relation_size(c.oid) / current_setting('block_size')::int, 1) AS pages
      WHERE c.oid = ANY('{{{0}}}')
         OR c.oid IN (SELECT indrelid FROM pg_index WHERE indexrelid = ANY('{{{0}}}')))";
  std::map<std::int64_t, PlayedRelation> relations;
  for (const db::Record& row : session_->records(
           fmt::format(sql, fmt::join(touched_, ","),
                       guard_->owns("coalesce(pg_partition_root(owner)::oid, owner)")))) {
    relations[row.integer()] = {row.text(1),
                                row.text(2),
                                row.integer(3),
                                row.is_true(4),
                                row.number(5),
                                row.number(6),
                                row.has(7) ? split(row.text(7), '\n') : Strings()};
  }
  return relations;
}

}  // namespace pgconc::bench
