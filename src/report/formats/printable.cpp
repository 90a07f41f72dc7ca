#include "pgconc/report/printable.hpp"

#include <utf8.h>

namespace pgconc::report {
namespace {

bool is_unwanted(std::uint32_t code) {
  const bool controls =
      (code < 0x20 && code != '\n' && code != '\t') || (code >= 0x7F && code < 0xA0);
  const bool steers = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return controls || steers || code == 0xFFFE || code == 0xFFFF;
}

/// Whether a line may not break between them: an option and its value, or a number and its unit.
bool belong_together(std::string_view word, std::string_view next) {
  const auto last = static_cast<unsigned char>(word.back());
  if (word.size() > 1 && word[0] == '-') return std::isalpha(last) != 0 && next[0] != '-';
  constexpr std::string_view units[] = {"ms", "s", "min", "h", "kB", "MB", "GB", "tps", "NOPM"};
  const std::string_view unit = next.substr(0, next.find_first_of(".,:;)"));
  return ends_with(word, "×") ||
         (std::isdigit(last) != 0 && (contains(units, unit) || starts_with(next, "±")));
}

}  // namespace

std::string printable(std::string_view text) {
  std::string valid;
  utf8::replace_invalid(text.begin(), text.end(), std::back_inserter(valid));
  std::string kept;
  for (auto next = valid.begin(); next != valid.end();) {
    const auto start = next;
    if (!is_unwanted(utf8::unchecked::next(next))) kept.append(start, next);
  }
  return kept;
}

std::string printable_line(std::string_view text) {
  return one_line(printable(text));
}

Strings wrap(std::string_view text, std::size_t width) {
  Strings words;
  std::string before;
  for (const std::string& word : split(printable_line(text), ' ')) {
    if (!before.empty() && belong_together(before, word)) {
      words.back() += " " + word;
    } else {
      words.push_back(word);
    }
    before = word;
  }
  Strings lines(1);
  for (const std::string& word : words) {
    if (lines.back().empty()) {
      lines.back() = word;
    } else if (character_count(lines.back()) + 1 + character_count(word) <= width) {
      lines.back() += " " + word;
    } else {
      lines.push_back(word);
    }
  }
  return lines;
}

}  // namespace pgconc::report
