#include "prefixes.hpp"

#include <map>

namespace pgconc::history {
namespace {

using Fields = LinePrefix::Fields;

bool is_separator(char c) {
  return contains(std::string_view(" ,:;|[]()<>"), c);
}

bool in_key(char c) {
  return is_letter(c) || c == '_';
}

bool is_number(std::string_view text) {
  return !text.empty() && all_of(text, is_digit);
}

/// Two numbers with this between them.
bool is_pair(std::string_view text, char middle) {
  const std::size_t at = text.find(middle);
  return at != std::string_view::npos && is_number(text.substr(0, at)) &&
         is_number(text.substr(at + 1));
}

bool is_session_id(std::string_view text) {
  return text.size() > 9 && text.find('.') == 8 && text.rfind('.') == 8 &&
         text.find_first_not_of("0123456789abcdef.") == std::string_view::npos;
}

std::string_view Fields::*field_named(std::string_view key) {
  static const std::map<std::string_view, std::string_view Fields::*> fields = {
      {"app", &Fields::application},
      {"application", &Fields::application},
      {"application_name", &Fields::application},
      {"appname", &Fields::application},
      {"database", &Fields::database},
      {"db", &Fields::database},
      {"dbname", &Fields::database},
      {"pid", &Fields::process},
      {"session", &Fields::session},
      {"session_id", &Fields::session},
      {"sql_error_code", &Fields::sqlstate},
      {"sqlstate", &Fields::sqlstate},
      {"tid", &Fields::assigned_id},
      {"txid", &Fields::assigned_id},
      {"user", &Fields::user},
      {"usr", &Fields::user},
      {"vtid", &Fields::virtual_id},
      {"vtxid", &Fields::virtual_id},
      {"vxid", &Fields::virtual_id},
      {"xact", &Fields::assigned_id},
      {"xid", &Fields::assigned_id}};
  const auto found = fields.find(key);
  return found == fields.end() ? nullptr : found->second;
}

/// As db=shop, or Heroku's time_ms = "2025-03-01 14:00:00.000 UTC".
bool take_labelled(std::string_view& text, Fields& fields) {
  std::string_view rest = text;
  const std::string_view key = take_while(rest, in_key);
  if (key.empty() || (!take(rest, "=") && !take(rest, " = "))) return false;
  const bool is_quoted = take(rest, "\"");
  if (const std::optional<LogTime> time = take_time(rest)) {
    if (!fields.time || key == "ts") fields.time = time;
    take_zone(rest);
  }
  const auto field = field_named(key);
  const auto in_value = [&](char c) { return is_quoted ? c != '"' : c != ',' && c != ' '; };
  std::string_view value = take_while(rest, in_value);
  // An application's name may have spaces.
  if (const std::size_t end = std::min(rest.find_first_of(",="), rest.size());
      field == &Fields::application && !is_quoted && rest.substr(end, 1) != "=") {
    value = trim({value.data(), value.size() + end});
    rest.remove_prefix(end);
  }
  if (ends_with(value, "]") && !contains(value, '[')) value.remove_suffix(1);
  if (field != nullptr) fields.*field = value;
  take(rest, "\"");
  text = rest;
  return true;
}

/// What a prefix's unlabelled numbers may be.
struct Numbers {
  std::vector<std::string_view> bracketed;
  std::vector<std::string_view> bare;
};

/// False if it looks like no escape.
bool take_part(std::string_view& text, bool in_brackets, Fields& fields, Numbers& numbers) {
  if (take_labelled(text, fields)) return true;
  if (const std::optional<LogTime> time = take_time(text)) {
    if (!fields.time) fields.time = time;
    take_zone(text);
    take(text, "-");
    return true;
  }
  const std::string_view word = take_while(text, [](char c) { return !is_separator(c); });
  if (is_number(word)) {
    if (in_brackets && starts_with(text, "]")) {
      numbers.bracketed.push_back(word);
    } else if (word != "00000" && !starts_with(text, ")")) {
      numbers.bare.push_back(word);
    }
  } else if (is_pair(word, '/')) {
    fields.virtual_id = word;
  } else if (is_pair(word, '.') && word.find('.') == 10 && word.size() == 14) {
    fields.time = *to_integer(word.substr(0, 10)) * 1000 + *to_integer(word.substr(11));
  } else if (is_session_id(word)) {
    fields.session = word;
  } else if (const std::size_t at = word.find('@'); at != std::string_view::npos) {
    fields.user = word.substr(0, at);
    fields.database = word.substr(at + 1);
  } else {
    return false;
  }
  return true;
}

}  // namespace

Prefixes::Prefixes(const std::optional<std::string>& setting)
    : is_given_(setting.has_value()),
      known_(setting ? std::vector{LinePrefix(*setting)} : LinePrefix::usual()) {}

std::optional<Fields> Prefixes::match(std::string_view text, std::string_view process) {
  for (LinePrefix& candidate : known_) {
    std::optional<Fields> fields = candidate.match(text);
    // A name would take in whatever else stands beside it.
    if (!fields || (!is_given_ && (contains(fields->user, ' ') || contains(fields->database, ' '))))
      continue;
    if (&candidate != &known_.front()) std::swap(candidate, known_.front());
    return fields;
  }
  return is_given_ ? std::nullopt : guess(text, process);
}

std::optional<Fields> Prefixes::guess(std::string_view text, std::string_view process) {
  // Then the message is a column of some table, and does not reach to the end of the line.
  if (contains(text, '\t') || std::count(text.begin(), text.end(), '"') % 2 != 0) return {};
  Fields fields;
  Numbers numbers;
  for (bool is_first = true;; is_first = false) {
    const bool in_brackets = ends_with(take_while(text, is_separator), "[");
    if (text.empty()) break;
    // What begins with something else has a wrapper, which the message's other lines have too.
    const bool is_known = take_part(text, in_brackets, fields, numbers);
    if (is_first && process.empty() && (!is_known || !numbers.bare.empty())) return {};
  }
  if (fields.process.empty() && numbers.bracketed.size() == 1 && numbers.bracketed[0] != "0")
    fields.process = numbers.bracketed[0];
  if (numbers.bare.size() == 1 && fields.assigned_id.empty()) {
    has_assigned_ids_ = has_assigned_ids_ || numbers.bare[0] == "0";
    if (has_assigned_ids_) fields.assigned_id = numbers.bare[0];
  }
  if (!process.empty()) fields.process = process;
  if (fields.process.empty() && fields.session.empty()) return {};
  return fields;
}

}  // namespace pgconc::history
