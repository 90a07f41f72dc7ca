#include "pgconc/script/script.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace pgconc::script {

std::string Sql::with_placeholders() const {
  std::string text = pieces[0];
  for (std::size_t i = 1; i < pieces.size(); ++i) text += fmt::format("${}{}", i, pieces[i]);
  return text;
}

std::string Sql::as_written(const Symbols& symbols) const {
  std::string text = pieces[0];
  for (std::size_t i = 0; i < references.size(); ++i) {
    text += fmt::format(":{}{}", symbols.names()[references[i].slot], pieces[i + 1]);
  }
  return text;
}

std::string Script::where(Location location) const {
  return fmt::format("{}:{}:{}", name, location.line, location.column);
}

bool Script::has(Command::Kind kind) const {
  return std::any_of(commands.begin(), commands.end(),
                     [kind](const Command& command) { return command.kind == kind; });
}

}  // namespace pgconc::script
