#include "checks.hpp"

#include <fmt/core.h>

#include "pgconc/base/error.hpp"
#include "pgconc/base/text.hpp"

namespace pgconc::script {
namespace {

using Kind = Command::Kind;

[[noreturn]] void fail(const Script& script, Location location, std::string_view message) {
  throw UsageError(fmt::format("{}: {}", script.where(location), message));
}

/// The prefixes of every \gset and \aset. Only the server knows the columns' names ("*" and
/// expressions name columns that the text does not spell), so any name with a prefix may be set.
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
  Location opened;
  for (std::size_t i = 0; i < script.commands.size(); ++i) {
    const Command& command = script.commands[i];
    unsigned state = reached[i];
    if (command.kind == Kind::start_pipeline) {
      if (state == inside) fail(script, command.location, "a pipeline is already open");
      opened = command.location;
      state = inside;
    } else if (command.kind == Kind::sync_pipeline || command.kind == Kind::end_pipeline) {
      if (state == outside) fail(script, command.location, "no \\startpipeline comes before this");
      state = command.kind == Kind::end_pipeline ? outside : inside;
    } else if (command.sql.capture != Sql::Capture::none && state == inside) {
      fail(script, command.location, "\\gset and \\aset cannot read a result inside a pipeline");
    }
    if (command.kind == Kind::jump || command.kind == Kind::jump_unless) {
      reached[command.target] |= state;
    }
    if (command.kind != Kind::jump) reached[i + 1] |= state;
  }
  if (reached.back() == inside) fail(script, opened, "\\startpipeline without \\endpipeline");
}

void check_variables(const std::vector<const Script*>& scripts, const Symbols& symbols,
                     const std::set<std::string>& given) {
  std::set<std::string> known = given;
  std::set<std::string> prefixes;
  for (const Script* script : scripts) {
    for (const Command& command : script->commands) {
      if (command.kind == Kind::set) known.insert(symbols.names()[command.slot]);
      if (command.sql.capture != Sql::Capture::none) prefixes.insert(command.sql.prefix);
    }
  }
  const Captures captures(prefixes);
  for (const Script* script : scripts) {
    for (const Reference& read : script->reads) {
      const std::string& name = symbols.names()[read.slot];
      if (known.count(name) > 0 || captures.may_set(name)) continue;
      fail(*script, read.location,
           fmt::format("variable :{0} is never set; give it a value with \\set or -D {0}=VALUE",
                       one_line(name, 80)));
    }
  }
}

}  // namespace pgconc::script
