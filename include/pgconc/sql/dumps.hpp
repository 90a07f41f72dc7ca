#pragma once

#include <set>

#include "pgconc/base/text.hpp"

/// Reads the statements that pg_dump and pg_restore write, whose form is regular. A line may be
/// only the start of one.
namespace pgconc::sql {

/// The last word of a line that has one, without its quotes.
std::string last_name_in(std::string_view line);

/// Of CREATE EXTENSION, if it names one.
std::optional<std::string> schema_of_extension(std::string_view line);

/// Those that it grants to, gives an object to, or acts as.
void add_named_roles(std::string_view line, std::set<std::string>& roles);

/// What CREATE DATABASE ... TEMPLATE does not take from a dump, or does not pass on.
struct DatabaseProperties {
  std::string options;     ///< as "ENCODING = 'UTF8' LOCALE = 'C'"
  Strings settings;        ///< each as "search_path TO 'a', 'b'"
  std::string encoding{};  ///< of the settings; empty for that of the database
};

/// False for a setting that names what a copy lacks, or would keep the scripts from writing.
bool suits_a_copy(std::string_view setting);

/// From the SQL of --create, without any other objects.
DatabaseProperties read_properties(const std::string& sql);

/// The value of one of `DatabaseProperties::options`; empty if it is not there.
std::string option_in(std::string_view options, std::string_view name);

/// The extension that a statement creates, or the table or sequence that it fills or changes, as
/// "cron.job". Empty for other statements.
std::string subject_of(std::string_view statement);

/// The database of "CREATE DATABASE name ...".
std::string created_database(std::string_view statement);

}  // namespace pgconc::sql
