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
bool take_stamp(std::string_view& text, Unwrapped& unwrapped) {
  if (text.size() > 10 && text[10] == 'T') unwrapped.time = take_time(text, 'T');
  if (!unwrapped.time && !take_like(text, "AAA _0 00:00:00")) return false;
  take_word(text);
  take(text, " ");
  return true;
}

/// kubectl's "[pod/db-1/postgres] ".
bool take_pod(std::string_view& line, Unwrapped& unwrapped) {
  if (!starts_with(line, "[pod/")) return false;
  unwrapped.origin = unwrapped.writer = take_word(line);
  take(line, " ");
  return true;
}

/// "stderr F " in the files of a Kubernetes node.
bool take_stream(std::string_view& line, Unwrapped& unwrapped) {
  if (!take_like(line, "stderr A") && !take_like(line, "stdout A")) return false;
  unwrapped.is_partial = line.data()[-1] == 'P';
  take(line, " ");
  return true;
}

/// `aws logs tail` names the stream, but only in a message's first line.
void take_log_stream(std::string_view& line, Unwrapped& unwrapped) {
  std::string_view text = line;
  const std::string_view name = take_word(text);
  if (name.empty() || !take(text, " ")) return;
  if (std::string_view rest = text; !take_time(rest)) return;
  unwrapped.origin = name;
  line = text;
}

/// "<134>1 " of RFC 5424, after any length.
bool take_priority(std::string_view& line) {
  std::string_view text = line;
  if (!take_while(text, is_digit).empty() && !take(text, " ")) return false;
  if (!take(text, "<") || take_while(text, is_digit).empty() || !take(text, ">1 ")) return false;
  line = text;
  return true;
}

/// What follows its time: "host postgres 77 - - ". Heroku's drains have one dash.
bool take_header(std::string_view& line, Unwrapped& unwrapped) {
  const std::string_view whole = line;
  unwrapped.origin = take_word(line);
  for (int word = 0; word < 3 && take(line, " "); ++word) take_word(line);
  unwrapped.writer = whole.substr(0, whole.size() - line.size());
  take(line, " ");
  take(line, "- ");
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

/// Syslog's "host postgres[77]: ". Heroku has no host.
bool take_tag(std::string_view& line, Unwrapped& unwrapped) {
  std::string_view text = line;
  std::string_view tag = take_word(text);
  const std::string_view host = ends_with(tag, "]:") ? std::string_view() : tag;
  if (!host.empty() && take(text, " ")) tag = take_word(text);
  if (tag == host || !ends_with(tag, ":") || !is_letter(tag[0])) return false;
  unwrapped.origin = host;
  unwrapped.writer = line.substr(0, line.size() - text.size());
  take(text, " ");
  line = text;
  return true;
}

/// Heroku's "[DATABASE] " or "[GREEN] ", before the number.
void take_attachment(std::string_view& line, Unwrapped& unwrapped) {
  std::string_view text = line;
  const std::string_view name = take_word(text);
  if (name.size() < 3 || name[0] != '[' || !is_letter(name[1]) || name.back() != ']') return;
  if (!take(text, " ") || !starts_with(text, "[")) return;
  unwrapped.origin = name;
  line = text;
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

void read_message_of_syslog(std::string_view text, Unwrapped& unwrapped) {
  unwrapped.is_syslog = true;
  take_attachment(text, unwrapped);
  unwrapped.numbered_text = text;
  unwrapped.number = take_number(text);
  unwrapped.text = text;
  // With no number, the line was the server's standard error, and may bear its postmaster's PID.
  if (unwrapped.number && unwrapped.number->message) unwrapped.process = unwrapped.writer;
}

}  // namespace

Unwrapped unwrap(std::string_view line) {
  Unwrapped unwrapped;
  const bool has_service = take_pod(line, unwrapped) || take_service(line, unwrapped);
  const bool has_priority = !has_service && take_priority(line);
  const bool has_stamp = take_stamp(line, unwrapped);
  unwrapped.was_wrapped = has_service || has_stamp;
  if (has_stamp && !has_service && !take_stream(line, unwrapped)) {
    if (has_priority ? take_header(line, unwrapped) : take_tag(line, unwrapped)) {
      read_message_of_syslog(line, unwrapped);
      return unwrapped;
    }
    take_log_stream(line, unwrapped);
  }
  unwrapped.text = unwrapped.numbered_text = line;
  return unwrapped;
}

Unwrapped in_record(std::string_view text) {
  Unwrapped unwrapped;
  unwrapped.was_wrapped = true;
  unwrapped.text = unwrapped.numbered_text = text;
  return unwrapped;
}

Unwrapped in_journal(std::string_view text, std::string_view process) {
  Unwrapped unwrapped = in_record(text);
  unwrapped.writer = process;
  read_message_of_syslog(text, unwrapped);
  return unwrapped;
}

std::string without_syslog_escapes(std::string_view line) {
  return replace_all(replace_all(replace_all(line, "#011", "\t"), "#012", "\n"), "#015", "\r");
}

}  // namespace pgconc::history
