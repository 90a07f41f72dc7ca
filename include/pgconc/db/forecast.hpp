#pragma once

#include <map>
#include <set>

#include "pgconc/db/session.hpp"
#include "pgconc/sql/statement.hpp"

namespace pgconc::db {

/// What a file will do to the user's tables, as far as that shows without running it.
struct Forecast {
  std::set<std::string> written;   ///< with their schemas, if the server was asked
  std::set<std::string> restored;  ///< those of them that a TRUNCATE, DELETE or UPDATE names
  std::set<std::string> damaged;   ///< those of them that it empties, alters, drops or rewinds
  std::set<std::string> mistaken;  ///< those that it drops by a name with no schema
  std::set<std::string> routines;  ///< the user's own that it calls, and that may write
  bool runs_code = false;          ///< a DO block, or any routine that may write
  bool may_write_more = false;     ///< through that, a trigger, a foreign key or a variable

  void add(const Forecast& more);
};

/// Changes nothing on the server, and waits for no lock.
class Forecaster {
 public:
  /// `schema` is pgconc's. With no session it goes by the names in the statements alone.
  Forecaster(Session* session, std::string schema);

  bool asks_server() const { return session_ != nullptr; }

  /// Of a set-up, or its reset, that has yet to run. What the routines that it creates would do
  /// counts too. The tables that it creates hide the user's from later files.
  Forecast of_setup(const std::vector<sql::Statement>& statements, const std::string& path);
  /// `path` is the search path that the file starts with; empty for the session's own.
  Forecast of(const std::vector<sql::Statement>& statements, const std::string& path);

 private:
  class Reader;

  Session* session_;
  std::string schema_;
  std::set<std::string> created_;
  bool creates_unseen_ = false;  ///< the set-up has a DO block or a CALL
};

/// For each of the user's tables, the rows that any session has written to it, by the server's
/// statistics. Empty if there are none.
std::map<std::string, std::int64_t> count_writes(Session& session, const std::string& schema);

}  // namespace pgconc::db
