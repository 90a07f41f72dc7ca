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
  Strings lines(1);
  for (const std::string& word : split(printable_line(text), ' ')) {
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
