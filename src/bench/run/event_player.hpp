#pragma once

#include "pgconc/db/plain_connection.hpp"
#include "pgconc/engine/engine.hpp"
#include "pgconc/observe/event_locks.hpp"
#include "pgconc/workloads/event_script.hpp"

namespace pgconc::bench {

/// What the events of a run are played with.
struct EventSetting {
  db::Target target;  ///< past any pooler that pgconc can avoid
  results::Settings settings;
  workloads::Variables variables;
  std::uint64_t seed = 0;
  Duration lock_patience{};  ///< a script that waits longer for one lock is given up
  observe::Identify identify;
};

/// Plays the script of an event once, as psql would, and records each statement with its locks.
class EventPlayer final : workloads::EventScript::Server {
 public:
  /// Connects, and meets `load`. All must outlast it. Throws `RunError` or `Interrupted`.
  EventPlayer(const workloads::EventScript& script, const EventSetting& setting,
              engine::TimedRun& load, const Stop& stop);

  /// Fills in the statements and any error, and disconnects. Times count from `origin`.
  void play(TimePoint origin, results::Event& event);

  const std::vector<results::Blocking>& deadlocks() const { return deadlocks_; }

 private:
  db::Rows execute(std::size_t command, const std::string& sql) override;
  void sleep(Duration length) override;
  void set_pipeline(bool is_open) override;

  db::Rows send(const std::string& sql, const std::string* input = nullptr);
  void await_answer(pg_conn* native, TimePoint sent);
  [[noreturn]] void fail(const pg_result* result);
  bool in_transaction();
  void commit_own_block();
  void note_rewrites(const sql::Statement& statement);
  void end_statement();

  const workloads::EventScript& script_;
  const EventSetting& setting_;
  const engine::Trails& trails_;
  const Stop& stop_;
  std::vector<engine::WorkloadStatement> commands_;
  engine::Trail trail_{commands_};
  std::optional<db::PlainConnection> connection_;
  std::unique_ptr<observe::EventLocks> locks_;
  TimePoint origin_;
  std::size_t command_ = 0;
  std::string last_write_;  ///< the command and table of the last statement, if it wrote rows
  std::vector<sql::Statement> alterations_;
  bool is_running_ = false;  ///< the last of the recorded statements
  bool in_pipeline_ = false;
  bool in_own_block_ = false;
  std::vector<results::Blocking> deadlocks_;
};

}  // namespace pgconc::bench
