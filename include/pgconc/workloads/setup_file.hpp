#pragma once

#include "pgconc/workloads/task.hpp"

/// Tells a set-up or reset from a file that only psql or pg_restore can run, and --load takes.
namespace pgconc::workloads {

/// Throws `UsageError` if the file at `path` is an archive of pg_dump's, or is compressed.
void refuse_archive(const std::string& path);

/// Whether pg_dump wrote this text.
bool is_plain_dump(std::string_view text);

std::string say_dump_needs_load(const std::string& path);

/// Throws `UsageError`, with the place and the cause.
CommandFile parse_setup(const SourceFile& file, const std::set<std::string>& given);
CommandFile parse_check(const SourceFile& file, const std::set<std::string>& given);

}  // namespace pgconc::workloads
