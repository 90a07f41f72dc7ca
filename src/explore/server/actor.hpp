#pragma once

#include "../play/participant.hpp"
#include "pgconc/engine/fiber.hpp"
#include "pgconc/engine/workload.hpp"
#include "program.hpp"
#include "stepper.hpp"

namespace pgconc::explore {

/// The scripts of one task, ready to be run.
struct Repertoire {
  std::unique_ptr<engine::Workload> workload;
  std::vector<KnownStatement> statements;  ///< those of `workload`
};

/// What an actor needs for one pass of a script. All of it must last until that has ended.
struct Engagement {
  const Program& program;
  const Repertoire& repertoire;
  FocusedDraws& draws;
  Play& play;
  bool is_probed = false;
};

/// Runs one script at a time on one of a stepper's connections, through the executor that a
/// benchmark uses. The script runs on a fiber, which stops before each move and during each
/// statement.
class Actor final : public Participant, private engine::Sender {
 public:
  /// It calls `settle` after each move, to take the answers of all connections.
  Actor(Stepper& stepper, db::Session& observer, std::size_t connection, plan::Protocol protocol,
        const Catalog& catalog, std::function<void(Play&)> settle);
  ~Actor() override;

  /// Runs up to the first move.
  void start(const Engagement& part);

  bool is_paused() const override {
    return state_ == State::awaits_move || stepper_.is_at_gate(connection_);
  }
  void run_to_pause() override;
  void set_off(Duration head_start) override;
  bool awaits_answer() const { return state_ == State::awaits_answer; }
  bool has_ended() const { return state_ == State::idle; }
  /// Makes a move, or takes the answer that has come. Throws `LineFailure`.
  void resume();
  /// Before the first move: sends the script's BEGIN, if that comes next, and no more.
  void begin_early();
  /// Unwinds the script, and sends nothing more.
  void abandon();

  /// The latest of `Play::steps` that is its own.
  std::size_t step() const { return step_; }
  /// Since `start`, it has sent more than BEGIN and the like.
  bool has_worked() const { return has_worked_; }

 private:
  enum class State : std::uint8_t { idle, awaits_move, awaits_answer };

  void serve();
  void run_script();
  bool await(State state);
  void add_step(Step step);
  std::optional<Answer> exchange(const std::string& sql, const Values* values = nullptr);
  engine::Reply perform(const engine::StatementCall& request, engine::RowReader* reader);
  void record(const Answer& answer, Step& step) const;
  bool wraps(const KnownStatement& statement) const;
  void probe(std::size_t number);
  bool runs_deferred_triggers() const;
  bool fire_deferred_triggers(std::size_t number);
  engine::Reply end_own_block();
  void close_transaction(bool commits);
  engine::Reply failure() const;

  plan::Protocol protocol() const override {
    return program_->is_migration ? plan::Protocol::simple : protocol_;
  }
  engine::Reply execute(const engine::StatementCall& request, engine::RowReader* reader) override;
  // A pipeline's statements are sent one by one, in the transaction that they would have shared.
  void start_pipeline() override;
  void queue(const engine::StatementCall& request, engine::RowReader* reader) override;
  void sync_pipeline() override;
  engine::Reply end_pipeline() override;
  bool in_pipeline() const override { return pipeline_.has_value(); }
  bool in_transaction() const override { return in_pipeline() || in_block(); }
  std::optional<sql::Modes> fresh_block() const override { return std::nullopt; }
  engine::Reply begin(const sql::Modes& /*modes*/) override { return {}; }
  void sleep(Duration /*duration*/) override {}
  const engine::ServerError& error() const override { return error_; }

  bool in_block() const { return stepper_.in_transaction(connection_); }

  Stepper& stepper_;
  db::Session& observer_;
  std::size_t connection_;
  plan::Protocol protocol_;
  const Catalog& catalog_;
  std::function<void(Play&)> settle_;
  std::map<const engine::Workload*, std::unique_ptr<engine::Executor>> executors_;
  State state_ = State::idle;
  bool is_abandoned_ = false;
  std::exception_ptr fatal_;

  // Of the script that is running.
  const Program* program_ = nullptr;
  const Repertoire* repertoire_ = nullptr;
  engine::Executor* executor_ = nullptr;
  FocusedDraws* draws_ = nullptr;
  Play* play_ = nullptr;
  bool is_probed_ = false;
  Footprint held_;  ///< at the latest probe
  std::size_t step_ = 0;
  std::vector<std::size_t> open_steps_;  ///< of the open transaction
  int draws_at_retry_point_ = 0;
  bool can_retry_ = true;
  bool has_move_ = false;
  const engine::WorkloadStatement* next_ = nullptr;
  bool is_early_ = false;
  bool has_worked_ = false;
  bool owns_block_ = false;                ///< pgconc began the open transaction
  std::optional<engine::Reply> pipeline_;  ///< so far
  engine::ServerError error_;

  engine::Fiber fiber_{[this] { serve(); }};
};

}  // namespace pgconc::explore
