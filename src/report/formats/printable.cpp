#include "pgconc/report/printable.hpp"

namespace pgconc::report {
namespace {

/// The length in bytes of the unwanted character with which valid `text` starts, or 0.
std::size_t unwanted_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return (lead < 0x20 && lead != '\n' && lead != '\t') || lead == 0x7F ? 1 : 0;
  const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(text[at]) & 0x3FU; };
  if (lead == 0xC2) return byte(1) < 0x20 ? 2 : 0;
  if ((lead & 0xF0U) != 0xE0) return 0;
  const unsigned code = (lead & 0x0FU) << 12U | byte(1) << 6U | byte(2);
  const bool steers = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return steers || code >= 0xFFFE ? 3 : 0;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string kept;
  kept.reserve(text.size());
  while (!text.empty()) {
    const std::size_t valid = valid_utf8_prefix(text);
    for (std::size_t at = 0; at < valid;) {
      const std::size_t unwanted = unwanted_length(text.substr(at));
      if (unwanted == 0) kept += text[at];
      at += std::max<std::size_t>(unwanted, 1);
    }
    if (valid == text.size()) break;
    kept += "\uFFFD";
    text.remove_prefix(valid + 1);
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
