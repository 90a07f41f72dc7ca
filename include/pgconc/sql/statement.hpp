#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// What a statement does to its transaction and its session; `Facts` tells the rest. It goes by the
/// lexer's tokens, so the words in a string or a comment count for nothing. What a function does is
/// hidden from it.
namespace pgconc::sql {

struct Token {
  enum class Kind : std::uint8_t { word, quoted_name, string, number, parameter, symbol };

  Kind kind = Kind::symbol;
  int line = 1;      ///< within the text that was classified
  std::string text;  ///< a word in lower case; a string or a quoted name without its quotes

  /// Whether it is this keyword or symbol.
  bool is(std::string_view spelling) const {
    return (kind == Kind::word || kind == Kind::symbol) && text == spelling;
  }
  bool is_name() const { return kind == Kind::word || kind == Kind::quoted_name; }
};

/// A token as it was typed. White space and comments have no kind.
struct Lexeme {
  std::optional<Token::Kind> kind;
  std::string_view text;
};

/// Replaces `lexemes` by the tokens of `sql`, which they point into. A number is digits alone, so
/// 1.5 is three tokens. False if a quote or a comment is never closed.
bool lex(std::string_view sql, std::vector<Lexeme>& lexemes);

/// What a statement does to its transaction.
enum class Role : std::uint8_t {
  other,
  begin,
  set_transaction,
  commit,
  rollback,
  rollback_to_savepoint,
  prepare,  ///< PREPARE TRANSACTION
  commit_prepared,
  rollback_prepared,
  call,         ///< CALL or DO, which may commit unless it is inside a block
  maintenance,  ///< commits as it goes, as VACUUM and CREATE INDEX CONCURRENTLY do
};

/// Whether the server is outside a block after it, unless it chains.
inline bool ends_block(Role role) {
  return role == Role::commit || role == Role::rollback || role == Role::prepare;
}

inline bool delimits(Role role) {
  return role == Role::begin || ends_block(role);
}

/// Those of a transaction's characteristics that a script names.
struct Modes {
  enum class Level : std::uint8_t {
    unnamed,
    read_uncommitted,
    read_committed,
    repeatable_read,
    serializable
  };
  enum class Switch : std::uint8_t { unnamed, on, off };

  Level level = Level::unnamed;
  Switch read_only = Switch::unnamed;
  Switch deferrable = Switch::unnamed;

  bool is_empty() const {
    return level == Level::unnamed && read_only == Switch::unnamed && deferrable == Switch::unnamed;
  }
  /// Takes over those that `later` names.
  void update(const Modes& later);
  /// As they follow BEGIN; empty if none is named.
  std::string sql() const;
};

/// What the count of rows in the server's answer says of a statement.
enum class RowUse : std::uint8_t {
  none,     ///< nothing, since it works on no table of the user's
  looks,    ///< whether it found a row to return or insert
  updates,  ///< whether it found one to update or delete
  unseen,   ///< nothing, though it may work on tables, as a procedure does
};

struct Statement {
  std::vector<Token> tokens;  ///< at least one, and no comments
  Role role = Role::other;
  bool chains = false;  ///< AND CHAIN
  Modes modes;          ///< of BEGIN and SET TRANSACTION
  /// It chooses an isolation level, for its transaction or for the session.
  bool names_level = false;
  /// By its look. A query that calls a function may write all the same.
  bool writes = false;
  /// It gives some setting back the value that the connection started with.
  bool resets_settings = false;
  /// It sets, prepares, locks or creates something for the rest of the session.
  bool outlasts_transaction = false;
  RowUse row_use = RowUse::none;

  /// Its first word.
  std::string_view command() const { return tokens.empty() ? std::string_view() : tokens[0].text; }

  /// Whether these keywords and symbols follow one another from `position` on.
  bool has_at(std::size_t position, std::initializer_list<std::string_view> words) const;
  bool starts_with(std::initializer_list<std::string_view> words) const { return has_at(0, words); }
  bool has(std::initializer_list<std::string_view> words) const;
};

/// The statements of SQL as the server would get it. Empty ones are left out, and so is all from a
/// quote or a comment on that is never closed.
std::vector<Statement> classify(std::string_view sql);

/// The words of `sql` that name the table it works on, as they are written: "FROM shop.orders".
/// Empty if it has none. Text before the statement, such as its file and line, does no harm.
std::string table_clause(std::string_view sql);

/// Where a procedure or a DO block may commit.
struct Commits {
  static constexpr int never = std::numeric_limits<int>::max();

  bool ever = true;
  /// An error in an earlier line of its body comes before any commit.
  int from_line = 0;

  static Commits none() { return {false, never}; }
};

/// The name of the procedure that a CALL calls, without its schema.
std::string procedure_of(const Statement& call);

/// Of a body in PL/pgSQL. `may_commit` answers for a procedure that it calls.
Commits commits_of_body(std::string_view body,
                        const std::function<bool(const std::string&)>& may_commit);

/// The body of a DO block, or null if that is not in PL/pgSQL.
const std::string* body_of(const Statement& block);

}  // namespace pgconc::sql
