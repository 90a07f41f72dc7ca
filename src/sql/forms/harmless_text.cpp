#include "pgconc/sql/harmless_text.hpp"

#include "parts.hpp"

namespace pgconc::sql {
namespace {

constexpr std::ptrdiff_t most_digits = 6;

bool is_servers_word(const std::string& word) {
  static const Strings words = split(
      "t f true false on off null "
      "microsecond millisecond second sec minute min hour day week month mon quarter year decade "
      "century ago ms s m h d epoch dow isodow doy now today infinity utc z "
      "yyyy yy iyyy iw ww q mm dd dy hh mi ss us am pm tz of fm yyyymm yyyymmdd "
      "hex base escape utf md sha g i gi simple english",
      ' ');
  return contains(words, word) ||
         (ends_with(word, "s") && contains(words, word.substr(0, word.size() - 1)));
}

template <typename Predicate>
bool is_made_of(std::string_view text, std::size_t longest, Predicate belongs) {
  return text.size() <= longest && all_of(text, belongs);
}

bool has_private_literal(const std::string& sql, const IsPublic& is_public, bool is_body) {
  for (const Statement& statement : classify(sql)) {
    const auto& tokens = statement.tokens;
    // A role, a schema or a time zone.
    const bool sets_name = statement.starts_with({"set"}) &&
                           (statement.has({"role"}) || statement.has({"authorization"}) ||
                            statement.has({"search_path"}) || statement.has({"schema"}) ||
                            statement.has({"zone"}) || statement.has({"transaction_isolation"}));
    for (std::size_t i = 0; i < tokens.size() && !sets_name; ++i) {
      const std::string& text = tokens[i].text;
      if (tokens[i].kind == Token::Kind::number && !is_small_number(text) &&
          !statement.starts_with({"set"})) {
        return true;
      }
      if (tokens[i].kind != Token::Kind::string) continue;
      if (!is_body && &text == body_of(statement)) {
        std::vector<Lexeme> lexemes;
        if (!lex(text, lexemes) || has_private_literal(text, is_public, true)) return true;
        continue;
      }
      const std::string before = i >= 2 && tokens[i - 1].is("(") ? tokens[i - 2].text : "";
      const bool is_name = takes_name(before) || before == "pg_notify";
      const bool is_code =
          i >= 1 && (tokens[i - 1].is("sqlstate") || (i >= 2 && tokens[i - 2].is("errcode")));
      const bool is_count = i >= 1 && tokens[i - 1].is("interval") && to_integer(text);
      if (!((is_name || is_code || is_count) && looks_like_name(text)) &&
          !is_servers_vocabulary(text) && !is_public(text)) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace

bool takes_name(std::string_view function) {
  constexpr std::string_view functions[] = {"nextval",
                                            "currval",
                                            "setval",
                                            "current_setting",
                                            "set_config",
                                            "to_regclass",
                                            "pg_get_serial_sequence"};
  return contains(functions, function);
}

bool is_small_number(std::string_view text) {
  return count_if(text, is_digit) <= most_digits;
}

bool is_servers_vocabulary(std::string_view text) {
  if (!is_made_of(text, 40, is_ascii) || !is_small_number(text)) return false;
  // Digits in quotes, with no unit, may be a PIN.
  if (none_of(text, is_letter)) return text.size() <= 8 && count_if(text, is_digit) <= 2;
  while (!text.empty()) {
    const std::string word = to_lower(take_while(text, is_letter));
    if (!word.empty() && !is_servers_word(word)) return false;
    take_while(text, [](char c) { return !is_letter(c); });
  }
  return true;
}

bool looks_like_name(std::string_view text) {
  return is_made_of(text, 130, [](char c) {
    return is_letter(c) || is_digit(c) || !is_ascii(c) || contains(std::string_view("_.\""), c);
  });
}

bool looks_like_field(std::string_view text) {
  return is_made_of(text, 24, [](char c) { return is_letter(c) || c == '_'; });
}

bool holds_private_text(const Form& form, const IsPublic& is_public) {
  return has_private_literal(text_of(form.parts), is_public, false);
}

}  // namespace pgconc::sql
