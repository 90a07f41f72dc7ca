#pragma once

#include "pgconc/history/transactions.hpp"
#include "pgconc/sql/form_reader.hpp"

namespace pgconc::history {

using sql::Form;
using sql::FormReader;

/// Follows one session's statements, and gives its transactions to the sink. Only later events
/// show what became of a transaction, so some wait here.
class LoggedSession {
 public:
  LoggedSession(Overview& overview, const Filter& filter, const TransactionSink& sink)
      : overview_(overview), filter_(filter), sink_(sink) {}

  /// Before each event. `order` is its number among all sessions'.
  void hear(const SessionEvent& event, std::uint64_t order);

  /// Before the statements of a message. Several in one message are one transaction.
  void begin_message(const SessionEvent& event, std::size_t statements);
  void add(const FormReader::Read& statement);
  /// In place of statements that could not be read.
  void add_unreadable(Obstacle reason);
  /// Of the message's last statement, or of the session's, once it is known.
  void note_cut(Obstacle reason);
  void note_doubt();
  void note_broken();
  void note_work(std::int64_t microseconds);
  void end_message();

  /// `ends_block` if the statement that failed was a COMMIT.
  void fail(const SessionEvent& error, bool ends_block);

  /// The log shows that no transaction is open.
  void anchor();
  /// At the end of the session or of the log.
  void close();

  bool is_in_block() const { return in_block_; }

  /// Of memory, roughly.
  std::size_t bytes() const {
    return sizeof(LoggedSession) + open_.bytes + ended_.bytes + tried_.bytes + leading_bytes_ +
           settings_bytes_;
  }

 private:
  struct Transaction : SentTransaction {
    enum class Error : std::uint8_t { none, conflict, other };

    bool exists = false;
    bool may_go_on = false;  ///< no BEGIN or COMMIT delimits it, so it may be the start of a batch
    bool has_settings = false;
    bool has_cursor = false;
    std::optional<SettingValues> earlier_settings;  ///< the session's, if it changed them
    std::optional<std::size_t> broken_line;         ///< the length of a broken statement's longest
    Error error = Error::none;
    std::uint64_t opening = 0;  ///< a hash of its first statement, with the values
    std::int64_t statements = 0;
    std::size_t bytes = 0;

    void clear();
    /// Drops the steps after that many.
    void keep_steps(std::size_t count);
  };
  struct Savepoint {
    std::string name;
    std::size_t steps;   ///< the transaction's, just after it
    std::size_t values;  ///< likewise
  };

  Transaction& latest() { return open_.exists ? open_ : ended_; }
  /// Whether the message is in the same batch as the last.
  bool continues_batch(const SessionEvent& event);
  void start(bool is_block);
  void begin_block(const Form& form);
  void end_block(const Form& form);
  void add_step(const FormReader::Read& statement, std::size_t savepoint = 0);
  void push_step(const FormReader::Read& statement, std::size_t savepoint = 0);
  void add_setting(const std::string& name, const std::optional<std::string>& value);
  /// Whether the statement is one that changes the session's settings.
  bool follow_settings(const FormReader::Read& statement);
  void undo_settings(Transaction& transaction);
  void follow_cursor(const FormReader::Read& statement);
  void follow_savepoint(const FormReader::Read& statement);
  void end();
  void settle();
  void fold_retry(Transaction& next);
  void count(Transaction& transaction);

  Overview& overview_;
  const Filter& filter_;
  const TransactionSink& sink_;
  sql::Modes defaults_;
  SettingValues settings_;
  std::size_t settings_bytes_ = 0;
  std::uint64_t session_ = 0;
  std::uint64_t order_ = 0;
  std::optional<LogTime> time_;  ///< when the message was sent
  TransactionId id_;
  std::int64_t last_local_id_ = 0;
  bool was_extended_ = false;
  std::size_t longest_line_ = 0;
  std::uint64_t unconfirmed_ = 0;  ///< a hash of the last SQL, if that may still fail
  bool is_timed_ = false;
  bool in_batch_ = false;  ///< the message has several statements
  bool in_block_ = false;  ///< after a BEGIN
  bool is_anchored_ = false;
  Transaction open_;
  std::vector<Savepoint> savepoints_;
  Transaction ended_;  ///< it may yet get an error
  Transaction tried_;  ///< the next may turn out to repeat it
  /// The first lone statements, which may be the end of a block.
  std::vector<Transaction> leading_;
  std::size_t leading_bytes_ = 0;
};

}  // namespace pgconc::history
