#pragma once

#include <functional>
#include <set>
#include <string>

#include "pgconc/base/stop.hpp"
#include "pgconc/sql/dumps.hpp"

/// Reads the files that pg_dump and pg_restore write. What it finds only helps a load to succeed:
/// no guard depends on it.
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

using sql::DatabaseProperties;
using sql::option_in;

}  // namespace pgconc::lab
