#include "pgconc/script/script.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cursor.hpp"

namespace pgconc::script {

std::string Sql::with_placeholders() const {
  std::string text = pieces[0];
  for (std::size_t i = 1; i < pieces.size(); ++i) text += fmt::format("${}{}", i, pieces[i]);
  return text;
}

std::string Sql::as_written(const Symbols& symbols) const {
  std::string text = pieces[0];
  for (std::size_t i = 0; i < references.size(); ++i) {
    text += fmt::format(":{0}{1}{0}{2}", references[i].is_quoted ? "'" : "",
                        symbols.names()[references[i].slot], pieces[i + 1]);
  }
  return text;
}

std::vector<sql::Statement> Sql::statements() const {
  if (pieces.empty()) return {};
  // The spaces keep a variable from becoming a part of a name.
  std::string text = pieces[0];
  for (std::size_t i = 1; i < pieces.size(); ++i) text += fmt::format(" ${} {}", i, pieces[i]);
  return sql::classify(text);
}

bool Sql::has_variable_in_name() const {
  return std::any_of(pieces.begin(), pieces.end() - 1, [](const std::string& before) {
    return !before.empty() && continues_name(before.back());
  });
}

bool Script::has(Command::Kind kind) const {
  return any_of(commands, [kind](const Command& command) { return command.kind == kind; });
}

}  // namespace pgconc::script
