#pragma once

#include <string>

#include "pgconc/results/fields.hpp"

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

  template <typename Field>
  static void fields(const Field& field) {
    field("cause", &ConflictPair::cause);
    field("reader", &ConflictPair::reader);
    field("writer", &ConflictPair::writer);
    field("table", &ConflictPair::table);
    field("index", &ConflictPair::index);
    field("lock", &ConflictPair::lock);
  }
};

}  // namespace pgconc::results
