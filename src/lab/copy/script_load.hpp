#pragma once

#include "data_source.hpp"

namespace pgconc::lab {

struct LoadedScript {
  std::string database;  ///< that holds its tables: the one that it was given, or one of its own
  /// The encoding and locale that it asked for, unless the database has just those. If it names no
  /// locale, nor do these.
  std::optional<std::string> database_options;
  Strings settings;  ///< of the database, as in `DatabaseProperties`
};

/// Has psql run a script in an isolated throwaway cluster, which the script may change at will.
/// Throws `RunError` or `Interrupted`.
LoadedScript load_script(const LoadFile& script, Cluster& cluster, const Loading& loading);

}  // namespace pgconc::lab
