#include "pgconc/base/text.hpp"

#include <fmt/core.h>
#include <utf8.h>

#include <charconv>
#include <cmath>
#include <numeric>

namespace pgconc {
namespace {

constexpr std::string_view white_space = " \t\n\r\f\v";
constexpr std::size_t most_choices_listed = 11;

bool is_continuation(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U;
}

/// Edits that turn one word into the other; swapping two neighbours counts as one.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> older(to.size() + 1);
  std::vector<std::size_t> previous(to.size() + 1);
  std::vector<std::size_t> current(to.size() + 1);
  std::iota(previous.begin(), previous.end(), 0);
  for (std::size_t i = 1; i <= from.size(); ++i) {
    current[0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      const std::size_t replace = previous[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1);
      current[j] = std::min({previous[j] + 1, current[j - 1] + 1, replace});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
        current[j] = std::min(current[j], older[j - 2] + 1);
      }
    }
    older.swap(previous);
    previous.swap(current);
  }
  return previous.back();
}

/// At most one letter in three is wrong. What all names begin with, such as "--", does not count.
bool is_near(std::size_t edits, std::string_view typed, std::string_view candidate) {
  const auto letters = [](std::string_view name) {
    return name.size() - std::min(name.find_first_not_of("-\\"), name.size());
  };
  return 3 * edits <= std::max(letters(typed), letters(candidate));
}

template <typename Number>
std::optional<Number> parse_whole(std::string_view text) {
  if (starts_with(text, "+") && !starts_with(text, "+-")) text.remove_prefix(1);
  Number number{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || stop != end) return std::nullopt;
  return number;
}

}  // namespace

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::string_view trim(std::string_view text) {
  const std::size_t first = text.find_first_not_of(white_space);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(white_space) - first + 1);
}

bool starts_with(std::string_view text, std::string_view prefix) {
  return text.substr(0, prefix.size()) == prefix;
}

bool ends_with(std::string_view text, std::string_view suffix) {
  return text.size() >= suffix.size() && text.substr(text.size() - suffix.size()) == suffix;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  if (from.empty()) return std::string(text);
  std::string result;
  for (std::size_t at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

std::string join(const Strings& parts, std::string_view separator) {
  std::string result;
  for (const std::string& part : parts) {
    if (&part != &parts.front()) result += separator;
    result += part;
  }
  return result;
}

Strings split(std::string_view text, char separator) {
  Strings parts;
  for (;;) {
    const std::size_t at = text.find(separator);
    parts.emplace_back(text.substr(0, at));
    if (at == std::string_view::npos) return parts;
    text.remove_prefix(at + 1);
  }
}

std::string one_line(std::string_view text, std::size_t width) {
  std::string line;
  for (const char byte : trim(text)) {
    if (!contains(white_space, byte)) {
      line += byte;
    } else if (line.back() != ' ') {
      line += ' ';
    }
  }
  if (character_count(line) <= width) return line;
  std::size_t end = 0;
  for (std::size_t kept = 0; is_continuation(line[end]) || ++kept < width;) ++end;
  return line.substr(0, end) + "…";
}

std::string shortened(const std::string& line, std::size_t width, std::string_view essential) {
  if (character_count(line) <= width) return line;
  const auto splits_number = [&](std::size_t at) {
    const auto is_figure = [](char byte) {
      return contains(std::string_view("0123456789.,"), byte);
    };
    return at > 0 && at < line.size() && is_figure(line[at - 1]) && is_figure(line[at]);
  };
  const auto start_within = [&](std::size_t characters) {
    std::size_t end = 0;
    for (std::size_t kept = 0; is_continuation(line[end]) || ++kept < characters;) ++end;
    while (splits_number(end)) --end;
    return line.substr(0, end) + "…";
  };
  const std::size_t at = essential.empty() ? std::string::npos : line.find(essential);
  if (at == std::string::npos) {
    std::size_t tail = line.size();
    for (std::size_t kept = 0; kept < width / 3;) kept += is_continuation(line[--tail]) ? 0 : 1;
    while (splits_number(tail)) ++tail;
    return start_within(width - width / 3) + line.substr(tail);
  }
  const std::size_t end = at + essential.size();
  if (character_count(line.substr(0, end)) < width) return start_within(width);
  const std::string rest = " " + std::string(essential) + (end < line.size() ? "…" : "");
  if (character_count(rest) + 2 > width) return shortened(std::string(essential), width);
  return start_within(width - character_count(rest)) + rest;
}

std::size_t character_count(std::string_view text) {
  return text.size() - count_if(text, is_continuation);
}

std::size_t valid_utf8_prefix(std::string_view text) {
  return utf8::find_invalid(text.begin(), text.end()) - text.begin();
}

std::optional<std::int64_t> to_integer(std::string_view text) {
  return parse_whole<std::int64_t>(text);
}

std::optional<double> to_number(std::string_view text) {
  const std::optional<double> number = parse_whole<double>(text);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

std::string with_commas(double number, int decimals) {
  std::string text = fmt::format("{:.{}f}", number, decimals);
  if (text[0] == '-' && text.find_first_not_of("-0.") == std::string::npos) text.erase(0, 1);
  const std::size_t first_digit = text[0] == '-' ? 1 : 0;
  for (std::size_t at = std::min(text.find('.'), text.size()); at > first_digit + 3;) {
    at -= 3;
    text.insert(at, ",");
  }
  return text;
}

std::string shell_quoted(const std::string& text) {
  constexpr std::string_view plain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%";
  if (!text.empty() && text.find_first_not_of(plain) == std::string::npos) return text;
  return "'" + replace_all(text, "'", "'\\''") + "'";
}

std::string counted(std::int64_t count, std::string_view noun, std::string_view plural) {
  const std::string number = with_commas(count);
  if (count == 1) return fmt::format("{} {}", number, noun);
  return plural.empty() ? fmt::format("{} {}s", number, noun)
                        : fmt::format("{} {}", number, plural);
}

std::string unknown_name(std::string_view kind, std::string_view name, const Strings& valid) {
  const std::string shown = one_line(name, 80);
  const std::string typed = to_lower(shown);
  const std::string* nearest = nullptr;
  std::size_t best = std::string::npos;
  for (const std::string& candidate : valid) {
    const std::size_t edits = edit_distance(typed, to_lower(candidate));
    std::size_t distance = is_near(edits, typed, candidate) ? 2 * edits : std::string::npos;
    // An abbreviation is nearer than its missing letters suggest.
    if (typed.size() > 3 && starts_with(candidate, typed)) distance = std::min(distance, 3UL);
    if (distance < best) {
      best = distance;
      nearest = &candidate;
    }
  }
  std::string unknown = fmt::format("unknown {} '{}'", kind, shown);
  if (nearest != nullptr) return fmt::format("{}; did you mean '{}'?", unknown, *nearest);
  if (valid.empty()) return unknown;
  if (valid.size() > most_choices_listed) return unknown + ".";
  return fmt::format("{}; the choices are {}.", unknown, join(valid, ", "));
}

}  // namespace pgconc
