#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "pgconc/base/error.hpp"
#include "pgconc/base/scan.hpp"
#include "pgconc/base/source_location.hpp"

namespace pgconc::sql {

using pgconc::is_digit;

inline bool starts_name(char c) {
  return is_letter(c) || c == '_' || !is_ascii(c);
}
inline bool continues_name(char c) {
  return starts_name(c) || is_digit(c);
}
inline bool is_blank(char c) {
  return c == ' ' || c == '\t' || c == '\r' || c == '\f' || c == '\v';
}

[[noreturn]] inline void fail_at(const SourceLocation& location, const std::string& message) {
  throw UsageError(location.with(message));
}

/// A reading position in the text of a file.
class Cursor {
 public:
  /// The text must outlive it.
  explicit Cursor(std::string_view text, std::string file = {})
      : text_(text), location_{std::move(file), 1, 1} {}

  bool at_end() const { return offset_ == text_.size(); }
  bool at_line_end() const { return at_end() || peek() == '\n'; }
  std::string_view rest() const { return {text_.data() + offset_, text_.size() - offset_}; }

  /// It is worked out only now, since the reader of a log never asks.
  const SourceLocation& location() const {
    for (; located_ < offset_; ++located_) {
      if (text_[located_] == '\n') {
        ++location_.line;
        location_.column = 1;
      } else if ((static_cast<unsigned char>(text_[located_]) & 0xC0U) != 0x80U) {
        ++location_.column;
      }
    }
    return location_;
  }

  /// NUL past the end.
  char peek(std::size_t ahead = 0) const {
    return offset_ + ahead < text_.size() ? text_[offset_ + ahead] : '\0';
  }
  bool sees(std::string_view text) const { return rest().substr(0, text.size()) == text; }

  std::string_view take(std::size_t count = 1) {
    const std::string_view taken(text_.data() + offset_, std::min(count, text_.size() - offset_));
    offset_ += taken.size();
    return taken;
  }

  template <typename Predicate>
  std::string_view take_while(Predicate matches) {
    std::size_t count = 0;
    while (offset_ + count < text_.size() && matches(text_[offset_ + count])) ++count;
    return take(count);
  }

 private:
  std::string_view text_;
  std::size_t offset_ = 0;
  mutable std::size_t located_ = 0;  ///< the offset of `location_`
  mutable SourceLocation location_;
};

}  // namespace pgconc::sql
