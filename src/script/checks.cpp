#include "checks.hpp"

#include <fmt/core.h>

#include "cursor.hpp"
#include "pgconc/base/text.hpp"

namespace pgconc::script {
namespace {

using Kind = Command::Kind;

/// The names that the server could give a command's columns, or nothing if the text does not tell.
/// It names a column after a word of the command, or after the type or function that one stands
/// for.
std::optional<Strings> possible_columns(const Sql& sql) {
  constexpr std::string_view plain[] = {"select", "with", "insert", "update", "delete"};
  const std::string text = replace_all(join(sql.pieces, " "), "(*)", "");
  if (!contains(plain, sql.keyword) || contains(text, '*')) return std::nullopt;
  Strings names = {"bool",     "int2",   "int4",    "int8",   "float4",   "float8",
                   "numeric",  "bpchar", "varchar", "varbit", "timetz",   "timestamptz",
                   "timezone", "btrim",  "ltrim",   "rtrim",  "date_part"};
  for (auto start = text.begin();
       (start = std::find_if(start, text.end(), starts_name)) != text.end();) {
    const std::string word(start, std::find_if_not(start, text.end(), continues_name));
    names.insert(names.end(), {word, to_lower(word)});
    start += static_cast<std::ptrdiff_t>(word.size());
  }
  return names;
}

/// The prefixes of each \gset and \aset whose columns only the server knows.
class Captures {
 public:
  explicit Captures(const std::set<std::string>& prefixes) {
    // Without those that extend another, only a name's neighbour in order can begin it.
    for (const std::string& prefix : prefixes) {
      if (!may_set(prefix)) shortest_.insert(prefix);
    }
  }

  bool may_set(const std::string& name) const {
    const auto after = shortest_.upper_bound(name);
    return after != shortest_.begin() && starts_with(name, *std::prev(after));
  }

 private:
  std::set<std::string> shortest_;
};

}  // namespace

void check_pipelines(const Script& script) {
  // The states in which each command can be reached. Jumps go forward, so one pass finds them.
  // A script may open and close a pipeline under two \if with one condition, so only a command
  // that is wrong on every path is refused here; the interpreter catches the rest.
  constexpr unsigned outside = 1;
  constexpr unsigned inside = 2;
  std::vector<unsigned> reached(script.commands.size() + 1);
  reached[0] = outside;
  SourceLocation opened;
  for (std::size_t i = 0; i < script.commands.size(); ++i) {
    const Command& command = script.commands[i];
    unsigned state = reached[i];
    if (command.kind == Kind::start_pipeline) {
      if (state == inside) fail_at(command.location, "a pipeline is already open");
      opened = command.location;
      state = inside;
    } else if (command.kind == Kind::sync_pipeline || command.kind == Kind::end_pipeline) {
      if (state == outside) fail_at(command.location, "no \\startpipeline comes before this");
      state = command.kind == Kind::end_pipeline ? outside : inside;
    } else if (command.sql.capture != Sql::Capture::none && state == inside) {
      fail_at(command.location, "\\gset and \\aset cannot read a result inside a pipeline");
    }
    if (command.kind == Kind::jump || command.kind == Kind::jump_unless) {
      reached[command.target] |= state;
    }
    if (command.kind != Kind::jump) reached[i + 1] |= state;
  }
  if (reached.back() == inside) fail_at(opened, "\\startpipeline without \\endpipeline");
}

void check_variables(const std::vector<const Script*>& scripts, const Symbols& symbols,
                     const std::set<std::string>& given) {
  std::set<std::string> known = given;
  std::set<std::string> prefixes;
  for (const Script* script : scripts) {
    for (const Command& command : script->commands) {
      if (command.kind == Kind::set || command.kind == Kind::set_text ||
          command.kind == Kind::fresh)
        known.insert(symbols.names()[command.slot]);
      if (command.expression.operation == Operation::is_set)
        known.insert(symbols.names()[command.expression.slot]);
      for (const Slot column : command.columns) known.insert(symbols.names()[column]);
      if (command.sql.capture == Sql::Capture::none) continue;
      const std::optional<Strings> columns = possible_columns(command.sql);
      if (!columns) prefixes.insert(command.sql.prefix);
      for (const std::string& column : columns.value_or(Strings())) {
        if (symbols.find(command.sql.prefix + column)) known.insert(command.sql.prefix + column);
      }
    }
  }
  const Captures captures(prefixes);
  for (const Script* script : scripts) {
    for (const Reference& read : script->reads) {
      const std::string& name = symbols.names()[read.slot];
      if (known.count(name) > 0 || captures.may_set(name)) continue;
      fail_at(read.location,
              fmt::format("variable :{0} is never set; give it a value with \\set or -D {0}=VALUE",
                          one_line(name, 80)));
    }
  }
}

}  // namespace pgconc::script
