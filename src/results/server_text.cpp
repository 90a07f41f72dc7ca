#include "pgconc/results/server_text.hpp"

#include <cctype>

#include "pgconc/base/text.hpp"
#include "pgconc/sql/sqlstate.hpp"

namespace pgconc::results {
namespace {

namespace classes = sqlstate::classes;

constexpr std::string_view hidden_mark = "…";
constexpr std::size_t nowhere = std::string_view::npos;

/// What the server itself writes between and after values.
constexpr std::string_view servers_words =
    " a already and at be bigint block column conflicts constraint contains data does double "
    "duplicated exist existing exists failing for from function in inline_code_block integer "
    "invalid is json key line must not null of out pgsql pl precision present raise range real "
    "recognized referenced relation row sequence smallint sql statement still table the to token "
    "type valid value with";

/// The messages of these classes of SQLSTATE name only objects, servers and users.
constexpr std::string_view free_of_values[] = {classes::connection_exception,
                                               classes::cardinality_violation,
                                               classes::invalid_transaction_state,
                                               classes::invalid_sql_statement_name,
                                               classes::invalid_authorization,
                                               classes::dependent_objects_still_exist,
                                               classes::invalid_transaction_termination,
                                               classes::transaction_rollback,
                                               sqlstate::insufficient_privilege,
                                               sqlstate::duplicate_prepared_statement,
                                               classes::insufficient_resources,
                                               classes::object_not_in_prerequisite_state,
                                               classes::operator_intervention,
                                               classes::system_error};
/// Those of these have a name in quotes, which a cast or a pasted variable can make of a value.
constexpr std::string_view about_names[] = {
    classes::feature_not_supported, classes::invalid_cursor_name,
    classes::savepoint_exception,   classes::invalid_catalog_name,
    classes::invalid_schema_name,   classes::syntax_error_or_access_rule_violation};

bool is_in_word(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return byte >= 0x80 || c == '_' || std::isalnum(byte) != 0;
}

bool has_word(std::string_view text, std::string_view word) {
  for (std::size_t at = text.find(word); at != nowhere; at = text.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || !is_in_word(text[at - 1])) && (end == text.size() || !is_in_word(text[end])))
      return true;
  }
  return false;
}

/// `known` is in lower case. A long row of signs may be a password.
bool is_known(std::string_view piece, std::string_view known) {
  std::string spaced = to_lower(piece);
  std::replace_if(
      spaced.begin(), spaced.end(), [](char c) { return !is_in_word(c); }, ' ');
  if (trim(spaced).empty()) return piece.size() <= 2;
  const Strings words = split(spaced, ' ');
  return all_of(words,
                [&](const std::string& word) { return word.empty() || has_word(known, word); });
}

template <typename Prefixes>
bool is_among(std::string_view sqlstate, const Prefixes& prefixes) {
  return any_of(prefixes, [&](std::string_view prefix) { return starts_with(sqlstate, prefix); });
}

/// Other languages have other quotes.
std::string with_plain_quotes(std::string text) {
  for (const std::string_view quote : {"«", "»", "„", "“", "”"})
    text = replace_all(text, quote, "\"");
  return text;
}

std::string hide_from(std::size_t start, std::string_view text, std::string_view known) {
  if (start == nowhere) return std::string(text);
  return std::string(text.substr(0, start)) + only_known_words(text.substr(start), known);
}

/// The server does not escape a quote within quotes, so they need not come in pairs.
std::string hide_in_quotes(const std::string& text, bool may_nest, std::string_view known) {
  Strings parts = split(text, '"');
  if (parts.size() % 2 == 0) return hide_from(text.find('"'), text, known);
  if (may_nest && parts.size() > 3) {
    parts = {parts.front(), join({parts.begin() + 1, parts.end() - 1}, "\""), parts.back()};
  }
  for (std::size_t i = 1; i < parts.size(); i += 2) parts[i] = only_known_words(parts[i], known);
  return join(parts, "\"");
}

}  // namespace

bool is_raised_in(std::string_view source_file) {
  constexpr std::string_view files[] = {"pl_exec.c", "plpy_elog.c", "plperl.c",
                                        "SPI.xs",    "Util.xs",     "pltcl.c"};
  return contains(files, source_file.substr(source_file.find_last_of("/\\") + 1));
}

std::string only_known_words(std::string_view text, std::string_view known) {
  constexpr std::string_view separators = " \t\n\"'(),=";
  const std::string words = to_lower(known).append(servers_words);
  std::string shown;
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, text.find_first_of(separators));
    // A full stop or a colon after a value belongs to the sentence.
    const std::string_view core = piece.substr(0, piece.find_last_not_of(".:;") + 1);
    if (core.empty() || is_known(core, words)) {
      const std::size_t length = std::max<std::size_t>(piece.size(), 1);
      shown += text.substr(0, length);
      text.remove_prefix(length);
      continue;
    }
    const std::size_t end = shown.find_last_not_of(" ,") + 1;
    if (ends_with(std::string_view(shown).substr(0, end), hidden_mark)) {
      shown.resize(end);
    } else {
      shown += hidden_mark;
    }
    text.remove_prefix(core.size());
  }
  return shown;
}

std::string without_values(const ServerText& message) {
  const std::string& sqlstate = message.sqlstate;
  // PL/pgSQL has errors of its own in the file of RAISE, such as "query returned no rows".
  if (message.is_raised || sqlstate == sqlstate::raise_exception ||
      sqlstate == sqlstate::assert_failure) {
    constexpr std::string_view of_plpgsql = " query returned no rows more than one case found";
    const std::string shown =
        only_known_words(one_line(message.text), message.known + std::string(of_plpgsql));
    return shown == hidden_mark ? "a function raised an error" : shown;
  }
  if (sqlstate.empty() || is_among(sqlstate, free_of_values)) return one_line(message.text);
  const std::string text = with_plain_quotes(one_line(message.text));
  // A violated constraint has its values in the detail: "Key (email)=(...) already exists".
  if (starts_with(sqlstate, classes::integrity_constraint_violation) ||
      starts_with(sqlstate, classes::with_check_option_violation))
    return hide_from(text.find('('), text, message.known);
  if (is_among(sqlstate, about_names))
    return hide_in_quotes(text, sqlstate == sqlstate::syntax_error, message.known);
  return hide_from(std::min(text.find_first_of("\"'"), text.find(": ")), text, message.known);
}

}  // namespace pgconc::results
