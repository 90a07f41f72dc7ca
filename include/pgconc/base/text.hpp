#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "pgconc/base/ranges.hpp"

/// Text helpers. None depends on the locale.
namespace pgconc {

using Strings = std::vector<std::string>;

std::string to_lower(std::string_view text);
std::string_view trim(std::string_view text);
bool starts_with(std::string_view text, std::string_view prefix);
bool ends_with(std::string_view text, std::string_view suffix);
inline bool has_text(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
std::string join(const Strings& parts, std::string_view separator);
template <typename Range>
std::string join(const Range& parts, std::string_view separator) {
  return join(Strings(std::begin(parts), std::end(parts)), separator);
}

/// Keeps empty parts, and trims none.
Strings split(std::string_view text, char separator);

/// Collapses white space, and cuts to `width` characters with an ellipsis.
std::string one_line(std::string_view text, std::size_t width = std::string::npos);

/// Cuts one line to `width` characters, with an ellipsis for each gap, and never within a number.
/// It keeps the start, and `essential` where that is part of the text; otherwise the end, where
/// like names tend to differ.
std::string shortened(const std::string& line, std::size_t width, std::string_view essential = {});

/// The number of characters in UTF-8 text.
std::size_t character_count(std::string_view text);

/// The length in bytes of the longest prefix that is valid UTF-8.
std::size_t valid_utf8_prefix(std::string_view text);

/// The whole of `text` as a number, or nothing.
std::optional<std::int64_t> to_integer(std::string_view text);
std::optional<double> to_number(std::string_view text);

/// 1234567.8 with one decimal is "1,234,567.8".
std::string with_commas(double number, int decimals = 0);
template <typename Count, typename = std::enable_if_t<std::is_integral_v<Count>>>
std::string with_commas(Count count) {
  return with_commas(static_cast<double>(count));
}

/// As one word of a shell's command line, in quotes only if it needs them.
std::string shell_quoted(const std::string& text);

/// "1 run", "1,200 runs".
std::string counted(std::int64_t count, std::string_view noun, std::string_view plural = {});

/// "unknown task 'x'; did you mean 'y'?", where y is the nearest of `valid`.
std::string unknown_name(std::string_view kind, std::string_view name, const Strings& valid);

}  // namespace pgconc
