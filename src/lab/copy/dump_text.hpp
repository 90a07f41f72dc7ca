#pragma once

#include <optional>
#include <set>
#include <string>

#include "pgconc/base/stop.hpp"
#include "pgconc/base/text.hpp"

/// Reads the SQL that pg_dump and pg_restore write, whose form is regular. What it finds only helps
/// a load to succeed: no guard depends on it.
namespace pgconc::lab {

struct DumpSummary {
  bool is_dump = false;  ///< if not, nothing else is filled in
  bool is_complete = false;
  int server_major = 0;         ///< of the server that was dumped; zero if unknown
  std::string encoding;         ///< of the text
  std::set<std::string> roles;  ///< that it names and does not create
};

/// Throws `Interrupted`.
DumpSummary summarize_dump(const std::string& path, const Stop& stop);

/// What CREATE DATABASE ... TEMPLATE does not take from a dump, or does not pass on.
struct DatabaseProperties {
  std::string options;  ///< as "ENCODING = 'UTF8' LOCALE = 'C'"
  Strings settings;     ///< each as "search_path TO 'a', 'b'"
};

/// False for a setting that names what a copy lacks, or would keep the scripts from writing.
bool suits_a_copy(std::string_view setting);

/// From the SQL of --create, without any other objects.
DatabaseProperties read_properties(const std::string& sql);

/// The database of "CREATE DATABASE name ...".
std::string created_database(std::string_view statement);

}  // namespace pgconc::lab
