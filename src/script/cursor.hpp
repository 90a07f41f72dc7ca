#pragma once

#include <string>
#include <string_view>

#include "pgconc/base/error.hpp"
#include "pgconc/script/script.hpp"

namespace pgconc::script {

inline bool is_digit(char c) {
  return c >= '0' && c <= '9';
}
inline bool starts_name(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
         static_cast<unsigned char>(c) >= 0x80;
}
inline bool continues_name(char c) {
  return starts_name(c) || is_digit(c);
}
inline bool is_blank(char c) {
  return c == ' ' || c == '\t' || c == '\r' || c == '\f' || c == '\v';
}

/// The reading position that the lexers share, with the script being built.
class Cursor {
 public:
  Cursor(std::string_view text, Script& script, Symbols& symbols)
      : text_(text), script_(script), symbols_(symbols) {}

  bool at_end() const { return offset_ == text_.size(); }
  bool at_line_end() const { return at_end() || peek() == '\n'; }
  std::string_view rest() const { return text_.substr(offset_); }
  Location location() const { return location_; }

  /// NUL past the end.
  char peek(std::size_t ahead = 0) const {
    return offset_ + ahead < text_.size() ? text_[offset_ + ahead] : '\0';
  }
  bool sees(std::string_view text) const { return rest().substr(0, text.size()) == text; }

  std::string_view take(std::size_t count = 1) {
    const std::string_view taken = rest().substr(0, count);
    for (const char byte : taken) {
      if (byte == '\n') {
        location_ = {location_.line + 1, 1};
      } else if ((static_cast<unsigned char>(byte) & 0xC0U) != 0x80U) {
        ++location_.column;
      }
    }
    offset_ += taken.size();
    return taken;
  }

  template <typename Predicate>
  std::string_view take_while(Predicate matches) {
    std::size_t count = 0;
    while (offset_ + count < text_.size() && matches(peek(count))) ++count;
    return take(count);
  }

  /// Skips white space within a meta-command, which a backslash continues on the next line.
  void skip_blanks() {
    for (take_while(is_blank); sees("\\\n"); take_while(is_blank)) take(2);
  }

  bool sees_variable() const { return peek() == ':' && starts_name(peek(1)); }

  /// As :'name'.
  bool sees_quoted_variable() const {
    if (peek() != ':' || peek(1) != '\'' || !starts_name(peek(2))) return false;
    std::size_t end = 3;
    while (continues_name(peek(end))) ++end;
    return peek(end) == '\'' && peek(end + 1) != '\'';
  }

  Reference take_variable() {
    const Location start = location_;
    const bool is_quoted = sees_quoted_variable();
    take(is_quoted ? 2 : 1);
    Reference reference = use_variable(take_while(continues_name), start);
    reference.is_quoted = is_quoted;
    if (is_quoted) take();
    return reference;
  }

  Reference use_variable(std::string_view name, Location location) {
    return script_.reads.emplace_back(Reference{symbols_.slot(name), location});
  }

  [[noreturn]] void fail(Location location, const std::string& message) const {
    throw UsageError(script_.where(location) + ": " + message);
  }

 private:
  std::string_view text_;
  Script& script_;
  Symbols& symbols_;
  std::size_t offset_ = 0;
  Location location_;
};

}  // namespace pgconc::script
