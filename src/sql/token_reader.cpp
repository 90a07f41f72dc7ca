#include "token_reader.hpp"

namespace pgconc::sql {

const Token& TokenReader::peek(std::ptrdiff_t ahead) const {
  static const Token none;
  const std::size_t at = position_ + static_cast<std::size_t>(ahead);
  return at < statement_->tokens.size() ? statement_->tokens[at] : none;
}

const Token& TokenReader::take() {
  ++position_;
  return peek(-1);
}

bool TokenReader::skip(Spellings words) {
  if (!sees(words)) return false;
  position_ += words.size();
  return true;
}

bool TokenReader::skip_any(Spellings words) {
  if (!is_any(peek(), words)) return false;
  ++position_;
  return true;
}

bool TokenReader::skip_past(std::string_view word) {
  while (!at_end()) {
    if (take().is(word)) return true;
  }
  return false;
}

void TokenReader::skip_to(Spellings stops) {
  for (int depth = 0; !at_end(); ++position_) {
    if (depth == 0 && is_any(peek(), stops)) return;
    if (is_any(peek(), {"(", "["})) ++depth;
    if (is_any(peek(), {")", "]"}) && --depth < 0) return;
  }
}

QualifiedName TokenReader::name() {
  QualifiedName name;
  while (peek().is_name()) {
    name.parts.push_back(take().text);
    if (!skip({"."})) break;
  }
  // The database's name may stand in front.
  if (name.parts.size() > 2) name.parts.erase(name.parts.begin(), name.parts.end() - 2);
  return name;
}

}  // namespace pgconc::sql
