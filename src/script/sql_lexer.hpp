#pragma once

#include "cursor.hpp"

namespace pgconc::script {

/// Skips white space and comments. Returns the text of the last "--" comment
/// that had a line to itself.
std::string skip_between_commands(Cursor& cursor);

/// Reads one SQL command, up to its semicolon, a meta-command or the end of the file.
Sql read_sql(Cursor& cursor, Reading reading);

/// The tokens of each statement of SQL that has no variables or meta-commands; see `classify`.
std::vector<std::vector<Token>> tokenize(std::string_view sql);

}  // namespace pgconc::script
