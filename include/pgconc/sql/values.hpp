#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pgconc::sql {

/// The values of $1, $2 and so on, as text. NULL is nothing.
using Parameters = std::vector<std::optional<std::string_view>>;

/// An input of a statement.
struct InputValue {
  enum class Kind : char {
    null = 'n',
    parameter = 'p',  ///< its type is not known
    string = 's',
    number = '#',
    boolean = 'b',
    list = 'l',  ///< of two or more, written as an array: {"a",NULL}
    number_list = 'm',
  };

  Kind kind = Kind::null;
  std::string_view text;

  bool is_null() const { return kind == Kind::null; }
  bool is_list() const { return kind == Kind::list || kind == Kind::number_list; }
  bool operator==(const InputValue& other) const {
    return is_null() == other.is_null() && text == other.text;
  }
};

/// The values of a transaction are packed in one string, each as its kind, its text and a NUL,
/// which no text in PostgreSQL can hold.
inline void pack(std::string& packed, const InputValue& value) {
  packed += static_cast<char>(value.kind);
  packed += value.text;
  packed += '\0';
}

/// The values point into `packed`.
inline std::vector<InputValue> unpack(std::string_view packed) {
  std::vector<InputValue> values;
  while (!packed.empty()) {
    const std::size_t end = packed.find('\0');
    values.push_back({static_cast<InputValue::Kind>(packed[0]), packed.substr(1, end - 1)});
    packed.remove_prefix(end + 1);
  }
  return values;
}

/// Appends `value` as an element of an array's text.
inline void append_element(std::string& array, const InputValue& value) {
  if (value.is_null()) {
    array += "NULL";
    return;
  }
  const bool is_plain =
      !value.text.empty() && value.text.find_first_not_of("0123456789-.") == std::string::npos;
  if (!is_plain) array += '"';
  for (const char c : value.text) {
    if (c == '"' || c == '\\') array += '\\';
    array += c;
  }
  if (!is_plain) array += '"';
}

}  // namespace pgconc::sql
