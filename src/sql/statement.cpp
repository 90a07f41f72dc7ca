#include "pgconc/sql/statement.hpp"

#include <utility>

#include "pgconc/base/text.hpp"
#include "pgconc/sql/facts.hpp"
#include "pgconc/sql/lexer.hpp"
#include "token_reader.hpp"

namespace pgconc::sql {
namespace {

constexpr std::string_view level_words[] = {"", "read uncommitted", "read committed",
                                            "repeatable read", "serializable"};

bool begins_with_any(const Statement& statement, Spellings words) {
  return is_any(statement.tokens.front(), words);
}

/// The setting that a SET names, and its value.
std::pair<std::string, std::string> assignment_in(const Statement& statement) {
  const std::vector<Token>& tokens = statement.tokens;
  if (!statement.starts_with({"set"}) || tokens.size() < 4) return {};
  return {to_lower(tokens[is_any(tokens[1], {"local", "session"}) ? 2 : 1].text),
          to_lower(tokens.back().text)};
}

bool is_maintenance(const Statement& statement) {
  if (begins_with_any(statement, {"vacuum", "cluster", "reindex"})) return true;
  if (!begins_with_any(statement, {"create", "alter", "drop"})) return false;
  return statement.has({"concurrently"}) || statement.has_at(1, {"database"}) ||
         statement.has_at(1, {"tablespace"});
}

Role role_of(const Statement& statement) {
  if (begins_with_any(statement, {"begin", "start"})) return Role::begin;
  if (begins_with_any(statement, {"commit", "end"}))
    return statement.has_at(1, {"prepared"}) ? Role::commit_prepared : Role::commit;
  if (begins_with_any(statement, {"rollback", "abort"})) {
    return statement.has_at(1, {"prepared"}) ? Role::rollback_prepared
           : statement.has({"to"})           ? Role::rollback_to_savepoint
                                             : Role::rollback;
  }
  // "PREPARE transaction AS ..." names a statement.
  if (statement.starts_with({"prepare", "transaction"}) && !statement.has({"as"}))
    return Role::prepare;
  if (begins_with_any(statement, {"call", "do"})) return Role::call;
  constexpr std::string_view modes[] = {"transaction", "transaction_isolation",
                                        "transaction_read_only", "transaction_deferrable"};
  if (contains(modes, assignment_in(statement).first)) return Role::set_transaction;
  return is_maintenance(statement) ? Role::maintenance : Role::other;
}

Modes modes_of(const Statement& statement) {
  using Switch = Modes::Switch;
  Modes modes;
  const auto [setting, value] = assignment_in(statement);
  for (std::size_t level = 1; level < std::size(level_words); ++level) {
    const Strings words = split(level_words[level], ' ');
    if (statement.has({"level", words.front()}) && statement.has({words.back()}))
      modes.level = static_cast<Modes::Level>(level);
    if (value == level_words[level]) modes.level = static_cast<Modes::Level>(level);
  }
  if (statement.has({"read", "only"})) modes.read_only = Switch::on;
  if (statement.has({"read", "write"})) modes.read_only = Switch::off;
  if (statement.has({"deferrable"}))
    modes.deferrable = statement.has({"not", "deferrable"}) ? Switch::off : Switch::on;
  const Switch given =
      contains(Spellings{"on", "true", "yes", "1"}, value) ? Switch::on : Switch::off;
  if (setting == "transaction_read_only") modes.read_only = given;
  if (setting == "transaction_deferrable") modes.deferrable = given;
  return modes;
}

bool writes(const Statement& statement) {
  if (statement.role != Role::other) return statement.role == Role::call;
  if (begins_with_any(statement, {"set", "reset", "show", "discard", "savepoint", "release", "lock",
                                  "declare", "fetch", "move", "close", "prepare", "deallocate"})) {
    return false;
  }
  if (!begins_with_any(statement, {"select", "with", "values", "table", "explain"}))
    return !statement.starts_with({"("});
  return statement.has({"into"}) || statement.has({"delete", "from"}) ||
         (statement.has({"update"}) && statement.has({"set"}));
}

bool calls_what_outlasts(const Statement& statement) {
  for (TokenReader reader(statement); !reader.at_end();) {
    const Token& name = reader.take();
    if (!name.is_name() || !reader.sees({"("})) continue;
    if (starts_with(name.text, "pg_advisory_lock") ||
        starts_with(name.text, "pg_try_advisory_lock"))
      return true;
    if (name.text != "set_config") continue;
    std::string is_local;  // its last argument
    for (TokenReader call = reader; call.skip_any({"(", ","}); call.skip_to({","}))
      is_local = call.peek().text;
    if (!contains(Spellings{"true", "t", "on"}, is_local)) return true;
  }
  return false;
}

bool creates_what_outlasts(const Statement& statement) {
  if (statement.has({"on", "commit", "drop"})) return false;
  const bool creates = statement.starts_with({"create"});
  const std::vector<Token>& tokens = statement.tokens;
  for (std::size_t i = 1; i + 1 < tokens.size(); ++i) {
    const bool selects_into =
        i > 1 && tokens[i - 1].is("into") && !is_any(tokens[i - 2], {"insert", "merge"});
    if (statement.has_at(i, {"pg_temp", "."}) && (creates || selects_into)) return true;
    const bool before_type =
        creates && is_any(tokens[i - 1], {"create", "replace", "global", "local"});
    const bool before_name = selects_into && tokens[i + 1].is_name() && !tokens[i + 1].is("from");
    if (is_any(tokens[i], {"temp", "temporary"}) && (before_type || before_name)) return true;
  }
  return false;
}

bool outlasts_transaction(const Statement& statement) {
  if (statement.role == Role::other) {
    if (statement.starts_with({"set"}))
      return !statement.has_at(1, {"local"}) && !statement.has_at(1, {"constraints"});
    if (statement.starts_with({"declare"}) && statement.has({"with", "hold", "for"})) return true;
    if (begins_with_any(statement, {"reset", "discard", "prepare", "listen", "load"})) return true;
  }
  return statement.starts_with({"update", "pg_settings"}) || creates_what_outlasts(statement) ||
         calls_what_outlasts(statement);
}

bool names_level(const Statement& statement) {
  if (statement.modes.level != Modes::Level::unnamed) return true;
  if (statement.starts_with({"set"}) && statement.has({"isolation", "level"})) return true;
  if (ends_with(assignment_in(statement).first, "transaction_isolation")) return true;
  for (std::size_t i = 0; i + 2 < statement.tokens.size(); ++i) {
    if (statement.has_at(i, {"set_config", "("}) &&
        ends_with(to_lower(statement.tokens[i + 2].text), "transaction_isolation")) {
      return true;
    }
  }
  return false;
}

bool is_systems(const std::string& name) {
  return starts_with(name, "pg_");
}

bool reads_users_table(const TableUse& table) {
  const Strings& parts = table.name.parts;
  return table.action == TableUse::Action::read && none_of(parts, is_systems);
}

/// Drivers and scripts commonly wait, lock or set something with these.
bool is_idle_function(const std::string& name) {
  return is_systems(name) || contains(Spellings{"select", "set_config", "now", "version",
                                                "current_setting", "nextval", "random", "cast"},
                                      name);
}

/// Needs the statement's `role` and `writes`.
RowUse row_use_of(const Statement& statement) {
  const Token& first = statement.tokens.front();
  if (is_any(first, {"update", "delete", "merge"})) return RowUse::updates;
  if (is_any(first, {"execute", "fetch"})) return RowUse::looks;
  if (!is_any(first, {"select", "with", "values", "table", "insert", "("}))
    return statement.writes ? RowUse::unseen : RowUse::none;
  const Facts facts(statement);
  if ((facts.deletes || facts.sets_columns) && !facts.upserts) return RowUse::updates;
  if (facts.upserts || any_of(facts.tables, reads_users_table)) return RowUse::looks;
  // A trigger may send the row of a plain INSERT elsewhere, and the server then counts none.
  const bool is_idle = all_of(facts.functions, is_idle_function);
  return statement.writes || !is_idle ? RowUse::unseen : RowUse::none;
}

/// All that its own tokens tell.
Statement statement_of(std::vector<Token> tokens) {
  Statement statement{std::move(tokens)};
  const Role role = statement.role = role_of(statement);
  statement.chains = ends_block(role) && statement.has({"and", "chain"});
  if (role == Role::begin || role == Role::set_transaction) statement.modes = modes_of(statement);
  statement.names_level = names_level(statement);
  statement.writes = writes(statement);
  statement.row_use = row_use_of(statement);
  statement.resets_settings = statement.starts_with({"reset"}) ||
                              statement.starts_with({"discard", "all"}) ||
                              (statement.starts_with({"set"}) && statement.has({"default"}));
  statement.outlasts_transaction = outlasts_transaction(statement);
  return statement;
}

/// PL/pgSQL, cut after each word that a statement may follow.
std::vector<Statement> steps_of(std::string_view body) {
  std::vector<Statement> steps;
  for (std::vector<Token>& tokens : tokenize(body)) {
    std::vector<Token> step;
    for (Token& token : tokens) {
      step.push_back(std::move(token));
      if (is_any(step.back(), {"begin", "then", "else", "loop"}))
        steps.push_back(statement_of(std::exchange(step, {})));
    }
    if (!step.empty()) steps.push_back(statement_of(std::move(step)));
  }
  return steps;
}

}  // namespace

void Modes::update(const Modes& later) {
  if (later.level != Level::unnamed) level = later.level;
  if (later.read_only != Switch::unnamed) read_only = later.read_only;
  if (later.deferrable != Switch::unnamed) deferrable = later.deferrable;
}

std::string Modes::sql() const {
  std::string text;
  if (level != Level::unnamed)
    text.append(" isolation level ").append(level_words[static_cast<std::size_t>(level)]);
  if (read_only != Switch::unnamed) text += read_only == Switch::on ? " read only" : " read write";
  if (deferrable != Switch::unnamed)
    text += deferrable == Switch::on ? " deferrable" : " not deferrable";
  return text;
}

bool Statement::has_at(std::size_t position, Spellings words) const {
  return position + words.size() <= tokens.size() &&
         std::equal(words.begin(), words.end(), &tokens[position],
                    [](std::string_view word, const Token& token) { return token.is(word); });
}

bool Statement::has(Spellings words) const {
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (has_at(i, words)) return true;
  }
  return false;
}

std::vector<Statement> classify(std::string_view sql) {
  std::vector<Statement> statements;
  for (std::vector<Token>& tokens : tokenize(sql)) {
    Statement& statement = statements.emplace_back(statement_of(std::move(tokens)));
    const std::string* const body = body_of(statement);
    if (body == nullptr) continue;
    for (const Statement& step : steps_of(*body)) {
      statement.names_level |= step.names_level;
      statement.resets_settings |= step.resets_settings;
      statement.outlasts_transaction |= step.outlasts_transaction;
    }
  }
  return statements;
}

std::string procedure_of(const Statement& call) {
  const auto open = std::find_if(call.tokens.begin(), call.tokens.end(),
                                 [](const Token& token) { return token.is("("); });
  return open == call.tokens.begin() ? "" : std::prev(open)->text;
}

Commits commits_of_body(std::string_view body,
                        const std::function<bool(const std::string&)>& may_commit) {
  Commits commits = Commits::none();
  std::vector<int> loops;  // the lines in which those that are open began
  int first = Commits::never;
  bool work_follows = false;
  for (const Statement& step : steps_of(body)) {
    const int line = step.tokens.front().line;
    const bool closes = step.starts_with({"end"});
    if (step.tokens.back().is("loop") && !closes) loops.push_back(line);
    if (closes && step.has_at(1, {"loop"}) && !loops.empty()) loops.pop_back();
    const bool inside =
        step.starts_with({"do"}) || (step.starts_with({"call"}) && may_commit(procedure_of(step)));
    // Only a commit that nothing can follow leaves no doubt that an error came before it.
    const bool is_idle = closes || (step.starts_with({"return"}) && step.tokens.size() == 1);
    work_follows = work_follows || inside || (commits.ever && !is_idle);
    if (!inside && !step.starts_with({"commit"})) continue;
    commits.ever = true;
    work_follows = work_follows || !loops.empty();
    first = std::min(first, loops.empty() ? line : loops.front());
  }
  if (work_follows) commits.from_line = first;
  return commits;
}

const std::string* body_of(const Statement& block) {
  if (!block.starts_with({"do"})) return nullptr;
  const std::string* body = nullptr;
  for (std::size_t i = 1; i < block.tokens.size(); ++i) {
    const Token& token = block.tokens[i];
    if (block.tokens[i - 1].is("language")) {
      if (token.text != "plpgsql") return nullptr;
    } else if (token.kind == Token::Kind::string) {
      body = &token.text;
    }
  }
  return body;
}

}  // namespace pgconc::sql
