#include "pgconc/sql/facts.hpp"

#include <utility>

#include "token_reader.hpp"

namespace pgconc::sql {
namespace {

using Action = TableUse::Action;

/// The keywords that end a FROM clause.
bool starts_clause(const Token& token) {
  return is_any(token, {"where",  "group", "having", "window",    "order",    "limit",     "offset",
                        "fetch",  "for",   "union",  "intersect", "except",   "returning", "set",
                        "select", "into",  "values", "with",      "conflict", "loop",      "then"});
}

bool may_be_alias(const Token& token) {
  return token.is_name() && !starts_clause(token) &&
         !is_any(token, {"join", "inner", "left", "right", "full", "cross", "natural", "on",
                         "using", "tablesample", "default", "overriding", "from", "to", "table"});
}

class FactReader {
 public:
  FactReader(const Statement& statement, Facts& facts) : reader_(statement), facts_(facts) {}

  void read() {
    facts_.command = reader_.peek().text;
    if (is_any(reader_.peek(), {"select", "with", "values", "table", "("}))
      facts_.kind = Facts::Kind::query;
    if (is_any(reader_.peek(), {"create", "alter", "drop", "refresh", "grant", "revoke"}))
      facts_.kind = Facts::Kind::definition;
    read_head(reader_);
    for (; !reader_.at_end(); reader_.take()) {
      note_token();
      if (reader_.position() >= head_end_) find_table(reader_);
      if (reader_.peek().kind == Token::Kind::word) read_clause(reader_);
      follow_parentheses();
    }
  }

 private:
  /// What stands between a pair of brackets, or outside all of them.
  struct Scope {
    bool has_command = false;  ///< unlike that of extract(day FROM placed)
    bool is_in_from = false;
    bool updates = false;
  };

  /// The commands that name their objects first.
  void read_head(TokenReader reader) {
    if (reader.skip_any({"create", "alter", "drop", "refresh", "reindex"})) {
      read_definition(reader);
    } else if (reader.skip_any({"truncate", "lock"})) {
      reader.skip({"table"});
      do {
        add_table(reader, facts_.command == "lock" ? Action::read : Action::truncate);
        reader.skip_to({","});
      } while (reader.skip({","}));
    } else if (reader.skip({"copy"}) && !reader.sees({"("})) {
      TokenReader direction = reader;
      direction.skip_to({"from", "to"});
      add_table(reader, direction.sees({"from"}) ? Action::insert : Action::read);
    }
    head_end_ = reader.position();
  }

  void read_definition(TokenReader& reader) {
    Definition& definition = facts_.definition;
    const auto take_modifiers = [&](Spellings words) {
      while (is_any(reader.peek(), words)) definition.modifiers.push_back(reader.take().text);
    };
    take_modifiers({"or", "replace", "global", "local", "temp", "temporary", "unlogged", "unique",
                    "foreign", "materialized", "recursive", "constraint", "text", "search"});
    definition.type = reader.take().text;
    if (definition.type == "operator") take_modifiers({"class", "family"});
    take_modifiers({"concurrently", "if", "not", "exists"});
    const bool creates = facts_.command == "create";
    const bool drops = facts_.command == "drop";
    const bool is_relation = contains(Spellings{"table", "view", "sequence"}, definition.type);
    const Action action = creates ? Action::create : drops ? Action::drop : Action::alter;
    do {
      definition.names.push_back(reader.sees({"on"}) ? QualifiedName()
                                 : is_relation       ? add_table(reader, action)
                                                     : reader.name());
      if (drops) reader.skip_to({",", "on"});
    } while (drops && reader.skip({","}));
    if (creates && contains(Spellings{"index", "trigger"}, definition.type) &&
        reader.skip_past("on")) {
      definition.table = add_table(reader, Action::alter);
    } else if (drops && reader.skip({"on"})) {
      definition.table = reader.name();
    }
  }

  /// The reader is after the word that leads to the name.
  QualifiedName add_table(TokenReader& reader, Action action) {
    TableUse use{{}, action, "", static_cast<int>(scopes_.size()) - 1, reader.position() - 1};
    reader.skip({"only"});
    use.name = reader.name();
    use.end_token = reader.position();
    if (TokenReader rest = reader; rest.skip({"as"}) || may_be_alias(rest.peek())) {
      if (may_be_alias(rest.peek()) && action <= Action::merge) use.alias = rest.peek().text;
    }
    if (!use.name.is_empty()) facts_.tables.push_back(use);
    return use.name;
  }

  void add_source(TokenReader reader) {
    TokenReader rest = reader;
    rest.skip({"only"});
    if (starts_clause(rest.peek()) || rest.sees({"lateral"}) || rest.sees({"rows", "from"})) return;
    rest.name();
    if (!rest.sees({"("})) add_table(reader, Action::read);
  }

  void add_write(TokenReader reader, Action action, Facts::Kind kind) {
    // What a rule or a routine would do is no work of the statement that defines it.
    if (facts_.kind == Facts::Kind::definition) return add_source(reader);
    if (!std::exchange(facts_.changes_rows, true)) facts_.kind = kind;
    facts_.deletes = facts_.deletes || action == Action::remove;
    add_table(reader, action);
  }

  /// FOR UPDATE and DO UPDATE have no table, alias and SET after them.
  static bool is_updated_table(TokenReader reader) {
    reader.skip({"only"});
    if (reader.sees({"set"}) || is_any(reader.peek(-2), {"for", "key"})) return false;
    reader.name();
    while (reader.peek().kind == Token::Kind::parameter) reader.take();
    reader.skip_any({"*"});
    // A text that is cut short may have lost its SET.
    if (reader.sees({"set"}) || reader.sees({"…"})) return true;
    reader.skip({"as"});
    reader.name();
    return reader.sees({"set"});
  }

  /// These may stand anywhere: inside WITH, after EXPLAIN, or after PL/pgSQL's THEN.
  void find_table(TokenReader reader) {
    Scope& scope = scopes_.back();
    const Token& before = reader.peek(-1);
    if (is_any(reader.peek(), {"select", "perform", "update", "delete", "merge"}))
      scope.has_command = true;
    if (starts_clause(reader.peek())) scope.is_in_from = false;
    if (reader.skip({"insert", "into"})) {
      add_write(reader, Action::insert, Facts::Kind::insert);
    } else if (reader.skip({"merge", "into"})) {
      add_write(reader, Action::merge, Facts::Kind::merge);
    } else if (reader.skip({"delete", "from"})) {
      add_write(reader, Action::remove, Facts::Kind::remove);
    } else if (reader.skip({"update"})) {
      if (is_updated_table(reader)) add_write(reader, Action::update, Facts::Kind::update);
    } else if (reader.skip({"into"})) {
      if (facts_.command != "select" || is_any(before, {"insert", "merge"})) return;
      while (reader.peek(1).is_name() && !reader.peek(1).is("from") &&
             reader.skip_any({"global", "local", "temp", "temporary", "unlogged", "table"})) {
      }
      add_table(reader, Action::create);
      head_end_ = reader.position();
    } else if (reader.skip_any({"from", "using"})) {
      const bool follows_join = reader.peek(-1).is("using") && scope.is_in_from;
      if (!scope.has_command || follows_join || is_any(before, {"distinct", "delete"})) return;
      scope.is_in_from = true;
      add_source(reader);
    } else if (reader.skip_any({"join", "table"}) || (scope.is_in_from && reader.skip({","})) ||
               (opens_join() && reader.skip({"("}))) {
      add_source(reader);
    } else if (reader.skip({"references"})) {
      add_table(reader, Action::read);
    }
  }

  /// As in FROM (a JOIN b ON ...).
  bool opens_join() const {
    return scopes_.back().is_in_from && reader_.sees({"("}) && !reader_.peek(1).is("table") &&
           is_any(reader_.peek(-1), {"from", "join", ",", "("}) && !reader_.peek(-2).is("distinct");
  }

  void follow_parentheses() {
    const bool takes_from = is_any(reader_.peek(-1), {"extract", "substring", "trim", "overlay"});
    if (is_any(reader_.peek(), {"(", "["}))
      scopes_.push_back({scopes_.back().has_command && !takes_from, opens_join()});
    if (is_any(reader_.peek(), {")", "]"}) && scopes_.size() > 1) scopes_.pop_back();
  }

  void read_clause(const TokenReader& reader) {
    const RowLock lock = reader.sees({"for", "update"})                ? RowLock::update
                         : reader.sees({"for", "no", "key", "update"}) ? RowLock::no_key_update
                         : reader.sees({"for", "share"})               ? RowLock::share
                         : reader.sees({"for", "key", "share"})        ? RowLock::key_share
                                                                       : RowLock::none;
    facts_.row_lock = std::max(facts_.row_lock, lock);
    facts_.skips_locked |= reader.sees({"skip", "locked"});
    facts_.upserts |= reader.sees({"on", "conflict"});
    facts_.has_query |= reader.sees({"select"});
    facts_.has_limit |= is_any(reader.peek(), {"limit", "fetch"});
    is_after_from_ |= reader.sees({"from"});
    is_after_where_ |= reader.sees({"where"});
    scopes_.back().updates |= reader.sees({"update"});
    facts_.sets_columns |= scopes_.back().updates && reader.sees({"set"});
  }

  void note_token() {
    const Token& token = reader_.peek();
    if (token.is_name() || token.is("*"))
      (is_after_from_ ? facts_.names_after_from : facts_.names_before_from).insert(token.text);
    if (token.is_name()) facts_.names.insert(token.text);
    if (token.is_name() && reader_.peek(1).is("(")) facts_.functions.insert(token.text);
    facts_.selects_all |= token.is("*") && is_any(reader_.peek(-1), {"select", "."});
    if (token.kind == Token::Kind::string) facts_.strings.push_back(token.text);
    if (is_after_where_ && !token.is_name() && token.kind != Token::Kind::symbol) add_predicate();
  }

  void add_predicate() {
    Predicate& predicate = facts_.predicates.emplace_back();
    const Token& value = reader_.peek();
    if (value.kind == Token::Kind::parameter) {
      predicate.parameter = parameter_number(value.text);
    } else {
      predicate.constant = value.text;
    }
    std::ptrdiff_t back = -1;
    for (; is_any(reader_.peek(back), {"=", "<", ">", "!"}); --back)
      predicate.sign.insert(0, reader_.peek(back).text);
    if (back < -1 && reader_.peek(back).is_name()) predicate.column = reader_.peek(back).text;
  }

  TokenReader reader_;
  Facts& facts_;
  std::vector<Scope> scopes_ = {{}};
  std::size_t head_end_ = 0;  ///< the tables before this token are known
  bool is_after_from_ = false;
  bool is_after_where_ = false;
};

}  // namespace

std::string QualifiedName::sql() const {
  Strings quoted;
  for (const std::string& part : parts) quoted.push_back(quoted_name(part));
  return join(quoted, ".");
}

Facts::Facts(const Statement& statement) {
  FactReader(statement, *this).read();
}

const TableUse* Facts::main_table() const {
  for (const TableUse& table : tables) {
    if (table.changes_rows()) return &table;
  }
  return tables.empty() ? nullptr : &tables.front();
}

}  // namespace pgconc::sql
