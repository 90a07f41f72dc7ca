#include "message.hpp"

namespace pgconc::history {
namespace {

bool take_value(std::string_view& detail, std::string& storage, sql::Parameters& values) {
  if (take(detail, "NULL")) {
    values.emplace_back();
    return true;
  }
  if (!take(detail, "'")) return false;
  const std::size_t start = storage.size();
  for (;;) {
    const std::size_t quote = detail.find('\'');
    if (quote == std::string_view::npos) return false;
    storage += detail.substr(0, quote);
    detail.remove_prefix(quote + 1);
    if (!take(detail, "'")) break;
    storage += '\'';
  }
  values.emplace_back(std::string_view(storage).substr(start));
  return true;
}

}  // namespace

LoggedStatement read_message(std::string_view text) {
  using Kind = SessionEvent::Kind;
  LoggedStatement message;
  if (take(text, "duration: ")) {
    message.kind = Kind::worked;
    constexpr std::int64_t longest = 1'000'000'000;
    message.duration =
        std::min(to_integer(take_while(text, is_digit)).value_or(longest), longest) * 1000;
    take(text, ".");
    *message.duration += to_integer(take_while(text, is_digit).substr(0, 3)).value_or(0);
    message.is_duration_alone = !take(text, " ms  ");
    if (message.is_duration_alone) return message;
  }
  if (take(text, "statement: ")) return {Kind::sent, text, message.duration};
  if (take(text, "fastpath function call: ")) return {Kind::called, {}, message.duration};
  if (!take(text, "execute ")) return message;
  const std::size_t colon = text.find(": ");
  if (colon == std::string_view::npos || starts_with(text, "fetch from "))
    return {Kind::worked, {}, message.duration};
  return {Kind::sent, text.substr(colon + 2), message.duration, true};
}

bool looks_translated(std::string_view text) {
  for (const char* english : {"process ", "temporary file", "automatic ", "AUDIT", "parse "}) {
    if (starts_with(text, english)) return false;
  }
  const std::string start = to_lower(text.substr(0, 120));
  constexpr std::string_view keywords[] = {": begin", ": commit", ": select ", ": insert ",
                                           ": update "};
  return any_of(keywords, [&](std::string_view keyword) { return has_text(start, keyword); });
}

void read_parameters(std::string_view detail, std::string& storage, sql::Parameters& values) {
  values.clear();
  if (!take(detail, "parameters: ") && !take(detail, "Parameters: ")) return;
  storage.clear();
  storage.reserve(detail.size());  // so that no value moves
  while (take(detail, "$") && !take_while(detail, is_digit).empty() && take(detail, " = ") &&
         take_value(detail, storage, values) && take(detail, ", ")) {
  }
}

}  // namespace pgconc::history
