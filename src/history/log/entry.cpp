#include "entry.hpp"

#include <fmt/core.h>

namespace pgconc::history {
namespace {

constexpr int days_before_month[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};

/// Nothing for a day that no calendar has.
std::optional<std::int64_t> days_since_1970(int year, int month, int day) {
  if (year < 1970 || month < 1 || month > 12) return std::nullopt;
  const auto leap_days = [](int through) { return through / 4 - through / 100 + through / 400; };
  const int leap_day = leap_days(year) - leap_days(year - 1);
  const int before = days_before_month[month - 1] + (month > 2 ? leap_day : 0);
  if (day < 1 || before + day > days_before_month[month] + (month > 1 ? leap_day : 0))
    return std::nullopt;
  return (year - 1970) * 365 + leap_days(year - 1) - leap_days(1969) + before + day - 1;
}

}  // namespace

void Entry::clear() {
  for (std::string* field :
       {&user, &database, &application, &sqlstate, &message, &detail, &statement}) {
    field->clear();
    if (field->capacity() > longest_message / 16) field->shrink_to_fit();
  }
  severity = Severity::other;
  time.reset();
  session = 0;
  transaction = {};
  is_too_long = false;
  ending = Completeness::whole;
  longest_line = 0;
}

void Entry::append(std::string& field, std::string_view text) {
  const std::size_t room = longest_message - field.size();
  is_too_long = is_too_long || text.size() > room;
  field += text.substr(0, room);
}

Severity severity_named(std::string_view name) {
  if (name == "LOG") return Severity::log;
  if (name == "ERROR") return Severity::error;
  if (name == "WARNING") return Severity::warning;
  if (name == "FATAL" || name == "PANIC") return Severity::fatal;
  constexpr std::string_view others[] = {"DETAIL", "STATEMENT", "HINT",  "CONTEXT",  "QUERY",
                                         "NOTICE", "INFO",      "DEBUG", "LOCATION", "BACKTRACE"};
  return contains(others, name) ? Severity::other : Severity::translated;
}

std::optional<LogTime> take_time(std::string_view& text, char or_between) {
  constexpr std::string_view pattern = "0000-00-00 00:00:00";
  if (text.size() < pattern.size()) return std::nullopt;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == ' ' && text[i] == or_between) continue;
    if (pattern[i] == '0' ? !is_digit(text[i]) : text[i] != pattern[i]) return std::nullopt;
  }
  const auto pair = [&](std::size_t at) { return (text[at] - '0') * 10 + text[at + 1] - '0'; };
  const auto days = days_since_1970(pair(0) * 100 + pair(2), pair(5), pair(8));
  if (!days || pair(11) > 23 || pair(14) > 59 || pair(17) > 60) return std::nullopt;
  LogTime time = (((*days * 24 + pair(11)) * 60 + pair(14)) * 60 + pair(17)) * 1000;
  text.remove_prefix(pattern.size());
  if (take(text, ".")) {
    LogTime unit = 1000;
    for (const char digit : take_while(text, is_digit)) time += (digit - '0') * (unit /= 10);
  }
  return time;
}

TransactionId transaction_id(std::string_view virtual_id, std::string_view assigned_id) {
  if (const std::size_t slash = virtual_id.find('/'); slash != std::string_view::npos)
    return {TransactionId::Kind::local, to_integer(virtual_id.substr(slash + 1)).value_or(0)};
  // A number of more than 32 bits is a query's id.
  const std::int64_t number = assigned_id.empty() ? -1 : to_integer(assigned_id).value_or(-1);
  if (number < 0 || number > UINT32_MAX) return {};
  return {TransactionId::Kind::assigned, number};
}

bool take_zone(std::string_view& text) {
  if (!take(text, " ")) return false;
  const std::size_t length = text.size();
  take_while(text, is_letter);
  // A dash after the zone may be the prefix's own, as in Azure's %t-%c-.
  const std::size_t end = std::min(text.find_first_not_of("0123456789", 1), text.size());
  const bool is_offset = end > 1 && end <= 5 && (text[0] == '+' || text[0] == '-') &&
                         (end == text.size() || !is_letter(text[end]));
  if (is_offset) text.remove_prefix(end);
  return text.size() < length;
}

LogTime parse_time(const std::string& text) {
  std::string whole = replace_all(trim(text), "T", " ");
  if (whole.size() == 10) whole += " 00:00";
  if (whole.size() == 16) whole += ":00";
  std::string_view rest = whole;
  const std::optional<LogTime> time = take_time(rest);
  if (time && rest.empty()) return *time;
  throw UsageError(fmt::format(
      "'{}' is not a time like '2025-03-01 14:00'. Give it as the log shows it, with no time zone",
      text));
}

}  // namespace pgconc::history
