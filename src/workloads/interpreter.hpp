#pragma once

#include "call_maker.hpp"
#include "script_workload.hpp"

namespace pgconc::workloads {

/// Runs clients' scripts on one connection. Its buffers are used again for each statement, so
/// that once they have grown nothing is allocated.
///
/// A conflict rewinds the client to where its failed transaction began, with the variables and
/// the generator as they were then. Transactions that the script committed earlier are not redone.
class Interpreter : public engine::Executor, private engine::RowReader {
 public:
  Interpreter(ScriptWorkload& workload, engine::Sender& connection);

  std::size_t begin(std::size_t client) override;
  void begin_afresh(std::size_t client, std::size_t kind, script::Draws& draws) override;
  engine::Attempt run(std::size_t client) override;
  std::size_t command() const override;
  void prefetch() const override;

 protected:
  // The rules in which pgbench differs.
  /// Otherwise the client pauses, and another may have the connection meanwhile.
  virtual bool sleeps_on_connection() const { return connection_.in_transaction(); }
  virtual void store_null(script::Variable& variable) const { variable.set({}); }
  virtual engine::Attempt fail(const engine::Reply& reply);
  virtual void command_done(const script::Command& /*command*/) {}

  engine::Sender& connection() const { return connection_; }

 private:
  engine::Attempt interpret(const script::Script& script, const script::Scope& scope);
  void mark_retry_point();
  void save_client();
  void note(const engine::Effects& effects);
  void save_variables();

  engine::Reply send(const script::Sql& sql, std::size_t statement, const script::Scope& scope);
  engine::Reply steer_pipeline(script::Command::Kind kind);
  void store_captured();
  void read(const engine::RowView& rows) override;
  bool needs_every_row() const override { return false; }

  ScriptWorkload& workload_;
  engine::Sender& connection_;
  script::Draws* draws_ = nullptr;

  // The client that is running.
  ScriptWorkload::ClientState* state_ = nullptr;
  script::Variable* variables_ = nullptr;
  std::size_t position_ = 0;
  bool pipelines_blocks_ = false;  ///< each BEGIN ... COMMIT is sent as one pipeline

  // Its state at the retry point. The variables are copied only once one is about to change.
  Random saved_random_;
  std::vector<script::Variable> saved_variables_;
  enum class Saving { no_retry_point, due, done } saving_ = Saving::no_retry_point;

  // The statement in flight.
  const script::Sql* capturing_ = nullptr;
  std::int64_t captured_rows_ = 0;
  std::string bad_name_;  ///< of a column that pgbench could not store
  struct Captured {
    script::Slot slot = 0;
    bool is_null = false;
    std::string text;
  };
  std::vector<Captured> captured_;  ///< the first `captured_count_` are in use
  std::size_t captured_count_ = 0;
  std::string name_;
  CallMaker calls_;
};

}  // namespace pgconc::workloads
