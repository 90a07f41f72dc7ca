#include "blockers.hpp"

#include <fmt/core.h>

#include "pgconc/sql/rewrite.hpp"
#include "pgconc/sql/statement.hpp"

namespace pgconc::observe {
namespace {

/// Each call of pg_blocking_pids locks the server's whole table of locks, so only four waiters are
/// followed, and few of those ahead of each. The last column is for the waiters that were drawn.
constexpr const char* chains_sql = R"(
    WITH RECURSIVE activity AS MATERIALIZED (
      SELECT pid, wait_event_type, wait_event, state, application_name, query, {0} AS chosen,
             xact_start, state LIKE 'idle%' AND now() - state_change > '250 ms' AS is_idle
      FROM pg_stat_get_activity(NULL)),
    chain (pid, holders, depth) AS (
      (SELECT pid, pg_blocking_pids(pid), 0 FROM activity
       WHERE chosen AND wait_event_type = 'Lock' ORDER BY random() LIMIT 4)
      UNION SELECT holder, pg_blocking_pids(holder), depth + 1
      FROM chain, unnest(holders[1:2]) AS holder WHERE depth < 4)
    SELECT pid, array_to_string(holders, ' '), wait_event, state, application_name, query, chosen,
           depth = 0, is_idle, pid || ' ' || xact_start
    FROM chain LEFT JOIN activity USING (pid) ORDER BY depth)";

/// Those with a snapshot or an id of their own hold vacuum back, in this database.
constexpr const char* snapshots_sql = R"(
    SELECT pid, state, application_name, query, extract(epoch FROM now() - xact_start) * 1000,
           greatest(age(backend_xmin), age(backend_xid)) AS behind
    FROM pg_stat_get_activity(NULL)
    WHERE datid = (SELECT oid FROM pg_database WHERE datname = current_database())
      AND usesysid IS NOT NULL AND pid <> pg_backend_pid() AND NOT ({})
    ORDER BY behind DESC NULLS LAST LIMIT 1)";

/// Without its values and comments, so that like queries are one, and no user's data is kept.
std::string shape_of(const std::string& query) {
  return one_line(sql::without_values(query), 200);
}

std::string lock_of(const std::string& event) {
  if (event == "tuple" || event == "transactionid" || starts_with(event, "spec")) return "row";
  if (event == "relation") return "table";
  return event == "advisory" ? event : "other";
}

/// Of several, the one that its query names.
std::string table_among(const Strings& tables, const std::string& query) {
  const std::string named = split(sql::table_clause(query), ' ').back();
  const std::string bare = to_lower(replace_all(split(named, '.').back(), "\"", ""));
  if (tables.size() == 1) return tables.front();
  auto* const found =
      first_where(tables, [&](const std::string& table) { return to_lower(table) == bare; });
  return found != nullptr ? *found : tables.empty() ? bare : "";
}

}  // namespace

std::vector<std::int64_t> pids_in(const std::string& list) {
  std::vector<std::int64_t> pids;
  for (const std::string& word : split(list, ' ')) {
    if (const std::optional<std::int64_t> pid = to_integer(word)) pids.push_back(*pid);
  }
  return pids;
}

Blockers::Blockers(db::Session& session, const ObservedRun& subject, const std::string& chosen)
    : identify_(subject.identify),
      chains_(session, "chains", fmt::format(chains_sql, chosen)),
      snapshots_(session, "snapshots",
                 fmt::format(snapshots_sql, subject.identify ? chosen : "false")) {}

results::Party Blockers::party_of(const Backend& backend, const std::string& lock,
                                  const std::string& table) const {
  Sighting sighting = backend.sighting;
  sighting.lock = lock;
  sighting.table = table;
  if (std::optional<results::Party> own = identify_ ? identify_(sighting) : std::nullopt)
    return *own;
  const char* const role = backend.is_chosen ? "load" : "outside";
  const std::string shape = shape_of(sighting.query);
  return {role, {}, "", {}, sighting.pid, backend.application, shape, backend.state};
}

/// Of those that the last in `path` waits for, the one nearest to the head. Null at the head.
const Blockers::Backend* Blockers::next_after(const std::vector<const Backend*>& path,
                                              const Backends& backends) {
  const auto distance = [](const Backend& backend) {
    return std::pair(backend.sighting.is_waiting, backend.event == "tuple");
  };
  const Backend* next = nullptr;
  for (const std::int64_t pid : path.back()->holders) {
    const auto holder = backends.find(pid);
    if (holder == backends.end() || contains(path, &holder->second)) continue;
    if (next == nullptr || distance(holder->second) < distance(*next)) next = &holder->second;
  }
  return next;
}

/// Nothing if the wait ended while it was being traced.
std::optional<results::Blocking> Blockers::trace(const Backend& waiter, const Backends& backends,
                                                 const std::string& table) const {
  results::Blocking blocking{"wait", party_of(waiter), {}, {}, lock_of(waiter.event)};
  if (blocking.lock != "advisory") blocking.table = table;
  std::vector<const Backend*> path = {&waiter};
  std::vector<const Backend*> chain;
  while (const Backend* const next = next_after(path, backends)) {
    // Those ahead in the queue for a row hold nothing that the last one wants, but their turn.
    const bool only_queues = next->sighting.is_waiting &&
                             (path.back()->event == "tuple" ||
                              (path.back()->event == "advisory" && next->event == "advisory"));
    if (!only_queues) chain.push_back(next);
    path.push_back(next);
  }
  if (chain.empty()) return std::nullopt;
  for (const Backend* backend : chain) {
    const bool is_first = backend == chain.front();
    blocking.via.push_back(
        party_of(*backend, is_first ? blocking.lock : "other", is_first ? blocking.table : ""));
  }
  // In a watch, the holders of a hot row come and go. Any other is one session, to be named.
  if (!identify_ && (chain.back()->lingers || blocking.lock == "table"))
    blocking.via.back().role = "outside";
  // Among the load's own scripts, the one that holds the lock is the one to look at.
  if (blocking.via.back().role == "load" && blocking.lock != "table") blocking.via.resize(1);
  blocking.holder = blocking.via.back();
  blocking.via.pop_back();
  return blocking;
}

void Blockers::poll(std::int64_t waiting, const std::map<std::int64_t, Strings>& tables) {
  enum Column { pid, holders, event, state, application, query, chosen, drawn, idle, transaction };
  Backends backends;
  std::vector<std::int64_t> waiters;
  const TimePoint now = Clock::now();
  const std::map<std::string, TimePoint> known_heads = std::exchange(heads_, {});
  for (const db::Record& row : chains_.run()) {
    Backend backend{{row.integer(pid), row.text(query)},
                    pids_in(row.text(holders)),
                    row.text(event),
                    row.text(state),
                    row.text(application),
                    row.is_true(chosen)};

    backend.sighting.is_waiting = !backend.holders.empty();
    backend.lingers = row.is_true(idle);
    if (const std::string name = row.text(transaction);
        !backend.sighting.is_waiting && !name.empty()) {
      const auto known = known_heads.find(name);
      heads_[name] = known == known_heads.end() ? now : known->second;
      backend.lingers = backend.lingers || now - heads_[name] > std::chrono::milliseconds(700);
    }
    if (row.is_true(drawn)) waiters.push_back(backend.sighting.pid);
    backends.emplace(backend.sighting.pid, std::move(backend));
  }
  std::vector<results::Blocking> found;
  for (const std::int64_t number : waiters) {
    const Backend& waiter = backends.at(number);
    const auto own = tables.find(number);
    const std::string table =
        table_among(own == tables.end() ? Strings() : own->second, waiter.sighting.query);
    if (std::optional<results::Blocking> blocking = trace(waiter, backends, table))
      found.push_back(std::move(*blocking));
  }
  // Those that were traced stand for all that wait.
  for (results::Blocking& blocking : found) {
    remainder_ += static_cast<double>(waiting) / static_cast<double>(found.size());
    blocking.count = static_cast<std::int64_t>(remainder_ + 1e-9);
    remainder_ -= static_cast<double>(blocking.count);
    if (blocking.count > 0) results::add(blocking_, {blocking});
  }
}

void Blockers::poll_snapshots() {
  enum Column { pid, state, application, query, age_ms, behind };
  for (const db::Record& row : snapshots_.run()) {
    if (row.integer(behind) <= (old_snapshot_ ? old_snapshot_->transactions : 0)) return;
    const Backend holder{
        {row.integer(pid), row.text(query)}, {}, "", row.text(state), row.text(application)};
    old_snapshot_ = {party_of(holder), row.number(age_ms), row.integer(behind)};
  }
}

void Blockers::finish(results::Observation& observation) const {
  observation.add_blocking(blocking_);
  observation.old_snapshot = old_snapshot_;
}

}  // namespace pgconc::observe
