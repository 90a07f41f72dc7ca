#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "pgconc/engine/sender.hpp"
#include "pgconc/engine/trail.hpp"
#include "pgconc/plan/plan.hpp"
#include "pgconc/pq/pooling.hpp"
#include "pgconc/pq/watched_socket.hpp"

namespace pgconc::engine {

/// How a connection waits. A thread blocks; a fiber lets others run.
class Waiter {
 public:
  virtual ~Waiter() = default;
  /// Returns when the socket may be readable or, if asked, writable.
  virtual void await_socket(bool also_writable) = 0;
  /// The same for a socket that libpq may close at its next step, as it does while it connects.
  virtual void await_once(int socket, bool also_writable) = 0;

  /// Sends `request`, which may be empty, and waits for some bytes. Returns how many came, 0 at the
  /// end of the stream, or minus the `errno`. A failure to send shows when the stream ends.
  virtual std::ptrdiff_t exchange(std::string_view request, char* buffer, std::size_t room) = 0;
  /// Receives in the same way, but gives minus `EAGAIN` in place of waiting.
  virtual std::ptrdiff_t receive_now(char* buffer, std::size_t room) = 0;
  /// So much fits into any socket's buffer, so sending it never waits for pgconc to read.
  static constexpr std::size_t longest_request = 2048;

  /// Returns early if the run is aborted.
  virtual void sleep_until(TimePoint time) = 0;
  /// The socket so far has been closed. `socket` takes its place, or is -1.
  virtual void replace_socket(int socket) = 0;
};

class Recorder;
class Control;
class PreparedTransactions;
class Transport;
struct Encodings;
struct Response;

/// What a connection works within while a run lasts.
struct Attachment {
  Waiter* waiter = nullptr;
  Recorder* recorder = nullptr;
  Control* control = nullptr;
  PreparedTransactions* prepared = nullptr;
};

/// How to open the connections of a run.
struct Endpoint {
  pq::Keywords keywords;
  /// Applied to each session or, behind a pooler in transaction mode, to each transaction.
  std::vector<std::pair<std::string, std::string>> settings;
  /// A connection that finds a pooler where none is declared refuses to go on.
  pq::Pooling pooling = pq::Pooling::none;
  /// Otherwise the loss of a connection fails the run.
  bool reconnects = true;
};

/// The timed connection, used by one thread or fiber at a time. It decides what answers mean, and a
/// `Transport` carries them. On the clock it throws nothing, and reports every failure as a
/// `Reply`.
class Connection final : public Sender {
 public:
  /// All but `load` must outlive it. `encodings` are those of `statements`.
  Connection(const Endpoint& endpoint, const std::vector<WorkloadStatement>& statements,
             const Encodings& encodings, const plan::Load& load);
  ~Connection() override;

  /// Connects, applies the settings and prepares the statements. Blocks, and throws `RunError` or
  /// `Interrupted`. It first ends those of `lost` that live on, whose locks could block it.
  void open(const Stop& stop, const std::vector<pq::Backend>& lost = {});
  /// Leaves a pooler's backend as it was found, as far as it can. Blocks.
  void tidy_up();

  /// As `TimedRun::changed_settings`. Blocks, and throws `RunError` or `Interrupted`.
  Strings changed_settings(const Stop& stop);
  /// As `roll_back_prepared`, but blocks.
  bool clear_prepared(const std::string& name);

  void attach(const Attachment& attachment) { run_ = attachment; }
  /// Whose transactions follow.
  void serve(std::uint32_t client) { client_ = client; }
  /// Those of the connections that it could deadlock with. They must outlast its run.
  void know(const Trails& others) { others_ = &others; }
  Trail& trail() { return trail_; }
  int socket() const;
  const pq::Backend& backend() const { return backend_; }
  pq::WatchedSocket& line() { return line_; }
  /// Of the latest time that it was open.
  bool is_direct() const { return is_direct_; }
  /// What `open` took to connect, without the settings and statements.
  Duration connect_time() const { return connect_time_; }
  /// As `Transport::state`; null while it is closed.
  const void* transport_state() const;
  /// As `Transport::prefetch`.
  void prefetch_buffers() const;

  plan::Protocol protocol() const override { return protocol_; }
  Reply execute(const StatementCall& request, RowReader* reader) override;
  void start_pipeline() override;
  void queue(const StatementCall& request, RowReader* reader) override;
  void sync_pipeline() override;
  Reply end_pipeline() override;
  bool in_pipeline() const override { return in_pipeline_; }
  bool in_transaction() const override;
  std::optional<sql::Modes> fresh_block() const override { return tracker_.fresh_block(); }
  Reply begin(const sql::Modes& modes) override;
  void sleep(Duration duration) override;
  const ServerError& error() const override { return error_; }

  /// Ends the transaction, if one is open. False if the connection broke.
  bool roll_back();
  /// False if the prepared transaction may still be there.
  bool roll_back_prepared(const std::string& name);

  /// Closes it on purpose. It then rests until `connect`.
  void hang_up();
  /// Connects on the clock, to the server that `open` reached. If that fails, it is broken.
  bool connect();

  /// A connection that broke is closed at once.
  bool is_open() const { return connection_ != nullptr; }
  bool is_resting() const { return is_resting_; }
  bool is_broken() const { return !is_open() && !is_resting_; }
  /// Between transactions: false if the server has closed it meanwhile.
  bool is_alive();
  /// On the holder's side, after another thread has opened it again.
  void resume() { run_.waiter->replace_socket(socket()); }

 private:
  pg_conn* native() const { return connection_.get(); }

  template <typename Call>
  pq::Result block(const Stop& stop, bool prompt, const Call& call);
  pq::Result ask(const Stop& stop, const std::string& sql, bool prompt = false);
  void identify(const Stop& stop);
  void configure(const Stop& stop);
  void prepare(const Stop& stop);
  void read_procedures(const Stop& stop);
  bool can_block() const;
  void choose_transport();
  void forget_preparations();
  void close();

  // For transactions that carry their settings.
  bool send_with_settings(const StatementCall& request);
  void queue_with_settings(const StatementCall& request, RowReader* reader);
  void queue_own(const char* sql);

  void queue_as_it_is(const StatementCall& request, RowReader* reader);
  bool pipeline_may_commit() const;

  bool send(const StatementCall& request);
  bool needs_preparing(std::size_t statement) const {
    return unprepared_count_ > 0 && unprepared_[statement];
  }
  bool send_preparation(std::size_t statement);
  bool collect_preparation(std::size_t statement, Reply& reply);

  /// A request whose results are being taken.
  struct Answer {
    std::size_t statement = 0;  ///< to which a failure is charged
    /// Null for a statement of pgconc's own.
    const std::vector<sql::Statement>* parts = nullptr;
    RowReader* reader = nullptr;
    /// Of the part that the next result is for; below zero during the settings that lead it.
    std::ptrdiff_t position = 0;

    const sql::Statement& part() const;
  };
  const std::vector<sql::Statement>& parts_of(const StatementCall& request);
  bool run_own(const std::string& sql, Reply& reply);
  bool collect(Answer answer, Reply& reply);
  bool await_sync(std::size_t statement, Reply& reply);
  const sql::Commits& commits_of(const Answer& answer) const;
  void note_success(const Answer& answer, const Response& response);
  void note_failure(const Answer& answer, const Response& response, Reply& reply);
  void doubt_prepared(const std::vector<sql::Statement>& parts) const;
  Reply conclude(Reply reply);
  /// A loss is charged to `statement`, unless the reply has a failure already.
  Reply broken(bool may_have_committed, const Reply& so_far, std::size_t statement = 0);

  pq::WatchedSocket line_;
  pq::Native connection_;
  std::unique_ptr<Transport> transport_;  ///< while it is open
  const Endpoint& endpoint_;
  const std::vector<WorkloadStatement>& statements_;
  const Encodings& encodings_;
  plan::Protocol protocol_;
  plan::TransportKind wanted_transport_;
  bool connects_each_time_;
  bool is_direct_ = false;
  bool is_resting_ = false;
  std::size_t unprepared_count_ = 0;  ///< soon zero, and then `unprepared_` is not read
  std::vector<bool> unprepared_;
  pq::Backend backend_;
  Trail trail_{statements_};
  const Trails* others_ = nullptr;
  Attachment run_;
  ServerError error_;
  std::uint32_t client_ = 0;
  TransactionTracker tracker_;
  std::map<std::size_t, sql::Commits> commits_;  ///< of the statements that are a CALL or a DO
  std::vector<sql::Statement> pasted_parts_;
  std::int64_t unreplicated_ = 0;  ///< warnings of that, since the last request

  std::vector<std::string> local_settings_;  ///< SET LOCAL statements; none unless they are needed
  /// Gives the session its settings again after a RESET; empty where that returns to them anyway.
  std::string restoring_sql_;
  /// For `connect`. The statement is empty where the settings come with the connection.
  pq::Keywords same_server_;
  std::string session_sql_;
  std::string preparing_mark_;  ///< follows the text of a prepared statement
  Duration connect_time_{};
  Strings shown_settings_;  ///< the endpoint's, as the server showed them at first
  std::string text_;
  enum class Block : std::uint8_t { none, scripts, own } queued_block_ = Block::none;

  struct Queued {
    enum class Kind : std::uint8_t { statement, preparation, own, sync };
    Kind kind = Kind::statement;
    std::size_t statement = 0;
    RowReader* reader = nullptr;
  };
  std::vector<Queued> queued_;
  bool in_pipeline_ = false;
  bool pipeline_sent_ = true;
};

}  // namespace pgconc::engine
