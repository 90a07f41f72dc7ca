#include "pgconc/sql/dumps.hpp"

#include "pgconc/sql/statement.hpp"

namespace pgconc::sql {
namespace {

/// Tokens that touch, as in public."a b", are one word, as it was typed. Commas and semicolons are
/// none. They end at a quote that is never closed.
std::vector<std::string_view> dumped_words(std::string_view sql) {
  std::vector<Lexeme> lexemes;
  lex(sql, lexemes);
  std::vector<std::string_view> words;
  for (const auto& [kind, text] : lexemes) {
    if (text == "," || text == ";") continue;
    if (words.empty() || words.back().end() != text.begin()) words.push_back(text.substr(0, 0));
    words.back() = {words.back().data(), words.back().size() + text.size()};
  }
  return words;
}

std::string without_quotes(std::string_view word) {
  if (word.size() < 2 || (word[0] != '"' && word[0] != '\'')) return std::string(word);
  const std::string quote(1, word[0]);
  return replace_all(word.substr(1, word.size() - 2), quote + quote, quote);
}

/// pg_dump writes keywords in capitals, and quotes any name that has one.
bool is_dumped_name(std::string_view word) {
  return word[0] == '"' || word[0] == '\'' || word[0] == '_' || (word[0] >= 'a' && word[0] <= 'z');
}

/// A setting's value may hold line breaks.
Strings database_statements(const std::string& sql) {
  Strings statements;
  bool is_open = false;
  for (const std::string& line : split(sql, '\n')) {
    if (is_open) {
      statements.back() += "\n" + line;
    } else if (starts_with(line, "CREATE DATABASE ") || starts_with(line, "ALTER DATABASE ")) {
      statements.push_back(line);
    } else {
      continue;
    }
    // A word is not finished while its quote is open.
    const std::string_view last = dumped_words(statements.back()).back();
    is_open = last.data() + last.size() != &statements.back().back();
  }
  return statements;
}

}  // namespace

std::string last_name_in(std::string_view line) {
  return without_quotes(dumped_words(line).back());
}

std::optional<std::string> schema_of_extension(std::string_view line) {
  const std::vector<std::string_view> words = dumped_words(line);
  if (words.size() < 2 || words.end()[-2] != "SCHEMA") return std::nullopt;
  return without_quotes(words.back());
}

void add_named_roles(std::string_view line, std::set<std::string>& roles) {
  const auto begins = [&](std::initializer_list<std::string_view> prefixes) {
    return any_of(prefixes, [&](std::string_view prefix) { return starts_with(line, prefix); });
  };
  const bool lists_roles = begins({"GRANT ", "REVOKE ", "ALTER DEFAULT ", "CREATE POLICY "});
  if (!lists_roles && !begins({"ALTER ", "SET SESSION ", "CREATE SCHEMA ", "CREATE USER MAPPING "}))
    return;
  const std::vector<std::string_view> words = dumped_words(line);
  for (std::size_t i = 1; i < words.size() && words[i] != "USING" && words[i] != "CHECK"; ++i) {
    const std::string_view word = words[i];
    const bool introduces = word == "ROLE" || word == "AUTHORIZATION" ||
                            (word == "TO" && words[i - 1] == "OWNER") ||
                            (word == "FOR" && words[i - 1] == "MAPPING") ||
                            (lists_roles && (word == "TO" || word == "FROM"));
    while (introduces && i + 1 < words.size() && is_dumped_name(words[i + 1]))
      roles.insert(without_quotes(words[++i]));
  }
}

bool suits_a_copy(std::string_view setting) {
  constexpr std::string_view unwanted[] = {"default_tablespace", "temp_tablespaces", "role",
                                           "session_authorization",
                                           "default_transaction_read_only"};
  return !contains(unwanted, setting);
}

DatabaseProperties read_properties(const std::string& sql) {
  DatabaseProperties properties;
  if (const std::size_t at = sql.find("\nSET client_encoding = "); at != std::string::npos)
    properties.encoding = without_quotes(dumped_words(std::string_view(sql).substr(at, 64)).at(3));
  for (const std::string& statement : database_statements(sql)) {
    const std::vector<std::string_view> words = dumped_words(statement);
    if (words[0] == "CREATE") {
      constexpr std::string_view wanted[] = {"ENCODING",       "LOCALE",         "LC_COLLATE",
                                             "LC_CTYPE",       "ICU_LOCALE",     "ICU_RULES",
                                             "BUILTIN_LOCALE", "LOCALE_PROVIDER"};
      Strings options;
      for (std::size_t i = 3; i + 2 < words.size(); ++i) {
        // libc is the default, and servers before 15 know no other.
        if (!contains(wanted, words[i]) || words[i + 2] == "libc") continue;
        options.push_back(std::string(words[i]) + " = " + std::string(words[i + 2]));
      }
      properties.options = join(options, " ");
    } else if (words.size() > 6 && words[3] == "SET" && ends_with(statement, ";") &&
               suits_a_copy(without_quotes(words[4]))) {
      properties.settings.emplace_back(words[4].data(), &statement.back());
    }
  }
  return properties;
}

std::string option_in(std::string_view options, std::string_view name) {
  const std::vector<std::string_view> words = dumped_words(options);
  for (std::size_t i = 0; i + 2 < words.size(); ++i) {
    if (words[i] == name) return without_quotes(words[i + 2]);
  }
  return {};
}

std::string subject_of(std::string_view statement) {
  constexpr std::string_view setval = "SELECT pg_catalog.setval('";
  constexpr std::string_view leading[] = {"COPY",     "INTO", "ON",        "TABLE",
                                          "SEQUENCE", "VIEW", "EXTENSION", "SCHEMA"};
  constexpr std::string_view fillers[] = {"ONLY", "IF", "NOT", "EXISTS"};
  if (starts_with(statement, setval))
    return replace_all(split(statement.substr(setval.size()), '\'')[0], "\"", "");
  bool is_next = false;
  for (const std::string_view word : dumped_words(statement.substr(0, 500))) {
    if (is_next && !contains(fillers, word)) return replace_all(word, "\"", "");
    is_next = is_next || contains(leading, word);
  }
  return {};
}

std::string created_database(std::string_view statement) {
  const std::vector<std::string_view> words = dumped_words(statement);
  if (words.size() < 3) return {};
  return words[2][0] == '"' ? without_quotes(words[2]) : to_lower(words[2]);
}

}  // namespace pgconc::sql
