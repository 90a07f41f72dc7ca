#include "pgconc/sql/names.hpp"

#include "pgconc/sql/routines.hpp"
#include "token_reader.hpp"

namespace pgconc::sql {
namespace {

Strings parts_of_member(QualifiedName table, const QualifiedName& member) {
  if (!table.has_schema() || member.is_empty()) return {};
  table.parts.push_back(member.bare());
  return table.parts;
}

void add_unqualified_objects(const Statement& statement, std::set<std::string>& names) {
  const auto add = [&](const QualifiedName& name) {
    if (name.parts.size() == 1) names.insert(name.bare());
  };
  const Facts facts(statement);
  for (const TableUse& table : facts.tables) add(table.name);
  if (contains(Spellings{"function", "procedure", "type"}, facts.definition.type))
    std::for_each(facts.definition.names.begin(), facts.definition.names.end(), add);
  for (TokenReader reader(statement); !reader.at_end();) {
    if (is_any(reader.take(), {"call", "function", "procedure", "from", "join"}) &&
        reader.peek(1).is("("))
      add(reader.name());
  }
}

}  // namespace

std::vector<Strings> dropped_by_name(const Facts& facts) {
  if (facts.command != "drop") return {};
  const Definition& dropped = facts.definition;
  std::vector<Strings> named;
  for (const QualifiedName& name : dropped.names) {
    if (dropped.table.has_schema()) {
      named.push_back(parts_of_member(dropped.table, name));
    } else if (dropped.table.is_empty() && name.has_schema() != (dropped.type == "schema")) {
      named.push_back(name.parts);
    }
  }
  return named;
}

Strings parts_of_identity(const std::string& identity) {
  const std::vector<Statement> statements = classify(identity);
  if (statements.empty()) return {};
  TokenReader reader(statements.front());
  const QualifiedName name = reader.name();
  return reader.skip({"on"}) ? parts_of_member(reader.name(), name) : name.parts;
}

std::vector<QualifiedName> qualified_names(const Statement& statement) {
  std::vector<QualifiedName> names;
  for (TokenReader reader(statement, 1); !reader.at_end();) {
    if (reader.peek().is_name()) {
      names.push_back(reader.name());
    } else {
      reader.take();
    }
  }
  return names;
}

std::vector<QualifiedName> names_in_constants(const Facts& facts) {
  std::vector<QualifiedName> names;
  for (const std::string& text : facts.strings) {
    const std::vector<Statement> inside = classify(text);
    if (inside.size() != 1) continue;
    TokenReader reader(inside.front());
    QualifiedName name = reader.name();
    if (reader.at_end()) names.push_back(std::move(name));
  }
  return names;
}

std::set<std::string> unqualified_objects(const Statement& statement) {
  std::set<std::string> names;
  add_unqualified_objects(statement, names);
  for (const std::string* body : {body_of(statement), routine_body_in(statement)}) {
    if (body == nullptr) continue;
    for (const Statement& step : statements_in_body(*body)) add_unqualified_objects(step, names);
  }
  return names;
}

Strings column_names(const Statement& statement) {
  Strings names;
  for (TokenReader reader(statement); !reader.at_end();) {
    const Token& token = reader.take();
    if (token.is_name() && (reader.at_end() || is_any(reader.peek(), {",", "from"})))
      names.push_back(token.text);
  }
  return names;
}

std::vector<std::pair<int, std::string>> quoted_texts(const Statement& statement) {
  std::vector<std::pair<int, std::string>> texts;
  for (const Token& token : statement.tokens) {
    if (token.kind == Token::Kind::string || token.kind == Token::Kind::quoted_name)
      texts.emplace_back(token.line, token.text);
  }
  return texts;
}

}  // namespace pgconc::sql
