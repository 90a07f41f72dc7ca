#include "pgconc/script/value.hpp"

#include <charconv>
#include <cmath>
#include <cstdlib>

#include "cursor.hpp"
#include "pgconc/base/text.hpp"

namespace pgconc::script {
namespace {

/// pgbench's reading of text, which takes any beginning of true, yes, false and no.
std::optional<Value> read_value(std::string_view text) {
  const std::string_view bare = trim(text);
  if (bare.empty()) return std::nullopt;
  if (const auto integer = to_integer(bare)) return *integer;
  // A whole number beyond bigint is an error, and never a rounded double.
  if (bare.find_first_not_of("+-0123456789") == std::string_view::npos) return std::nullopt;
  if (const auto number = to_number(bare)) return *number;
  const std::string word = to_lower(bare);
  if (word == "null") return Value();
  if (starts_with("true", word) || starts_with("yes", word) || word == "on") return true;
  if (starts_with("false", word) || starts_with("no", word) || word == "off" || word == "of") {
    return false;
  }
  if (word == "nan") return std::nan("");
  if (word == "infinity" || word == "inf") return HUGE_VAL;
  if (word == "-infinity" || word == "-inf") return -HUGE_VAL;
  return std::nullopt;
}

}  // namespace

void append_text(std::string& text, const Value& value) {
  char digits[32];
  if (const auto* integer = std::get_if<std::int64_t>(&value)) {
    text.append(digits, std::to_chars(digits, std::end(digits), *integer).ptr - digits);
  } else if (const auto* number = std::get_if<double>(&value)) {
    if (std::isnan(*number)) {
      text += "NaN";
    } else if (std::isinf(*number)) {
      text += *number < 0 ? "-Infinity" : "Infinity";
    } else {
      const auto end =
          std::to_chars(digits, std::end(digits), *number, std::chars_format::general, 15);
      text.append(digits, end.ptr - digits);
    }
  } else if (const auto* truth = std::get_if<bool>(&value)) {
    text += *truth ? "true" : "false";
  } else {
    text += "NULL";
  }
}

void append_quoted(std::string& text, std::string_view value) {
  // What comes before must not become a prefix of the string, or a part of it.
  if (!text.empty() && (continues_name(text.back()) || text.back() == '\'' || text.back() == '&'))
    text += ' ';
  text += contains(value, '\\') ? "E'" : "'";
  for (const char c : value) text.append(c == '\'' || c == '\\' ? 2 : 1, c);
  text += '\'';
}

Variable& Variable::operator=(const Variable& other) {
  if (this == &other) return *this;
  if (other.holds_ == Holds::text || other.holds_ == Holds::literal) set_text(*other.text_);
  cell_ = other.cell_;
  value_ = other.value_;
  holds_ = other.holds_;
  return *this;
}

void Variable::set_text(std::string_view text) {
  if (!text_) text_ = std::make_unique<std::string>();
  text_->assign(text);
  holds_ = Holds::text;
}

std::string& Variable::set_literal() {
  set_text("");
  holds_ = Holds::literal;
  return *text_;
}

std::optional<Value> Variable::value() const {
  if (holds_ == Holds::value) return value_;
  return holds_text() ? read_value(text()) : std::nullopt;
}

void Variable::append_to(std::string& text) const {
  if (holds_text()) {
    text += this->text();
  } else {
    append_text(text, value_);
  }
}

void Variable::append_quoted_to(std::string& text) const {
  if (holds_text()) return append_quoted(text, this->text());
  if (is_null()) {
    text += " NULL ";
    return;
  }
  std::string spelled;
  append_text(spelled, value_);
  append_quoted(text, spelled);
}

Slot Symbols::slot(std::string_view name) {
  if (const std::optional<Slot> known = find(name)) return *known;
  names_.emplace_back(name);
  return slots_[names_.back()] = static_cast<Slot>(names_.size() - 1);
}

std::optional<Slot> Symbols::find(std::string_view name) const {
  const auto found = slots_.find(name);
  return found == slots_.end() ? std::nullopt : std::optional(found->second);
}

bool is_variable_name(std::string_view name) {
  return !name.empty() && starts_name(name[0]) && all_of(name, continues_name);
}

}  // namespace pgconc::script
