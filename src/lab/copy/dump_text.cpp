#include "dump_text.hpp"

#include <fstream>

#include "../cluster_folder.hpp"
#include "../programs.hpp"

namespace pgconc::lab {
namespace {

/// Splits at spaces, commas and semicolons that are outside quotes. Words keep their quotes.
std::vector<std::string_view> words_of(std::string_view sql) {
  std::vector<std::string_view> words;
  std::size_t start = 0;
  char quote = 0;
  for (std::size_t at = 0; at <= sql.size(); ++at) {
    const char c = at < sql.size() ? sql[at] : ' ';
    if (quote != 0) {
      if (c == quote) quote = 0;
    } else if (c == '"' || c == '\'') {
      quote = c;
    } else if (contains(std::string_view(" ,;\r\n"), c)) {
      if (at > start) words.push_back(sql.substr(start, at - start));
      start = at + 1;
    }
  }
  return words;
}

std::string unquoted(std::string_view word) {
  if (word.size() < 2 || (word[0] != '"' && word[0] != '\'')) return std::string(word);
  const std::string quote(1, word[0]);
  return replace_all(word.substr(1, word.size() - 2), quote + quote, quote);
}

/// pg_dump writes keywords in capitals, and quotes any name that has one.
bool is_name(std::string_view word) {
  return word[0] == '"' || word[0] == '\'' || word[0] == '_' || (word[0] >= 'a' && word[0] <= 'z');
}

void add_named_roles(std::string_view line, std::set<std::string>& roles) {
  const auto begins = [&](std::initializer_list<std::string_view> prefixes) {
    return std::any_of(prefixes.begin(), prefixes.end(),
                       [&](std::string_view prefix) { return starts_with(line, prefix); });
  };
  const bool lists_roles = begins({"GRANT ", "REVOKE ", "ALTER DEFAULT ", "CREATE POLICY "});
  if (!lists_roles && !begins({"ALTER ", "SET SESSION ", "CREATE SCHEMA ", "CREATE USER MAPPING "}))
    return;
  const std::vector<std::string_view> words = words_of(line);
  for (std::size_t i = 1; i < words.size() && words[i] != "USING" && words[i] != "CHECK"; ++i) {
    const std::string_view word = words[i];
    const bool introduces = word == "ROLE" || word == "AUTHORIZATION" ||
                            (word == "TO" && words[i - 1] == "OWNER") ||
                            (word == "FOR" && words[i - 1] == "MAPPING") ||
                            (lists_roles && (word == "TO" || word == "FROM"));
    while (introduces && i + 1 < words.size() && is_name(words[i + 1]))
      roles.insert(unquoted(words[++i]));
  }
}

bool begins_rows(std::string_view line) {
  return starts_with(line, "COPY ") && ends_with(line, "FROM stdin;");
}

/// A setting's value may hold line breaks.
Strings statements_of(const std::string& sql) {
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
    const std::string_view last = words_of(statements.back()).back();
    is_open = last.data() + last.size() != &statements.back().back();
  }
  return statements;
}

}  // namespace

std::string first_bytes(const std::string& path, std::size_t count) {
  std::string head(count, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(head.data(), static_cast<std::streamsize>(head.size()));
  head.resize(static_cast<std::size_t>(file.gcount()));
  return head;
}

DumpSummary summarize_dump(const std::string& path, const Stop& stop) {
  constexpr std::string_view version_label = "-- Dumped from database version ";
  const std::string demotion =
      std::string("ALTER ROLE ") + ClusterFolder::superuser + " WITH NOSUPERUSER";
  DumpSummary summary;
  const std::string head = replace_all(first_bytes(path, 4096), "\r", "");
  summary.is_cut_short = starts_with(head, "--\n-- PostgreSQL database dump\n") ||
                         starts_with(head, "--\n-- PostgreSQL database cluster dump\n");
  // Rails and Supabase remove the comments, the closing one too.
  summary.is_dump = summary.is_cut_short ||
                    head.find(
                        "SET statement_timeout = 0;\nSET lock_timeout = 0;\n"
                        "SET idle_in_transaction_session_timeout = 0;\n") != std::string::npos;
  if (!summary.is_dump) return summary;
  std::ifstream file(path, std::ios::binary);
  Strings created;
  Strings created_schemas;
  std::string ending;
  bool in_data = false;
  for (std::string text; std::getline(file, text);) {
    stop.throw_if_requested();
    const std::string_view line = trim(text);
    if (in_data || begins_rows(line)) {
      in_data = line != "\\.";
    } else if (ending.empty() && starts_with(line, "-- PostgreSQL database ")) {
      ending = std::string(line) + " complete";
    } else if (!ending.empty() && line == ending) {
      summary.is_cut_short = false;
    } else if (starts_with(line, version_label)) {
      summary.server_major = major_of(line.substr(version_label.size()));
    } else if (starts_with(line, "SET client_encoding = ")) {
      summary.encoding = unquoted(words_of(line).back());
    } else if (starts_with(line, "CREATE ROLE ")) {
      created.push_back(unquoted(words_of(line).back()));
    } else if (starts_with(line, "CREATE EXTENSION ")) {
      const std::vector<std::string_view> words = words_of(line);
      if (words[words.size() - 2] == "SCHEMA") summary.schemas.insert(unquoted(words.back()));
    } else if (starts_with(line, demotion)) {
      summary.demotions.emplace(line);
    } else {
      if (starts_with(line, "CREATE SCHEMA ")) created_schemas.push_back(subject_of(line));
      add_named_roles(line, summary.roles);
    }
  }
  for (const std::string& role : created) summary.roles.erase(role);
  for (const std::string& schema : created_schemas) summary.schemas.erase(schema);
  return summary;
}

void rewrite_dump(const std::string& path, const std::set<std::string>& statements,
                  const std::function<void(const std::string& line)>& write, const Stop& stop) {
  std::ifstream file(path, std::ios::binary);
  bool in_data = false;
  bool omits = false;
  for (std::string text; std::getline(file, text);) {
    stop.throw_if_requested();
    const std::string_view line = trim(text);
    if (!in_data) omits = statements.count(std::string(line)) > 0;
    in_data = in_data ? line != "\\." : begins_rows(line);
    write(omits ? "" : text);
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
    properties.encoding = unquoted(words_of(std::string_view(sql).substr(at, 64)).at(3));
  for (const std::string& statement : statements_of(sql)) {
    const std::vector<std::string_view> words = words_of(statement);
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
               suits_a_copy(unquoted(words[4]))) {
      properties.settings.emplace_back(words[4].data(), &statement.back());
    }
  }
  return properties;
}

std::string option_in(std::string_view options, std::string_view name) {
  const std::vector<std::string_view> words = words_of(options);
  for (std::size_t i = 0; i + 2 < words.size(); ++i) {
    if (words[i] == name) return unquoted(words[i + 2]);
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
  for (const std::string_view word : words_of(statement.substr(0, 500))) {
    if (is_next && !contains(fillers, word)) return replace_all(word, "\"", "");
    is_next = is_next || contains(leading, word);
  }
  return {};
}

std::string created_database(std::string_view statement) {
  const std::vector<std::string_view> words = words_of(statement);
  if (words.size() < 3) return {};
  return words[2][0] == '"' ? unquoted(words[2]) : to_lower(words[2]);
}

}  // namespace pgconc::lab
