#pragma once

#include <string>

namespace pgconc::results {

/// Why two scripts make each other retry at serializable.
struct ConflictPair {
  /// "same_rows", "seq_scan", "promotion", "index_page" or "read_only"
  std::string cause;
  std::string reader;  ///< as "checkout.sql:5"; it may write too
  std::string writer;
  std::string table;
  std::string index;  ///< if the lock is on one
  std::string lock;   ///< what the reader locks: "row", "page" or "relation"
};

}  // namespace pgconc::results
