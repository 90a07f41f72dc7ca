#include "sql_names.hpp"

#include "pgconc/db/session.hpp"

namespace pgconc::db {
namespace {

using sql::Statement;
using sql::Token;

/// What follows "DROP MATERIALIZED VIEW IF EXISTS" and the like.
NameReader after_drop(const Statement& statement) {
  const bool two_words =
      statement.has_at(1, {"materialized"}) || statement.has_at(1, {"foreign"}) ||
      statement.has_at(1, {"operator", "class"}) || statement.has_at(1, {"operator", "family"});
  NameReader reader(statement, statement.has_at(1, {"text", "search"}) ? 4 : two_words ? 3 : 2);
  reader.skip({"concurrently"});
  reader.skip({"if", "exists"});
  return reader;
}

/// "name", or "name ON table" as the table's parts and then the name.
Strings with_table(NameReader& reader, const SqlName& name) {
  if (name.parts.empty() || !reader.skip({"on"})) return name.parts;
  SqlName table = reader.name();
  if (!table.has_schema()) return {};
  table.parts.push_back(name.parts.back());
  return table.parts;
}

/// Those of INSERT, MERGE, DELETE and UPDATE, which may stand inside other statements.
void add_row_targets(const Statement& statement, std::vector<Written>& targets) {
  for (std::size_t i = 0; i < statement.tokens.size(); ++i) {
    NameReader reader(statement, i);
    const bool inserts = reader.skip({"insert", "into"}) || reader.skip({"merge", "into"});
    const bool updates = !inserts && reader.skip({"update"});
    if (!inserts && !updates && !reader.skip({"delete", "from"})) continue;
    reader.skip({"only"});
    const SqlName name = reader.name();
    if (updates && !reader.skip({"set"})) {
      // FOR UPDATE and DO UPDATE have no table, alias and SET after them.
      reader.skip({"as"});
      reader.name();
      if (!reader.skip({"set"})) continue;
    }
    targets.push_back({name, inserts ? Written::Action::insert : Written::Action::overwrite});
  }
}

/// An operator is a token for each character, and 1.5 is three. No comment may come of joining.
bool is_one_with(const Token& left, const Token& right) {
  if (left.kind == Token::Kind::number) return right.is(".");
  if (left.is(".") && right.kind == Token::Kind::number) return true;
  return left.kind == Token::Kind::symbol && right.kind == Token::Kind::symbol && !right.is("-") &&
         !right.is("*");
}

}  // namespace

std::string SqlName::sql() const {
  Strings quoted;
  for (const std::string& part : parts) quoted.push_back(quote_name(part));
  return join(quoted, ".");
}

std::string SqlName::lookup() const {
  return parts.empty() ? "NULL::oid" : "pg_catalog.to_regclass(" + quote(sql()) + ")::oid";
}

bool NameReader::skip(std::initializer_list<std::string_view> words) {
  if (!statement_.has_at(position_, words)) return false;
  position_ += words.size();
  return true;
}

bool NameReader::skip_past(std::string_view word) {
  for (; position_ < statement_.tokens.size(); ++position_) {
    if (skip({word})) return true;
  }
  return false;
}

SqlName NameReader::name() {
  SqlName name;
  const std::vector<Token>& tokens = statement_.tokens;
  while (position_ < tokens.size() && tokens[position_].is_name()) {
    name.parts.push_back(tokens[position_++].text);
    if (!skip({"."})) break;
  }
  // The database's name may stand in front.
  if (name.parts.size() > 2) name.parts.erase(name.parts.begin(), name.parts.end() - 2);
  return name;
}

std::vector<SqlName> NameReader::names() {
  std::vector<SqlName> found;
  const std::vector<Token>& tokens = statement_.tokens;
  do {
    skip({"only"});
    found.push_back(name());
    for (int depth = 0; position_ < tokens.size(); ++position_) {
      if (depth == 0 && tokens[position_].is(",")) break;
      depth += tokens[position_].is("(") ? 1 : tokens[position_].is(")") ? -1 : 0;
    }
  } while (skip({","}));
  return found;
}

std::vector<Strings> dropped_by_name(const Statement& statement) {
  if (!statement.starts_with({"drop"})) return {};
  NameReader reader = after_drop(statement);
  if (statement.has({"on"})) {
    const Strings parts = with_table(reader, reader.name());
    return parts.empty() ? std::vector<Strings>() : std::vector<Strings>{parts};
  }
  std::vector<Strings> named;
  for (const SqlName& name : reader.names()) {
    if (name.has_schema() != statement.has_at(1, {"schema"})) named.push_back(name.parts);
  }
  return named;
}

Strings parts_of_identity(const std::string& identity) {
  const std::vector<Statement> statements = sql::classify(identity);
  if (statements.empty()) return {};
  NameReader reader(statements.front());
  return with_table(reader, reader.name());
}

std::vector<Written> targets_of(const Statement& statement) {
  std::vector<Written> targets;
  const auto add = [&](const std::vector<SqlName>& names, Written::Action action) {
    for (const SqlName& name : names) targets.push_back({name, action});
  };
  NameReader reader(statement);
  if (reader.skip({"truncate"})) {
    reader.skip({"table"});
    add(reader.names(), Written::Action::overwrite);
  } else if (reader.skip({"drop", "table"}) || reader.skip({"drop", "view"}) ||
             reader.skip({"drop", "sequence"}) || reader.skip({"drop", "materialized"})) {
    add(after_drop(statement).names(), Written::Action::drop);
  } else if (reader.skip({"alter", "table"}) || reader.skip({"alter", "sequence"}) ||
             reader.skip({"refresh", "materialized", "view"})) {
    reader.skip({"concurrently"});
    reader.skip({"if", "exists"});
    reader.skip({"only"});
    add({reader.name()}, Written::Action::define);
  } else if (reader.skip({"create"})) {
    reader.skip({"or", "replace"});
    reader.skip({"unique"});
    if ((reader.skip({"index"}) || reader.skip({"trigger"})) && reader.skip_past("on")) {
      reader.skip({"only"});
      add({reader.name()}, Written::Action::define);
    }
  } else if (reader.skip({"copy"}) && !reader.skip({"("})) {
    if (statement.has({"from"})) add({reader.name()}, Written::Action::insert);
  } else {
    add_row_targets(statement, targets);
  }
  const auto is_unnamed = [](const Written& target) { return target.name.parts.empty(); };
  targets.erase(std::remove_if(targets.begin(), targets.end(), is_unnamed), targets.end());
  return targets;
}

Strings called_by(const Statement& statement) {
  Strings names;
  const std::vector<Token>& tokens = statement.tokens;
  for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
    if (tokens[i].is_name() && tokens[i + 1].is("(")) names.push_back(tokens[i].text);
  }
  return names;
}

std::vector<SqlName> names_in_constants(const Statement& statement) {
  std::vector<SqlName> names;
  for (const Token& token : statement.tokens) {
    if (token.kind != Token::Kind::string) continue;
    const std::vector<Statement> inside = sql::classify(token.text);
    if (inside.size() != 1) continue;
    NameReader reader(inside.front());
    SqlName name = reader.name();
    if (reader.position() == inside.front().tokens.size()) names.push_back(std::move(name));
  }
  return names;
}

bool sets_computed_sequence(const Statement& statement) {
  for (NameReader reader(statement); reader.skip_past("setval");) {
    if (!reader.skip({"("})) continue;
    reader.skip({"pg_catalog", "."});
    reader.skip({"pg_get_serial_sequence", "("});
    const std::size_t first = reader.position();
    if (first < statement.tokens.size() &&
        (statement.tokens[first].kind != Token::Kind::string || statement.has_at(first + 1, {"|"})))
      return true;
  }
  return false;
}

bool builds_destructive_sql(const Statement& statement) {
  constexpr std::string_view verbs[] = {"drop", "truncate", "alter", "delete"};
  for (std::size_t i = 0; i < statement.tokens.size(); ++i) {
    const Token& token = statement.tokens[i];
    if (token.kind != Token::Kind::string) continue;
    const std::string first_word = to_lower(split(one_line(token.text), ' ').front());
    if (contains(verbs, first_word) &&
        (contains(token.text, '%') || statement.has_at(i + 1, {"|"})))
      return true;
  }
  return false;
}

const std::string* routine_body_in(const Statement& statement) {
  NameReader reader(statement);
  if (!reader.skip({"create"})) return nullptr;
  reader.skip({"or", "replace"});
  if (!reader.skip({"function"}) && !reader.skip({"procedure"})) return nullptr;
  while (reader.skip_past("as") && reader.position() < statement.tokens.size()) {
    const Token& token = statement.tokens[reader.position()];
    if (token.kind == Token::Kind::string) return &token.text;
  }
  return nullptr;
}

std::vector<Statement> statements_in_body(const std::string& body) {
  constexpr std::string_view openers[] = {"begin", "then", "else", "loop"};
  constexpr std::string_view commands[] = {"create", "drop",    "truncate",
                                           "alter",  "refresh", "copy"};
  std::vector<Statement> steps;
  for (const Statement& statement : sql::classify(body)) {
    const std::vector<Token>& tokens = statement.tokens;
    Statement step = statement;
    for (std::size_t i = 1; i < tokens.size(); ++i) {
      if (!contains(openers, tokens[i - 1].text) || !tokens[i].is_name() ||
          !contains(commands, tokens[i].text)) {
        continue;
      }
      // What leads up to the command, as IF ... THEN does, is a step of its own.
      steps.push_back(step);
      steps.back().tokens.resize(i);
      step.tokens.erase(step.tokens.begin(), step.tokens.begin() + static_cast<std::ptrdiff_t>(i));
      break;
    }
    steps.push_back(std::move(step));
    NameReader reader(statement);
    if (!reader.skip_past("execute")) continue;
    reader.skip({"format", "("});
    if (reader.position() == tokens.size() || tokens[reader.position()].kind != Token::Kind::string)
      continue;
    for (Statement& inner : sql::classify(tokens[reader.position()].text))
      steps.push_back(std::move(inner));
  }
  return steps;
}

SqlName relation_created_by(const Statement& statement) {
  NameReader reader(statement);
  const bool selects = statement.starts_with({"select"});
  if (selects ? !reader.skip_past("into") : !reader.skip({"create"})) return {};
  reader.skip({"or", "replace"});
  for (const char* word :
       {"global", "local", "temp", "temporary", "unlogged", "foreign", "materialized"}) {
    reader.skip({word});
  }
  if (!reader.skip({"table"}) && !reader.skip({"view"}) && !reader.skip({"sequence"}) && !selects)
    return {};
  reader.skip({"if", "not", "exists"});
  return reader.name();
}

std::string spell(const Statement& statement, std::size_t first) {
  std::string sql;
  for (std::size_t i = first; i < statement.tokens.size(); ++i) {
    const Token& token = statement.tokens[i];
    if (i == first || !is_one_with(statement.tokens[i - 1], token)) sql += ' ';
    sql += token.kind == Token::Kind::string        ? quote(token.text)
           : token.kind == Token::Kind::quoted_name ? quote_name(token.text)
           : token.kind == Token::Kind::parameter   ? "NULL"
           : token.is(";")                          ? " "
                                                    : token.text;
  }
  return sql;
}

}  // namespace pgconc::db
