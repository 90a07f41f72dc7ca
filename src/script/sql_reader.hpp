#pragma once

#include "cursor.hpp"

namespace pgconc::script {

/// Skips white space and comments. Returns the text of the last "--" comment
/// that had a line to itself.
std::string skip_between_commands(ScriptCursor& cursor);

/// Reads one SQL command, up to its semicolon, a meta-command or the end of the file.
Sql read_sql(ScriptCursor& cursor, Reading reading);

}  // namespace pgconc::script
