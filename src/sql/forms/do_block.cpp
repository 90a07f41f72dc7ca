#include "parts.hpp"

namespace pgconc::sql {
namespace {

bool is_raise_message(const std::vector<Lexeme>& lexemes, std::size_t at) {
  const auto word = [&](std::size_t back) {
    return back <= at ? to_lower(lexemes[at - back].text) : "";
  };
  return lexemes[at].kind == Token::Kind::string &&
         (word(1) == "raise" || (word(2) == "raise" && word(1) != "sqlstate"));
}

/// There must still be a % for each argument.
std::string bare_message(std::string_view message) {
  const std::string signs = replace_all(message, "%%", "");
  return "'" + join(Strings(std::count(signs.begin(), signs.end(), '%'), "%"), " ") + "'";
}

}  // namespace

Parts without_remarks(const Parts& parts, const Statement& statement) {
  const std::string* const body = body_of(statement);
  std::vector<Lexeme> lexemes;
  // The classifier does not decode the escapes of E'...'.
  const auto has_escapes = [](const FormPart& part) {
    return starts_with(to_lower(part.text), "e'");
  };
  if (body == nullptr || !lex(*body, lexemes) || any_of(parts, has_escapes)) {
    return parts;
  }
  std::string text;
  const char* end = body->data();
  for (std::size_t i = 0; i < lexemes.size(); ++i) {
    const std::string_view lexeme = lexemes[i].text;
    const std::string_view gap(end, lexeme.data() - end);
    text += trim(gap).empty() ? gap : contains(gap, '\n') ? "\n" : " ";
    text += is_raise_message(lexemes, i) ? bare_message(lexeme) : std::string(lexeme);
    end = lexeme.data() + lexeme.size();
  }
  std::string tag = "$$";
  while (text.find(tag) != std::string::npos) tag.insert(1, "x");
  return {parts.front(), {FormPart::Kind::constant, true, tag + text + " " + tag}};
}

}  // namespace pgconc::sql
