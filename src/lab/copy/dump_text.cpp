#include "dump_text.hpp"

#include <fstream>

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

/// Reads the first lines only, since a file that is no dump may have no line breaks at all.
bool has_dump_header(const std::string& path) {
  std::string head(256, '\0');
  std::ifstream(path, std::ios::binary)
      .read(head.data(), static_cast<std::streamsize>(head.size()));
  head = replace_all(head, "\r", "");
  return starts_with(head, "--\n-- PostgreSQL database dump\n") ||
         starts_with(head, "--\n-- PostgreSQL database cluster dump\n");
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

DumpSummary summarize_dump(const std::string& path, const Stop& stop) {
  constexpr std::string_view version_label = "-- Dumped from database version ";
  DumpSummary summary;
  summary.is_dump = has_dump_header(path);
  if (!summary.is_dump) return summary;
  std::ifstream file(path, std::ios::binary);
  Strings created;
  std::string ending;
  bool in_data = false;
  for (std::string text; std::getline(file, text);) {
    stop.throw_if_requested();
    const std::string_view line = trim(text);
    if (in_data || (starts_with(line, "COPY ") && ends_with(line, "FROM stdin;"))) {
      in_data = line != "\\.";
    } else if (ending.empty() && starts_with(line, "-- PostgreSQL database ")) {
      ending = std::string(line) + " complete";
    } else if (!ending.empty() && line == ending) {
      summary.is_complete = true;
    } else if (starts_with(line, version_label)) {
      summary.server_major = major_of(line.substr(version_label.size()));
    } else if (starts_with(line, "SET client_encoding = ")) {
      summary.encoding = unquoted(words_of(line).back());
    } else if (starts_with(line, "CREATE ROLE ")) {
      created.push_back(unquoted(words_of(line).back()));
    } else {
      add_named_roles(line, summary.roles);
    }
  }
  for (const std::string& role : created) summary.roles.erase(role);
  return summary;
}

bool suits_a_copy(std::string_view setting) {
  constexpr std::string_view unwanted[] = {"default_tablespace", "temp_tablespaces", "role",
                                           "session_authorization",
                                           "default_transaction_read_only"};
  return !contains(unwanted, setting);
}

DatabaseProperties read_properties(const std::string& sql) {
  DatabaseProperties properties;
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

std::string created_database(std::string_view statement) {
  const std::vector<std::string_view> words = words_of(statement);
  if (words.size() < 3) return {};
  return words[2][0] == '"' ? unquoted(words[2]) : to_lower(words[2]);
}

}  // namespace pgconc::lab
