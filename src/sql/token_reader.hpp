#pragma once

#include "pgconc/sql/facts.hpp"

namespace pgconc::sql {

using Spellings = std::initializer_list<std::string_view>;

/// Whether it is one of these keywords and symbols.
inline bool is_any(const Token& token, Spellings words) {
  return (token.kind == Token::Kind::word || token.kind == Token::Kind::symbol) &&
         contains(words, token.text);
}

/// 1 for "$1".
inline std::size_t parameter_number(std::string_view text) {
  return static_cast<std::size_t>(to_integer(text.substr(1)).value_or(0));
}

/// A reading position in a statement, which must outlive it.
class TokenReader {
 public:
  explicit TokenReader(const Statement& statement, std::size_t position = 0)
      : statement_(&statement), position_(position) {}

  std::size_t position() const { return position_; }
  bool at_end() const { return position_ >= statement_->tokens.size(); }
  /// Outside the statement, a symbol with no text.
  const Token& peek(std::ptrdiff_t ahead = 0) const;
  bool sees(Spellings words) const { return statement_->has_at(position_, words); }

  const Token& take();
  /// Passes these words if they come next.
  bool skip(Spellings words);
  /// Passes one of these words if it comes next.
  bool skip_any(Spellings words);
  /// Passes all up to this word, and the word. False if it never comes.
  bool skip_past(std::string_view word);
  /// Passes all up to one of `stops` at this depth, or up to the bracket that ends the depth.
  void skip_to(Spellings stops);
  QualifiedName name();

 private:
  const Statement* statement_;
  std::size_t position_;
};

}  // namespace pgconc::sql
