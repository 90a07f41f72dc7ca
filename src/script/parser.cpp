#include <fmt/core.h>

#include <filesystem>

#include "checks.hpp"
#include "expression_parser.hpp"
#include "pgconc/base/collect.hpp"
#include "pgconc/base/files.hpp"
#include "pgconc/base/text.hpp"
#include "psql.hpp"
#include "sql_reader.hpp"

namespace pgconc::script {
namespace {

using namespace std::chrono_literals;
using Kind = Command::Kind;

class Parser {
 public:
  Parser(std::string_view text, Script& script, Symbols& symbols, const SampleLoader& loader,
         Reading reading, int depth = 0)
      : cursor_(text, script, symbols),
        script_(script),
        depth_(depth),
        commands_(script.commands),
        listing_(script.listing),
        symbols_(symbols),
        folder_(std::filesystem::path(script.name).parent_path()),
        loader_(loader),
        reading_(reading) {}

  void parse() {
    for (;;) {
      std::string comment = skip_between_commands(cursor_);
      if (cursor_.at_end()) break;
      start_ = cursor_.location();
      const std::string_view text = cursor_.rest();
      bool is_listed = true;
      if (cursor_.peek() == '\\' && !cursor_.sees("\\;") && !cursor_.sees("\\:")) {
        parse_meta_command();
        is_listed = name_ != "\\gset" && name_ != "\\aset";
        after_sql_ = false;
      } else {
        Sql sql = read_sql(cursor_, reading_);
        sql.comment = std::move(comment);
        if (reading_ == Reading::psql) take_copied_rows(cursor_, sql);
        add(Kind::sql).sql = std::move(sql);
        after_sql_ = true;
      }
      const std::string_view written = text.substr(0, text.size() - cursor_.rest().size());
      if (is_listed)
        listing_.push_back(replace_all(written.substr(0, written.find('\n')), "\\;", ";"));
    }
    if (!conditionals_.empty()) fail_at(conditionals_.back().start, "\\if without \\endif");
  }

 private:
  /// An \if whose \endif is still to come.
  struct Conditional {
    SourceLocation start;
    std::optional<std::size_t> test;  ///< the jump to its next branch; none after \else
    std::vector<std::size_t> exits;   ///< the jumps to its end
  };

  void parse_meta_command() {
    using Handler = void (Parser::*)();
    static const std::map<std::string, Handler> handlers = {
        {"\\set", &Parser::parse_set},
        {"\\sample", &Parser::parse_sample},
        {"\\fresh", &Parser::parse_fresh},
        {"\\sleep", &Parser::parse_sleep},
        {"\\if", &Parser::parse_if},
        {"\\elif", &Parser::parse_elif},
        {"\\else", &Parser::parse_else},
        {"\\endif", &Parser::parse_endif},
        {"\\gset", &Parser::parse_capture<Sql::Capture::gset>},
        {"\\aset", &Parser::parse_capture<Sql::Capture::aset>},
        {"\\startpipeline", &Parser::parse_bare<Kind::start_pipeline>},
        {"\\syncpipeline", &Parser::parse_bare<Kind::sync_pipeline>},
        {"\\endpipeline", &Parser::parse_bare<Kind::end_pipeline>},
    };
    cursor_.take();
    name_ = "\\" + to_lower(cursor_.take_while(continues_name));
    if (name_ == "\\") {
      fail(cursor_.peek() == '!' ? "\\! is refused: a script must not run programs on this machine"
                                 : "a backslash starts a meta-command, and none follows. SQL needs "
                                   "no backslash to go on to the next line");
    }
    if (name_ == "\\shell" || name_ == "\\setshell") {
      fail(name_ +
           " is refused: starting a process in each transaction would measure the shell and "
           "stall other clients, and a script must not run programs on this machine. Pass "
           "values in with -D, or read them with \\gset");
    }
    if (reading_ == Reading::pgbench && (name_ == "\\sample" || name_ == "\\fresh"))
      fail(name_ + " is not a command of pgbench. Run this script with pgconc -f");
    if (reading_ == Reading::psql && parse_psql_command()) return;
    const auto handler = handlers.find(name_);
    if (handler == handlers.end())
      fail(unknown_name("meta-command", name_,
                        mapped(handlers, [](const auto& entry) { return entry.first; })));
    (this->*handler->second)();
    cursor_.skip_blanks();
    if (!cursor_.at_line_end()) {
      fail_at(cursor_.location(), fmt::format("unexpected text after {}", name_));
    }
  }

  /// False if it is none of those that only psql has.
  bool parse_psql_command() {
    const auto is = [&](std::initializer_list<std::string_view> names) {
      return contains(names, name_);
    };
    if (is({"\\i", "\\include", "\\ir", "\\include_relative"})) {
      const std::filesystem::path path = take_file_name(cursor_);
      include(is({"\\ir", "\\include_relative"}) ? folder_ / path : path);
    } else if (is({"\\copy"})) {
      add(Kind::sql).sql = read_client_copy(cursor_);
    } else if (is({"\\gexec"})) {
      parse_capture<Sql::Capture::gexec>();
    } else if (is({"\\unset"})) {
      add(Kind::set_text).slot = symbols_.slot(take_word());
    } else if (is({"\\q", "\\quit"})) {
      add(Kind::jump).target = SIZE_MAX;
    } else if (is({"\\c", "\\connect"})) {
      // An event runs on the load's database, whatever that is called.
      const auto works = [](const Command& command) {
        return !command.sql.keyword.empty() && command.sql.keyword != "set";
      };
      if (any_of(commands_, works))
        fail("an event runs on the load's database, so " + name_ + " can stand only at its start");
    } else if (!only_prints(name_)) {
      return false;
    }
    take_line(cursor_);
    return true;
  }

  void include(const std::string& path) {
    constexpr int deepest = 20;
    if (depth_ == deepest) fail("files include one another without end");
    std::string text;
    try {
      text = read_text_file(path, largest_file);
    } catch (const UsageError& error) {
      fail(error.what());
    }
    const std::string own = std::exchange(script_.name, path);
    Parser(text, script_, symbols_, loader_, reading_, depth_ + 1).parse();
    script_.name = own;
  }

  void parse_set() {
    cursor_.skip_blanks();
    const SourceLocation location = cursor_.location();
    const std::string_view variable = take_word();
    if (!is_variable_name(variable)) {
      fail_at(location,
              "\\set needs a variable's name (letters, digits and underscores), and then an "
              "expression");
    }
    Command& command = add(Kind::set);
    command.slot = symbols_.slot(variable);
    if (reading_ == Reading::psql && !sees_expression(cursor_)) {
      command.kind = Kind::set_text;
      command.sql = read_psql_words(cursor_);
    } else {
      command.expression = read_expression(cursor_);
    }
  }

  void parse_sample() {
    std::string_view file = trim(take_line(cursor_));
    if (file.size() > 1 && (file[0] == '\'' || file[0] == '"') && file.back() == file[0])
      file = file.substr(1, file.size() - 2);
    if (file.empty()) fail("\\sample needs a CSV file, as in \\sample customers.csv");
    if (!loader_) fail("\\sample works in a script, but not in a set-up, reset or check file");
    Command& command = add(Kind::sample);
    try {
      command.samples = loader_(folder_ / file);
    } catch (const UsageError& error) {
      fail(error.what());
    }
    for (const std::string& column : command.samples->columns())
      command.columns.push_back(symbols_.slot(column));
  }

  void parse_fresh() {
    using Type = FreshKey::Type;
    static const std::map<std::string, Type> types = {{"int", Type::integer},
                                                      {"bigint", Type::bigint},
                                                      {"uuid", Type::uuid},
                                                      {"text", Type::text}};
    const std::string_view variable = take_word();
    const auto type = types.find(to_lower(take_word()));
    if (!is_variable_name(variable) || type == types.end())
      fail("\\fresh needs a variable's name, and then int, bigint, uuid or text");
    Command& command = add(Kind::fresh);
    command.slot = symbols_.slot(variable);
    command.fresh = {type->second, SIZE_MAX, symbols_.slot("client_id"),
                     symbols_.slot("random_seed"), symbols_.slot("count of fresh keys")};
    if (command.slot == command.fresh.client || command.slot == command.fresh.seed)
      fail(fmt::format("\\fresh makes its keys from :{}; choose another name", variable));
    if (type->second != Type::text) return;
    if (const std::string_view limit = take_word(); !limit.empty()) {
      if (to_integer(limit).value_or(0) < 1) fail("the length of fresh text must be 1 or more");
      command.fresh.limit = *to_integer(limit);
    }
  }

  void parse_sleep() {
    Command& command = add(Kind::sleep);
    cursor_.skip_blanks();
    if (cursor_.sees_variable()) {
      command.expression = {Operation::variable, {}, cursor_.take_variable().slot};
    } else if (const auto amount = to_integer(cursor_.take_while(is_digit))) {
      command.expression.constant = *amount;
    } else {
      fail("\\sleep needs a whole number or a variable, as in \\sleep 10 ms");
    }
    static const std::map<std::string, Duration> units = {
        {"", 1s}, {"s", 1s}, {"ms", 1ms}, {"us", 1us}};
    const auto unit = units.find(to_lower(take_word()));
    if (unit == units.end()) fail("\\sleep takes a whole number of us, ms or s");
    command.unit = unit->second;
  }

  void parse_if() {
    if (conditionals_.size() == deepest_nesting) {
      fail(fmt::format("\\if nests deeper than the limit of {}", deepest_nesting));
    }
    conditionals_.push_back({start_, add_test(), {}});
  }

  void parse_elif() {
    parse_else();
    conditionals_.back().test = add_test();
  }

  void parse_else() {
    Conditional& conditional = innermost();
    if (!conditional.test) fail(name_ + " after \\else");
    conditional.exits.push_back(commands_.size());
    add(Kind::jump);
    commands_[*conditional.test].target = commands_.size();
    conditional.test.reset();
  }

  void parse_endif() {
    const Conditional& conditional = innermost();
    if (conditional.test) commands_[*conditional.test].target = commands_.size();
    for (const std::size_t exit : conditional.exits) commands_[exit].target = commands_.size();
    conditionals_.pop_back();
  }

  template <Sql::Capture Capture>
  void parse_capture() {
    if (!after_sql_) fail(name_ + " must follow an SQL command");
    Sql& sql = commands_.back().sql;
    sql.capture = Capture;
    sql.prefix = take_word();
    if (!sql.prefix.empty() && !is_variable_name(sql.prefix)) {
      fail(fmt::format("'{}' cannot begin a variable's name", one_line(sql.prefix, 40)));
    }
  }

  template <Kind CommandKind>
  void parse_bare() {
    add(CommandKind);
  }

  std::size_t add_test() {
    Command& command = add(Kind::jump_unless);
    cursor_.skip_blanks();
    if (reading_ == Reading::psql && cursor_.sees(":{?")) {
      cursor_.take(3);
      command.expression = {
          Operation::is_set, {}, symbols_.slot(cursor_.take_while(continues_name))};
      if (cursor_.take() != "}") fail("this :{? has no }");
    } else {
      command.expression = read_expression(cursor_);
    }
    return commands_.size() - 1;
  }

  Conditional& innermost() {
    if (conditionals_.empty()) fail(name_ + " without \\if");
    return conditionals_.back();
  }

  std::string_view take_word() {
    cursor_.skip_blanks();
    return cursor_.take_while([](char c) { return !is_blank(c) && c != '\n' && c != '\\'; });
  }

  Command& add(Kind kind) {
    if (commands_.size() == most_commands) {
      fail(fmt::format("a script may hold at most {}", counted(most_commands, "command")));
    }
    Command& command = commands_.emplace_back(Command{kind, start_});
    command.listed = listing_.size();
    return command;
  }

  [[noreturn]] void fail(const std::string& message) const { fail_at(start_, message); }

  ScriptCursor cursor_;
  Script& script_;
  int depth_;  ///< of files that include one another
  std::vector<Command>& commands_;
  Strings& listing_;
  Symbols& symbols_;
  std::filesystem::path folder_;
  const SampleLoader& loader_;
  Reading reading_;
  SourceLocation start_;  ///< of the command being read
  std::string name_;      ///< of the meta-command being read
  bool after_sql_ = false;
  std::vector<Conditional> conditionals_;
};

}  // namespace

Script parse(const std::string& name, std::string_view text, Symbols& symbols,
             const SampleLoader& loader, Reading reading) {
  Script script{name};
  Parser(text, script, symbols, loader, reading).parse();
  for (Command& command : script.commands)
    command.target = std::min(command.target, script.commands.size());
  if (reading != Reading::pgbench) check_pipelines(script);
  return script;
}

}  // namespace pgconc::script
