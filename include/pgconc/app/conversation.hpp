#pragma once

#include <deque>
#include <map>
#include <memory>

#include "pgconc/base/text.hpp"
#include "pgconc/wire/passing.hpp"

namespace pgconc::app {

using TextRow = std::vector<std::optional<std::string>>;

/// What the server made of a `ProxiedStatement`.
struct ProxiedReply {
  std::vector<wire::ResultColumn> columns;
  std::vector<TextRow> rows;  ///< the first few, with long values cut short
  std::int64_t row_count = 0;
  Strings tags;
  std::string sqlstate;  ///< empty unless it failed
  std::string error;
  bool is_raised = false;  ///< by a function, in its own words
};

/// One Query, or one Execute.
struct ProxiedStatement {
  std::size_t instance = 0;  ///< of the application
  int pid = 0;
  std::string sql;  ///< a quote that never ends, if it is too long to keep
  TextRow values;
  // Only these change.
  ProxiedReply reply;
  bool is_held = false;  ///< the server has yet to get it
};

/// Follows both sides of one connection, to pair statements with their results. It does no I/O.
/// Binary values become text, or else hexadecimal digits.
class Conversation {
 public:
  /// For the scanners of the two sides.
  static std::size_t interest_in_client(char type);
  static std::size_t interest_in_server(char type);

  /// Null unless the message runs a statement.
  std::shared_ptr<ProxiedStatement> from_client(const wire::Message& message);
  void from_server(const wire::Message& message);

  int pid() const { return pid_; }
  /// The server owes an answer to something that it has got.
  bool is_busy() const;
  /// As of the latest ReadyForQuery.
  bool in_transaction() const { return in_transaction_; }

 private:
  struct Parsed {
    std::string sql;
    wire::Oids types;
    std::vector<wire::ResultColumn> columns;
  };
  struct Bound {
    std::shared_ptr<Parsed> statement = std::make_shared<Parsed>();
    TextRow values;
    wire::Formats result_formats;
  };
  /// A message that gets an answer, by its type.
  struct Awaited {
    char type = 0;
    Bound portal;
    std::shared_ptr<ProxiedStatement> execution;
  };

  std::shared_ptr<Parsed> statement_named(std::string_view name) const;
  Bound portal_named(std::string_view name) const;
  void add_row(std::string_view body);
  void add_error(std::string_view body);

  std::map<std::string, std::shared_ptr<Parsed>, std::less<>> statements_;
  std::map<std::string, Bound, std::less<>> portals_;
  std::deque<Awaited> awaited_;
  /// The last before a Sync, where its commit may still fail.
  std::shared_ptr<ProxiedStatement> uncommitted_;
  int pid_ = 0;
  bool in_transaction_ = false;
  bool is_skipping_ = false;  ///< after an error, up to a Sync that has yet to come
  bool is_copying_ = false;   ///< the server then ignores a Sync
};

}  // namespace pgconc::app
