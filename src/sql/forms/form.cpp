#include <map>
#include "parts.hpp"
#include "pgconc/sql/facts.hpp"

namespace pgconc::sql {
namespace {

Statement classify_one(const std::string& sql) {
  std::vector<Statement> statements = classify(sql);
  return statements.empty() ? Statement() : std::move(statements.front());
}

bool is_call(const Parts& parts, std::size_t at) {
  return parts[at].is_name() && at + 1 < parts.size() && parts[at + 1].is("(");
}

/// pg_search_documents is a table of many Rails applications.
bool names_catalog(const std::string& name) {
  return (starts_with(name, "pg_") && !starts_with(name, "pg_search")) ||
         name == "information_schema";
}

bool reads_own_table(const Statement& statement) {
  const std::vector<TableUse> tables = Facts(statement).tables;
  return any_of(tables, [&](const TableUse& table) {
    if (table.name.is_empty() || names_catalog(table.name.parts.front())) return false;
    const std::vector<Token>& tokens = statement.tokens;
    for (std::size_t i = 1; i + 2 < tokens.size(); ++i) {
      const bool is_defined_by_with =
          tokens[i].text == table.name.bare() &&
          (tokens[i - 1].is("with") || tokens[i - 1].is("recursive") || tokens[i - 1].is(",")) &&
          (tokens[i + 1].is("(") ||
           (tokens[i + 1].is("as") && (tokens[i + 2].is("(") || tokens[i + 2].is("materialized"))));
      if (is_defined_by_with) return false;
    }
    return true;
  });
}

/// A ping, a question about the server or its catalogs, or an administrator's call.
bool is_probe(const Parts& parts, const Statement& statement) {
  bool reads_catalog = false;
  bool reads_table = false;
  bool calls_function = false;
  for (std::size_t i = 1; i < parts.size(); ++i) {
    if (!parts[i].is_name()) continue;
    const std::string name = name_of(parts[i]);
    const bool is_system = names_catalog(name);
    if (is_system && (name.find("advisory") != std::string::npos || name == "pg_notify"))
      return false;
    const bool is_source = parts[i - 1].is_any({"from", "join"});
    reads_catalog = reads_catalog || (is_source && is_system);
    reads_table = reads_table || (is_source && !is_system);
    constexpr std::string_view questions[] = {
        "version",         "current_schema", "current_schemas", "current_database",
        "current_setting", "cast",           "varchar",         "now",
        "to_regtype"};
    const bool is_work = name == "pg_sleep" || (!is_system && !contains(questions, name));
    calls_function = calls_function || (is_call(parts, i) && is_work);
  }
  return reads_catalog ? !reads_own_table(statement) : !reads_table && !calls_function;
}

bool reads_tables_alone(const Parts& parts) {
  bool has_source = false;
  for (std::size_t i = 1; i < parts.size(); ++i) {
    if (!parts[i - 1].is_any({"from", "join"})) continue;
    const bool has_schema = i + 2 < parts.size() && parts[i + 1].is(".");
    if (is_call(parts, has_schema ? i + 2 : i)) return false;
    has_source = true;
  }
  return has_source;
}

void read_set(Form& form, const Statement& statement) {
  using Kind = Form::Kind;
  const Parts& parts = form.parts;
  const bool has_scope = parts.size() > 2 && parts[1].is_any({"local", "session"});
  const std::size_t name = has_scope ? 2 : 1;
  form.kind = statement.outlasts_transaction ? Kind::chatter : Kind::local_setting;
  if (parts.size() < name + 3) return;
  if (form.kind == Kind::local_setting) {
    if (!parts.back().holds_value()) return;
    const Parts setting(parts.begin() + static_cast<std::ptrdiff_t>(name), parts.end() - 2);
    form.parts = as_call("set_config", replace_all(text_of(setting), "\"", ""), ", true");
  } else if (parts[name].is("characteristics")) {
    form.kind = Kind::set_session;
    form.modes = classify_one("SET " + text_of(parts, name + 2)).modes;
  } else if (starts_with(name_of(parts[name]), "default_transaction_")) {
    form.kind = parts.back().is("default") ? Kind::reset_session : Kind::set_session;
    form.modes = classify_one("SET " + text_of(parts, name).substr(sizeof "default")).modes;
  }
}

std::optional<Obstacle> obstacle_in(const Parts& parts, const Statement& statement) {
  const FormPart& first = parts.front();
  if (first.is("copy")) return Obstacle::copy;
  if (statement.outlasts_transaction || first.is("execute") ||
      statement.has({"where", "current", "of"}) || has_word(parts, {"pg_advisory_unlock"})) {
    return Obstacle::session_state;
  }
  if (statement.role == Role::maintenance ||
      first.is_any({"create", "alter", "drop", "truncate", "analyze", "analyse", "grant", "revoke",
                    "comment", "checkpoint", "refresh", "reassign", "security", "import"})) {
    return Obstacle::changes_schema;
  }
  const bool is_known =
      first.is_any({"select", "with", "insert", "update", "delete", "merge", "values", "table", "(",
                    "call", "do", "lock", "notify", "explain"});
  return is_known ? std::nullopt : std::optional(Obstacle::unreadable);
}

void read_other(Form& form, const Statement& statement) {
  using Kind = Form::Kind;
  const Parts& parts = form.parts;
  const FormPart& first = parts.front();
  if (first.is("set")) return read_set(form, statement);
  if (first.is_any({"savepoint", "release"})) {
    form.kind = first.is("release") ? Kind::release : Kind::savepoint;
  } else if (first.is_any({"reset", "discard"}) &&
             parts.back().is_any({"all", "default_transaction_isolation"})) {
    form.kind = Kind::reset_session;
  } else if (statement.has({"set_config", "("}) && !statement.has({"from"})) {
    form.kind = Kind::local_setting;
  } else if (first.is_any({"show", "reset", "discard", "deallocate", "listen", "unlisten"}) ||
             first.is_any({"fetch", "move", "close"}) ||
             statement.has({"pg_advisory_unlock_all"}) ||
             (first.is_any({"select", "with"}) && !statement.writes &&
              is_probe(parts, statement))) {
    form.kind = Kind::chatter;
  } else if ((form.obstacle = obstacle_in(parts, statement))) {
    form.kind = Kind::unsupported;
  } else if (first.is("notify") && parts.back().holds_value()) {
    form.parts = as_call("pg_notify", name_of(parts[1]), "");
  } else if (first.is("do")) {
    form.parts = without_remarks(parts, statement);
  } else {
    form.only_reads_tables = !statement.writes && reads_tables_alone(parts);
  }
}

}  // namespace

Parts as_call(const char* function, const std::string& name, const char* last_argument) {
  using Kind = FormPart::Kind;
  return {{Kind::word, false, "SELECT"},
          {Kind::word, true, function},
          {Kind::symbol, false, "("},
          {Kind::constant, false, "'" + replace_all(name, "'", "''") + "'"},
          {Kind::symbol, false, ","},
          {Kind::value, true, ""},
          {Kind::constant, false, last_argument},
          {Kind::symbol, false, ")"}};
}

const FormPart& part_at(const Parts& parts, std::size_t index) {
  static const FormPart blank;
  return index < parts.size() ? parts[index] : blank;
}

bool has_word(const Parts& parts, std::initializer_list<std::string_view> words) {
  return any_of(parts, [&](const FormPart& part) { return part.is_any(words); });
}

std::string text_of(const Parts& parts, std::size_t from) {
  std::string text;
  for (std::size_t i = from; i < parts.size(); ++i) {
    if (parts[i].is_spaced && i > from) text += ' ';
    text += parts[i].holds_value() ? " $1 " : parts[i].text;
  }
  return text;
}

std::string name_of(const FormPart& part) {
  if (part.kind != FormPart::Kind::quoted_name) return to_lower(part.text);
  return replace_all(std::string_view(part.text).substr(1, part.text.size() - 2), "\"\"", "\"");
}

Form::Form(Parts from, std::uint64_t identity) : parts(std::move(from)), hash(identity) {
  bytes = sizeof(Form) + parts.size() * sizeof(FormPart);
  for (const FormPart& part : parts) bytes += part.text.size();
  const Statement statement = classify_one(text_of(parts));
  modes = statement.modes;
  chains = statement.chains;
  is_select = parts[0].is("select");
  reads_last_id = has_word(parts, {"currval", "lastval"});
  is_administration =
      parts[0].is_any({"vacuum", "analyze", "analyse", "checkpoint", "reindex", "cluster", "grant",
                       "revoke", "comment"}) ||
      (parts[0].is_any({"alter", "create", "drop"}) &&
       part_at(parts, 1).is_any({"system", "database", "role", "user", "extension"}));
  is_broken = sql::is_broken(parts);
  changes_every_row = sql::changes_every_row(parts);
  static const std::map<Role, Kind> kinds = {{Role::begin, Kind::begin},
                                             {Role::set_transaction, Kind::set_transaction},
                                             {Role::commit, Kind::commit},
                                             {Role::rollback, Kind::rollback},
                                             {Role::prepare, Kind::commit},
                                             {Role::rollback_to_savepoint, Kind::rollback_to},
                                             {Role::commit_prepared, Kind::chatter},
                                             {Role::rollback_prepared, Kind::chatter}};
  if (statement.role == Role::prepare) obstacle = Obstacle::two_phase;
  if (const auto known = kinds.find(statement.role); known != kinds.end()) {
    kind = known->second;
  } else {
    read_other(*this, statement);
  }
}

}  // namespace pgconc::sql
