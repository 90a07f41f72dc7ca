#pragma once

#include <functional>
#include <set>
#include <string>

#include "pgconc/base/stop.hpp"
#include "pgconc/base/text.hpp"

/// Reads the SQL that pg_dump and pg_restore write, whose form is regular. What it finds only helps
/// a load to succeed: no guard depends on it.
namespace pgconc::lab {

struct DumpSummary {
  bool is_dump = false;  ///< if not, nothing else is filled in
  bool is_cut_short = false;
  int server_major = 0;         ///< of the server that was dumped; zero if unknown
  std::string encoding;         ///< of the text
  std::set<std::string> roles;  ///< that it names and does not create
  /// Those of its ALTER ROLE statements that would take a right from the superuser who loads it.
  std::set<std::string> demotions;
  std::set<std::string> schemas;  ///< that it puts extensions in, and does not create
};

/// Only so many, since a file that is no dump may have no line breaks at all.
std::string first_bytes(const std::string& path, std::size_t count = 512);

/// Throws `Interrupted`.
DumpSummary summarize_dump(const std::string& path, const Stop& stop);

/// Calls `write` with each line of a plain dump. Lines are empty in place of `statements`, and of
/// the rows of those that are a COPY. Throws `Interrupted`.
void rewrite_dump(const std::string& path, const std::set<std::string>& statements,
                  const std::function<void(const std::string& line)>& write, const Stop& stop);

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

}  // namespace pgconc::lab
