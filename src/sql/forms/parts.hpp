#pragma once

#include "pgconc/base/scan.hpp"
#include "pgconc/sql/form.hpp"

/// What the files of this folder read from the parts of a form.
namespace pgconc::sql {

/// A blank part beyond either end.
const FormPart& part_at(const Parts& parts, std::size_t index);

/// The next part at this depth that is one of `stops`, or else where the depth ends.
std::size_t find_part(const Parts& parts, std::size_t from,
                      std::initializer_list<std::string_view> stops);

/// A name as the server reads it: a word in lower case, or what stands between quotes.
std::string name_of(const FormPart& part);

/// As SQL, with $1 for every value.
std::string text_of(const Parts& parts, std::size_t from = 0);

bool has_word(const Parts& parts, std::initializer_list<std::string_view> words);

/// A SELECT of the function with `name`, a value and `last_argument`. SET and NOTIFY take no
/// parameters, but a function does the same.
Parts as_call(const char* function, const std::string& name, const char* last_argument);

/// These take the name of a sequence, a table or a setting first.
bool takes_name(std::string_view function);

/// See `Form` for these two.
bool is_broken(const Parts& parts);
bool changes_every_row(const Parts& parts);

/// A DO block without its comments, and without the words of its RAISE messages. Either may quote
/// a user's data, and neither changes what the block does. `statement` is the same, classified.
Parts without_remarks(const Parts& parts, const Statement& statement);

/// The server matches an expression of GROUP BY, or of ORDER BY after DISTINCT, by its text, and
/// each use of a variable is another parameter. So such an expression becomes its column's number.
/// `texts` has the script's text for each part, and gets "" for a part that is dropped. False if
/// the expression is repeated where no number can stand for it.
bool group_by_position(const Parts& parts, Strings& texts);

}  // namespace pgconc::sql
