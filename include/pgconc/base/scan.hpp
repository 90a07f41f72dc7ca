#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

/// For reading text from left to right. They are inline, since a log is read with them.
namespace pgconc {

inline bool is_digit(char c) {
  return c >= '0' && c <= '9';
}
inline bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}
inline bool is_ascii(char c) {
  return static_cast<unsigned char>(c) < 0x80;
}

/// Removes `prefix` from `text`, if it is there.
inline bool take(std::string_view& text, std::string_view prefix) {
  if (text.substr(0, prefix.size()) != prefix) return false;
  text.remove_prefix(prefix.size());
  return true;
}

template <typename Predicate>
std::string_view take_while(std::string_view& text, Predicate matches) {
  const std::string_view taken =
      text.substr(0, std::find_if_not(text.begin(), text.end(), matches) - text.begin());
  text.remove_prefix(taken.size());
  return taken;
}

inline std::uint64_t hash_of(std::string_view text) {
  return std::hash<std::string_view>()(text);
}

}  // namespace pgconc
