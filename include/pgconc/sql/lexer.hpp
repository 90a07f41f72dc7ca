#pragma once

#include "pgconc/base/text.hpp"
#include "pgconc/sql/cursor.hpp"
#include "pgconc/sql/statement.hpp"

/// For this part, and for the parser of scripts.
namespace pgconc::sql {

/// A token, a comment or some white space. Throws `UsageError` for one that is never closed.
Lexeme take_lexeme(Cursor& cursor);

/// The tokens of each statement of SQL that has no variables or meta-commands; see `classify`.
std::vector<std::vector<Token>> tokenize(std::string_view sql);

/// Knows where a semicolon ends no statement.
class Nesting {
 public:
  void follow(const Lexeme& lexeme, const SourceLocation& start) {
    if (lexeme.kind == Token::Kind::word) return follow_word(to_lower(lexeme.text), start);
    if (lexeme.text == "(" && ++parentheses_ == 1) parenthesis_ = start;
    if (lexeme.text == ")" && parentheses_ > 0) --parentheses_;
    if (lexeme.text == "[") ++brackets_;
    if (lexeme.text == "]" && brackets_ > 0) --brackets_;
    if (lexeme.text == ";" && is_outermost()) creates_.reset();
  }

  bool is_outermost() const { return parentheses_ == 0 && blocks_ == 0; }
  bool in_brackets() const { return brackets_ > 0; }

  void check_closed() const {
    if (parentheses_ > 0) fail_at(parenthesis_, "this parenthesis is never closed");
    if (blocks_ > 0) fail_at(block_, "this BEGIN ATOMIC has no END");
  }

 private:
  /// The body of CREATE FUNCTION ... BEGIN ATOMIC ... END holds semicolons, and CASE shares END.
  void follow_word(std::string word, const SourceLocation& start) {
    if (!creates_) creates_ = word == "create";
    const bool opens_body = *creates_ && previous_word_ == "begin" && word == "atomic";
    if (blocks_ == 0) block_ = start;
    if (opens_body || (blocks_ > 0 && word == "case")) ++blocks_;
    if (blocks_ > 0 && word == "end") --blocks_;
    previous_word_ = std::move(word);
  }

  int parentheses_ = 0;
  int brackets_ = 0;
  int blocks_ = 0;
  SourceLocation parenthesis_;   ///< the outermost that is open
  SourceLocation block_;         ///< likewise
  std::optional<bool> creates_;  ///< known from a statement's first word on
  std::string previous_word_;
};

}  // namespace pgconc::sql
