#pragma once

#include <functional>

#include "pgconc/base/text.hpp"

/// Cuts and changes the text of SQL. What stands in a string or a comment is never taken for code.
namespace pgconc::sql {

/// pieces[0], $numbers[0], pieces[1], and so on.
struct ParameterSplit {
  std::vector<std::string_view> pieces;
  std::vector<std::size_t> numbers;
};

/// The pieces point into `sql`.
ParameterSplit split_at_parameters(std::string_view sql);

/// `replace` gets each string and quoted name as it was typed, with its quotes.
std::string replace_quoted(std::string_view sql,
                           const std::function<std::string(std::string_view)>& replace);

/// With ? for each constant, and no comments. One that is cut short in a string ends in " …".
std::string without_values(std::string_view sql);

/// Up to the end of its last token. Empty if it has none, or if a quote is never closed.
std::string_view without_trailing_comments(std::string_view sql);

/// The string constant that `sql` starts with, as it was typed. Empty if there is none.
std::string_view leading_string(std::string_view sql);

/// The value of `sql`, if that is one string constant.
std::optional<std::string> string_value(std::string_view sql);

}  // namespace pgconc::sql
