#include "line_prefix.hpp"

namespace pgconc::history {
namespace {

bool is_space(char c) {
  return c == ' ';
}

std::optional<LogTime> take_epoch(std::string_view& text) {
  const std::optional<std::int64_t> seconds = to_integer(take_while(text, is_digit));
  if (!seconds || *seconds > 100'000'000'000 || !take(text, ".")) return std::nullopt;
  return *seconds * 1000 + to_integer(take_while(text, is_digit).substr(0, 3)).value_or(0);
}

/// For an escape whose form tells where it ends.
bool take_field(char escape, std::string_view& text, LinePrefix::Fields& fields) {
  const auto in_code = [](char c) { return is_digit(c) || is_letter(c); };
  switch (escape) {
    case 'm':
    case 't':
      return (fields.time = take_time(text)) && take_zone(text);
    case 's':
      return take_time(text) && take_zone(text);
    case 'n':
      return (fields.time = take_epoch(text)).has_value();
    case 'p':
      return !(fields.process = take_while(text, is_digit)).empty();
    case 'c':
      fields.session = take_while(text, [&](char c) { return in_code(c) || c == '.'; });
      return !fields.session.empty();
    case 'e':
      fields.sqlstate = text.substr(0, 5);
      text.remove_prefix(fields.sqlstate.size());
      return fields.sqlstate.size() == 5;
    case 'v':
      fields.virtual_id = take_while(text, [](char c) { return is_digit(c) || c == '/'; });
      return true;
    case 'x':
      fields.assigned_id = take_while(text, is_digit);
      return true;
    case 'Q':
      take(text, "-");
      [[fallthrough]];
    default:
      take_while(text, is_digit);
      return true;
  }
}

}  // namespace

LinePrefix::LinePrefix(std::string_view setting) {
  while (!setting.empty()) {
    if (take(setting, "%%")) {
      items_.push_back({0, false, "%"});
    } else if (take(setting, "%")) {
      const bool is_padded =
          !take_while(setting, [](char c) { return is_digit(c) || c == '-'; }).empty();
      if (setting.empty()) break;
      // The server writes nothing for an escape that it does not know.
      if (contains(std::string_view("audrhLbpPtmniecslvxqQ"), setting[0]))
        items_.push_back({setting[0], is_padded});
      setting.remove_prefix(1);
    } else {
      items_.push_back(
          {0, false, std::string(take_while(setting, [](char c) { return c != '%'; }))});
    }
  }
  const auto names_session = [](const Item& item) {
    return item.escape == 'p' || item.escape == 'c';
  };
  if (none_of(items_, names_session)) {
    throw UsageError(
        "with no %p or %c in the prefix, pgconc cannot tell one session's statements from "
        "another's. Add %p to the server's log_line_prefix, and take a new log");
  }
}

std::vector<LinePrefix> LinePrefix::usual() {
  // Up to its %q, the first is PostgreSQL's own. The second is that of older Debian packages.
  return {LinePrefix("%m [%p] %q%u@%d "), LinePrefix("%t [%p-%l] %q%u@%d "),
          LinePrefix("%t:%r:%u@%d:[%p]:"), LinePrefix("%t-%c-")};
}

std::optional<LinePrefix::Fields> LinePrefix::match(std::string_view text) const {
  Attempt attempt;
  return match_from(0, text, attempt) ? std::optional(attempt.fields) : std::nullopt;
}

bool LinePrefix::match_from(std::size_t index, std::string_view text, Attempt& attempt) const {
  if (index == items_.size()) return text.empty();
  if (--attempt.steps_left < 0) return false;
  const Item& item = items_[index];
  if (item.escape == 0) return take(text, item.literal) && match_from(index + 1, text, attempt);
  if (item.escape == 'q') return text.empty() || match_from(index + 1, text, attempt);
  if (contains(std::string_view("audrhLbi"), item.escape)) return match_name(index, text, attempt);
  if (item.is_padded) take_while(text, is_space);
  return take_field(item.escape, text, attempt.fields) && match_after(index, text, attempt);
}

bool LinePrefix::match_after(std::size_t index, std::string_view text, Attempt& attempt) const {
  while (!match_from(index + 1, text, attempt)) {
    if (!items_[index].is_padded || !take(text, " ")) return false;
  }
  return true;
}

bool LinePrefix::match_name(std::size_t index, std::string_view text, Attempt& attempt) const {
  const char escape = items_[index].escape;
  // An IPv6 address holds the colons that often follow a host, so there the longest is tried first.
  const bool is_host = escape == 'r' || escape == 'h' || escape == 'L';
  const std::size_t most = is_host ? std::min(text.find_first_of("@,"), text.size()) : text.size();
  for (std::size_t tried = 0; tried <= most && attempt.steps_left > 0; ++tried) {
    const std::size_t length = is_host ? most - tried : tried;
    if (!match_from(index + 1, text.substr(length), attempt)) continue;
    std::string_view name = text.substr(0, length);
    if (items_[index].is_padded) name = trim(name);
    if (escape == 'u') attempt.fields.user = name;
    if (escape == 'd') attempt.fields.database = name;
    if (escape == 'a') attempt.fields.application = name;
    return true;
  }
  return false;
}

void check_line_prefix(const std::string& prefix) {
  const LinePrefix checked(prefix);
}

}  // namespace pgconc::history
