#pragma once

#include "pgconc/script/debug.hpp"
#include "pgconc/workloads/task.hpp"
#include "solo_guard.hpp"
#include "solo_play.hpp"

namespace pgconc::bench {

/// Whose scripts are played, and where.
struct SoloSubject {
  const workloads::Task& task;
  const plan::PlannedCell& cell;
  db::Target target;  ///< with the settings of the cell's connections
  Ownership ownership;
  db::Session& witness;  ///< another connection to the same server
  const Stop& stop;
};

/// Plays scripts one at a time, with their real values, on a connection of its own. Each play is
/// one transaction that is rolled back, whatever the script commits.
class SoloPlayer final : private engine::Sender {
 public:
  /// Throws `RunError`, as do the others.
  explicit SoloPlayer(const SoloSubject& subject);
  ~SoloPlayer() override;

  const SoloGuard& guard() const { return *guard_; }
  db::Session& session() { return *session_; }
  const std::vector<engine::WorkloadStatement>& statements() const {
    return workload_->statements();
  }

  /// For each script, up to `count` plays by different clients, as far as `time` allows.
  /// `with_locks`, they are serializable, and their steps have their work and their locks.
  std::vector<std::vector<SoloPlay>> play_all(std::size_t count, Duration time, bool with_locks);

  /// Those that the plays with locks used.
  std::map<std::int64_t, PlayedRelation> relations();

 private:
  using Counts = std::map<std::int64_t, TableWork>;

  SoloPlay play(std::size_t script, std::size_t client);
  void send(const engine::StatementCall& request, engine::RowReader* reader);
  void send_query(const engine::StatementCall& request, const sql::Statement& part,
                  engine::RowReader* reader);
  void stand_in(const engine::StatementCall& request, SoloStep& step, engine::RowReader* reader);
  std::string text_of(const engine::StatementCall& request) const;
  std::string command_for(const engine::StatementCall& request);
  Counts read_counts();
  void observe(SoloStep& step);
  void keep_lasting_locks();

  plan::Protocol protocol() const override { return protocol_; }
  engine::Reply execute(const engine::StatementCall& request, engine::RowReader* reader) override;
  void start_pipeline() override { pipeline_.emplace(); }
  void queue(const engine::StatementCall& request, engine::RowReader* reader) override;
  void sync_pipeline() override {}
  engine::Reply end_pipeline() override;
  bool in_pipeline() const override { return pipeline_.has_value(); }
  bool in_transaction() const override { return false; }
  std::optional<sql::Modes> fresh_block() const override { return std::nullopt; }
  engine::Reply begin(const sql::Modes& /*modes*/) override { return {}; }
  void sleep(Duration /*duration*/) override {}
  const engine::ServerError& error() const override { return error_; }

  script::MutedDebug muted_;
  const SoloSubject& subject_;
  plan::Protocol protocol_;
  std::optional<db::Session> session_;
  std::optional<SoloGuard> guard_;
  std::size_t clients_;
  std::unique_ptr<engine::Workload> workload_;
  std::unique_ptr<engine::Executor> executor_;
  std::set<std::size_t> prepared_;
  std::set<std::int64_t> touched_;
  bool with_locks_ = false;
  int drawn_ = 0;  ///< from the user's sequences, in pretence

  // Of the play in progress.
  SoloPlay play_;
  Counts counts_;
  std::set<std::string> seen_locks_;
  std::set<std::string> held_locks_;
  std::optional<engine::Reply> pipeline_;  ///< its first failure
  engine::ServerError error_;
};

}  // namespace pgconc::bench
