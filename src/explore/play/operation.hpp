#pragma once

#include "../tables/catalog.hpp"
#include "pgconc/base/source_location.hpp"
#include "pgconc/script/samples.hpp"
#include "pgconc/sql/facts.hpp"

namespace pgconc::explore {

/// The tables that an operation may touch, by their bare names. It errs on the side of too many.
struct Footprint {
  std::set<std::string> reads;
  std::set<std::string> writes;  ///< or locks
  bool is_opaque = false;        ///< it may touch any

  bool conflicts_with(const Footprint& other) const;
};

/// What a search knows of one request or job before it is played.
struct OperationFacts {
  /// Adds what the statement tells.
  void add(const sql::Statement& statement, const SourceLocation& location, const Catalog& catalog);
  /// Whether it may read that column of a table, by a query or through a function.
  bool may_read(const std::string& table, const std::string& column) const;

  std::string name;
  std::size_t position = 0;  ///< in the mix; the same for each version of it
  std::string named_level;   ///< empty unless it names one
  bool takes_level = true;   ///< another can be put in place of that
  std::string obstacle;      ///< why it cannot be explored; empty if it can
  Footprint footprint;
  bool means_to_write = false;
  bool calls_routines = false;  ///< that may write
  bool builds_lists = false;    ///< as array_agg does, in any order
  bool draws_in_sql = false;
  std::vector<std::int64_t> constants;  ///< the numbers that it compares a column with
  std::set<std::string> literals;       ///< the strings in its SQL
  std::vector<const script::Samples*> samples;
  std::set<std::string> keys;  ///< the variables by which it finds rows
  std::vector<sql::Facts> queries;
};

}  // namespace pgconc::explore
