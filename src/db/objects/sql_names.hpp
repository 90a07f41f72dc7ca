#pragma once

#include "pgconc/base/text.hpp"
#include "pgconc/sql/statement.hpp"

/// The names in a statement. They tell what its author meant; only the server knows what it did.
namespace pgconc::db {

struct SqlName {
  Strings parts;  ///< empty if there was no name

  bool has_schema() const { return parts.size() > 1; }
  std::string sql() const;
  /// An expression for the relation's number, or NULL.
  std::string lookup() const;
};

/// Reads a statement from a position on.
class NameReader {
 public:
  explicit NameReader(const sql::Statement& statement, std::size_t position = 0)
      : statement_(statement), position_(position) {}

  /// Passes these words if they come next.
  bool skip(std::initializer_list<std::string_view> words);
  /// Passes all up to this word, and the word. False if it never comes.
  bool skip_past(std::string_view word);
  void pass_token() { ++position_; }
  SqlName name();
  /// Those of a list, without what follows each, such as a function's arguments.
  std::vector<SqlName> names();

  std::size_t position() const { return position_; }

 private:
  const sql::Statement& statement_;
  std::size_t position_;
};

/// What a DROP statement names with a schema. A trigger's name follows that of its table, and a
/// schema's own stands alone. Empty for any other statement.
std::vector<Strings> dropped_by_name(const sql::Statement& statement);

/// An identity that the server gave, in that form.
Strings parts_of_identity(const std::string& identity);

struct Written {
  enum class Action : std::uint8_t { insert, overwrite, define, drop };

  SqlName name;
  Action action = Action::insert;
};

/// The tables that it names in order to change them or their rows.
std::vector<Written> targets_of(const sql::Statement& statement);

/// The words that stand before a parenthesis, as those of routines do.
Strings called_by(const sql::Statement& statement);

/// Its string constants that could name a relation, as in setval('s', 1).
std::vector<SqlName> names_in_constants(const sql::Statement& statement);

/// Whether it calls setval on a sequence that no constant names.
bool sets_computed_sequence(const sql::Statement& statement);

/// Whether it builds the text of a DROP, TRUNCATE, ALTER or DELETE, with format or ||.
bool builds_destructive_sql(const sql::Statement& statement);

/// The body of a CREATE FUNCTION or CREATE PROCEDURE. Null for any other statement.
const std::string* routine_body_in(const sql::Statement& statement);

/// The statements in the body of a routine or a DO block, with those that it gives to EXECUTE.
std::vector<sql::Statement> statements_in_body(const std::string& body);

/// The table, view or sequence that it creates, if any.
SqlName relation_created_by(const sql::Statement& statement);

/// The tokens from `first` on as one statement, with NULL for each parameter. An escape in a string
/// may be lost, so this is for asking about a statement, and not for running it.
std::string spell(const sql::Statement& statement, std::size_t first = 0);

}  // namespace pgconc::db
