#pragma once

#include <string>
#include <string_view>

#include "pgconc/base/error.hpp"

namespace pgconc::sql {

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

/// Both count from 1, the column in characters.
struct Location {
  int line = 1;
  int column = 1;
};

/// A reading position in the text of a file.
class Cursor {
 public:
  /// Both texts must outlive it.
  explicit Cursor(std::string_view text, std::string_view file = {}) : text_(text), file_(file) {}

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

  [[noreturn]] void fail(Location location, const std::string& message) const {
    throw UsageError(std::string(file_) + ":" + std::to_string(location.line) + ":" +
                     std::to_string(location.column) + ": " + message);
  }

 private:
  std::string_view text_;
  std::string_view file_;
  std::size_t offset_ = 0;
  Location location_;
};

}  // namespace pgconc::sql
