#pragma once

#include "cursor.hpp"

/// The parts of psql's language that pgbench lacks. Whatever reads throws `UsageError`.
namespace pgconc::script {

/// Whether a meta-command, such as "\echo", has no effect on the server.
bool only_prints(std::string_view name);

/// Takes the rest of the line, without its line feed.
std::string_view take_line(ScriptCursor& cursor);

/// One word, or text in single quotes.
std::string take_file_name(ScriptCursor& cursor);

/// Whether the value of a \set is an expression of pgbench's. To psql, 2024-01-31 is text.
bool sees_expression(const ScriptCursor& cursor);

/// The value of psql's \set: all words of the line, joined.
Sql read_psql_words(ScriptCursor& cursor);

/// After a COPY FROM STDIN, takes the rows that follow it.
void take_copied_rows(ScriptCursor& cursor, Sql& sql);

/// What follows \copy, as a COPY FROM STDIN with its rows.
Sql read_client_copy(ScriptCursor& cursor);

}  // namespace pgconc::script
