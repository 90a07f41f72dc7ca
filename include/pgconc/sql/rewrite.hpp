#pragma once

#include <functional>

#include "pgconc/base/text.hpp"
#include "pgconc/sql/statement.hpp"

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

/// From the first use of this keyword on. Empty if there is none.
std::string_view from_keyword(std::string_view sql, std::string_view keyword);

/// What follows the outermost WHERE, up to the next clause. Empty if there is none.
std::string_view where_condition(std::string_view sql);

/// The body of a routine, with `statement` put before each of its own that has a query or a write,
/// on the same line. In SQL the first is passed over.
std::string with_statement_before_queries(std::string_view body, std::string_view statement);

/// With NULL for each parameter. An escape in a string may be lost, so this is for asking the
/// server about a statement, and not for running it.
std::string with_null_parameters(const Statement& statement);

/// The string constant that `sql` starts with, as it was typed. Empty if there is none.
std::string_view leading_string(std::string_view sql);

/// The value of `sql`, if that is one string constant.
std::optional<std::string> string_value(std::string_view sql);

}  // namespace pgconc::sql
