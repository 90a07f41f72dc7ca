#include "scenes.hpp"

#include <fmt/chrono.h>

#include <set>

#include "pgconc/sql/rewrite.hpp"
#include "sampler.hpp"

namespace pgconc::observe {
namespace {

using namespace std::chrono_literals;
using results::BlockedSession;

constexpr const char* sessions_sql = R"(
    SELECT pid, application_name, state, wait_event_type, wait_event,
           extract(epoch FROM now() - xact_start) * 1000, left(query, 400)
    FROM pg_stat_get_activity(NULL) WHERE pid <> pg_backend_pid() AND datid IS NOT NULL
      AND coalesce(backend_type, 'client backend') IN ('client backend', 'autovacuum worker'))";
enum SessionColumn { session_pid, program, session_state, wait_type, wait_name, age, last_query };

/// Each call of pg_blocking_pids locks the server's whole table of locks, so one waiter of each
/// queue stands for all. pg_locks hides nothing from any role.
constexpr const char* queues_sql = R"(
    SELECT array_to_string(pids, ' '), array_to_string(pg_blocking_pids(pids[1]), ' '),
           CASE WHEN locktype IN ('tuple', 'transactionid', 'spectoken') THEN 'a row'
                WHEN locktype = 'virtualxid' THEN 'its end'
                WHEN locktype = 'advisory' THEN 'advisory lock'
                WHEN locktype <> 'relation' THEN locktype || ' lock'
                WHEN database IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
                THEN relation::regclass::text ELSE 'a table' END
    FROM (SELECT array_agg(pid ORDER BY pid) AS pids, locktype, database, relation
          FROM pg_locks WHERE NOT granted
          GROUP BY locktype, database, relation, page, tuple, virtualxid, transactionid::text,
                   classid, objid, objsubid, mode
          ORDER BY count(*) DESC LIMIT 40) AS queues)";

std::string shape_in(const db::Record& session) {
  return one_line(sql::without_values(session.text(last_query)));
}

class TreeBuilder {
 public:
  TreeBuilder(const db::Records& queues, const db::Records& activity) {
    for (const db::Record& row : activity) rows_[row.integer(session_pid)] = &row;
    for (const db::Record& row : queues) {
      for (const std::int64_t pid : pids_in(row.text())) queue_of_[pid] = queues_.size();
      queues_.push_back({pids_in(row.text()), pids_in(row.text(1)), row.text(2)});
    }
    for (std::size_t i = 0; i < queues_.size(); ++i) {
      std::vector<std::int64_t>& holders = queues_[i].holders;
      erase_if(holders, [&](std::int64_t pid) { return waits(pid) && queue_of_[pid] == i; });
      sort_by(holders, [&](std::int64_t pid) {
        return std::pair(waits(pid), -session(pid).transaction_ms.value_or(0));
      });
    }
    for (const Queue& queue : queues_) {
      if (!queue.holders.empty()) heads_.insert(queue.holders.front());
    }
  }

  /// The longest queue comes first. A deadlock has no root, so it starts anywhere.
  std::vector<BlockedSession> build() {
    for (const bool needs_root : {true, false}) {
      for (const Queue& queue : queues_) {
        if (queue.is_drawn || queue.holders.empty() || (needs_root && waits(queue.holders[0])))
          continue;
        draw(session(queue.holders.front()));
      }
    }
    return std::move(tree_);
  }

 private:
  struct Queue {
    std::vector<std::int64_t> waiters;
    std::vector<std::int64_t> holders;  ///< the one to blame first
    std::string awaited;
    bool is_drawn = false;
  };

  bool waits(std::int64_t pid) const { return queue_of_.count(pid) > 0; }

  BlockedSession session(std::int64_t pid) const {
    BlockedSession found{pid};
    if (waits(pid)) found.awaited = queues_[queue_of_.at(pid)].awaited;
    // pg_blocking_pids gives zero for it.
    if (pid == 0) found.state = "prepared transaction";
    if (const auto row = rows_.find(pid); row != rows_.end()) {
      found.application = row->second->text(program);
      found.state = row->second->text(session_state);
      found.transaction_ms = to_number(row->second->text(age));
    }
    return found;
  }

  /// A waiter that blocks others has a line of its own. The oldest of the rest stands for them.
  void draw(BlockedSession holder) {
    if (const auto row = rows_.find(holder.pid); row != rows_.end() && !holder.state.empty()) {
      holder.query = one_line(row->second->text(last_query));
      holder.shape = shape_in(*row->second);
    }
    tree_.push_back(holder);
    for (Queue& queue : queues_) {
      if (queue.holders.empty() || queue.holders[0] != holder.pid ||
          std::exchange(queue.is_drawn, true))
        continue;
      std::vector<BlockedSession> lines;
      std::vector<BlockedSession> rest;
      for (const std::int64_t pid : queue.waiters)
        (heads_.count(pid) > 0 ? lines : rest).push_back(session(pid));
      if (!rest.empty()) {
        lines.push_back(
            *greatest_by(rest, [](const BlockedSession& each) { return each.transaction_ms; }));
        lines.back().alike = static_cast<std::int64_t>(rest.size()) - 1;
      }
      for (BlockedSession& line : lines) {
        line.depth = holder.depth + 1;
        line.other_holders = count_if(
            queue.holders, [&](std::int64_t pid) { return pid != holder.pid && !waits(pid); });
        draw(std::move(line));
      }
    }
  }

  std::map<std::int64_t, const db::Record*> rows_;
  std::vector<Queue> queues_;
  std::map<std::int64_t, std::size_t> queue_of_;
  std::set<std::int64_t> heads_;
  std::vector<BlockedSession> tree_;
};

}  // namespace

Scenes::Scenes(db::Session& session)
    : activity_(session, "sessions", sessions_sql), queues_(session, "queues", queues_sql) {}

std::shared_ptr<const results::Scene> Scenes::look() {
  const TimePoint now = Clock::now();
  const std::int64_t seconds = last_second_ ? (now - *last_second_) / 1s : 1;
  if (seconds == 0) return nullptr;
  last_second_ = last_second_ ? *last_second_ + seconds * 1s : now;

  const db::Records activity = activity_.run();
  scene_.time = fmt::format("{:%T}", fmt::localtime(std::time(nullptr)));
  add_second(activity, std::min<std::size_t>(seconds, results::Scene::seconds_kept));
  const bool may_wait =
      scene_.hidden > 0 ||
      any_of(scene_.seconds.back(), [](const results::Wait& wait) { return wait.type == "Lock"; });
  scene_.tree = TreeBuilder(may_wait ? queues_.run() : db::Records(), activity).build();

  StatementWaits total;
  for (const StatementWaits& second : statements_) {
    for (const auto& [shape, waits] : second) results::merge_waits(total[shape], waits);
  }
  scene_.statements.clear();
  for (const auto& [shape, waits] : total) {
    results::WaitingStatement& statement =
        scene_.statements.emplace_back(results::WaitingStatement{shape, waits.front()});
    for (const results::Wait& wait : waits) statement.seconds += static_cast<double>(wait.samples);
  }
  sort_by(scene_.statements, [](const auto& each) { return -each.seconds; });
  return std::make_shared<const results::Scene>(scene_);
}

/// A look also stands for the seconds that passed without one.
void Scenes::add_second(const db::Records& activity, std::size_t times) {
  results::Waits busy;
  StatementWaits statements;
  scene_.backends = static_cast<std::int64_t>(activity.size());
  scene_.hidden = 0;
  for (const db::Record& row : activity) {
    if (starts_with(row.text(last_query), "<insufficient")) ++scene_.hidden;
    const std::optional<results::Wait> wait = wait_of(row, session_state);
    if (wait) busy.push_back(*wait);
    if (row.text(session_state) == "active" && row.has(wait_type))
      results::merge_waits(statements[shape_in(row)], {busy.back()});
  }
  results::Waits merged;
  results::merge_waits(merged, busy);
  scene_.seconds.insert(scene_.seconds.end(), times, merged);
  statements_.insert(statements_.end(), times, statements);
  while (statements_.size() > results::Scene::seconds_kept) {
    scene_.seconds.pop_front();
    statements_.pop_front();
  }
}

}  // namespace pgconc::observe
