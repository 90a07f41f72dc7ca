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
[[gnu::always_inline]] inline bool take(std::string_view& text, std::string_view prefix) {
  if (text.size() < prefix.size() || std::string_view(text.data(), prefix.size()) != prefix)
    return false;
  text.remove_prefix(prefix.size());
  return true;
}

template <typename Predicate>
inline std::string_view take_while(std::string_view& text, Predicate matches) {
  std::size_t count = 0;
  while (count < text.size() && matches(text[count])) ++count;
  const std::string_view taken(text.data(), count);
  text.remove_prefix(count);
  return taken;
}

inline std::uint64_t hash_of(std::string_view text) {
  return std::hash<std::string_view>()(text);
}

}  // namespace pgconc
