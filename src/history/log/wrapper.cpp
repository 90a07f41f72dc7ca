#include "wrapper.hpp"

#include <utility>

namespace pgconc::history {
namespace {

/// In `pattern`, 0 is any digit, _ a digit or a space, and A any letter.
bool take_like(std::string_view& text, std::string_view pattern) {
  const auto fits = [](char wanted, char c) {
    return wanted == '0'   ? is_digit(c)
           : wanted == '_' ? is_digit(c) || c == ' '
           : wanted == 'A' ? is_letter(c)
                           : c == wanted;
  };
  if (text.size() < pattern.size() ||
      !std::equal(pattern.begin(), pattern.end(), text.begin(), fits)) {
    return false;
  }
  text.remove_prefix(pattern.size());
  return true;
}

std::string_view take_word(std::string_view& text) {
  return take_while(text, [](char c) { return c != ' ' && c != '\t'; });
}

void take_colour(std::string_view& text) {
  if (!take(text, "\x1b[")) return;
  take_while(text, [](char c) { return is_digit(c) || c == ';'; });
  take(text, "m");
}

/// A time in a form that the server never writes, and the space after it.
bool take_stamp(std::string_view& text) {
  if (!take_like(text, "0000-00-00T00:00:00") && !take_like(text, "AAA _0 00:00:00")) return false;
  take_word(text);
  take(text, " ");
  return true;
}

/// Docker Compose's "db-1  | ".
bool take_service(std::string_view& line, Unwrapped& unwrapped) {
  std::string_view text = line;
  take_colour(text);
  const std::string_view name = take_word(text);
  if (name.empty() || take_while(text, [](char c) { return c == ' '; }).empty() || !take(text, "|"))
    return false;
  take_colour(text);
  if (!take(text, " ") && !text.empty()) return false;
  take_colour(text);
  unwrapped.origin = unwrapped.writer = name;
  line = text;
  return true;
}

/// Syslog's "host postgres[77]: ".
bool take_tag(std::string_view& line, Unwrapped& unwrapped) {
  std::string_view text = line;
  const std::string_view host = take_word(text);
  if (host.empty() || !take(text, " ")) return false;
  const std::string_view tag = take_word(text);
  if (!ends_with(tag, ":") || !is_letter(tag[0])) return false;
  unwrapped.origin = host;
  unwrapped.writer = line.substr(0, line.size() - text.size());
  take(text, " ");
  line = text;
  return true;
}

std::optional<Unwrapped::Number> take_number(std::string_view& line) {
  std::string_view text = line;
  if (!take(text, "[")) return std::nullopt;
  std::optional<std::int64_t> message;
  std::optional<std::int64_t> piece = to_integer(take_while(text, is_digit));
  if (take(text, "-")) message = std::exchange(piece, to_integer(take_while(text, is_digit)));
  if (!piece || !take(text, "]") || (!take(text, " ") && !text.empty())) return std::nullopt;
  line = text;
  return Unwrapped::Number{message, *piece};
}

}  // namespace

Unwrapped unwrap(std::string_view line) {
  Unwrapped unwrapped;
  const bool has_service = take_service(line, unwrapped);
  const bool has_stamp = take_stamp(line);
  unwrapped.was_wrapped = has_service || has_stamp;
  unwrapped.is_syslog = has_stamp && !has_service && take_tag(line, unwrapped);
  unwrapped.numbered_text = line;
  if (unwrapped.is_syslog) unwrapped.number = take_number(line);
  unwrapped.text = line;
  return unwrapped;
}

std::string without_syslog_escapes(std::string_view line) {
  return replace_all(replace_all(replace_all(line, "#011", "\t"), "#012", "\n"), "#015", "\r");
}

}  // namespace pgconc::history
