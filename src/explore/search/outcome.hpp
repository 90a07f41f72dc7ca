#pragma once

#include "../play/play.hpp"
#include "varying_parts.hpp"

/// The outcome of a play: the rows that each surviving transaction got, and the final tables.
namespace pgconc::explore {

using TableColumn = std::pair<std::int64_t, std::size_t>;

/// What differs between correct runs, such as clocks and UUIDs. It is not compared.
struct Noise {
  /// By the program, its statement and the column.
  std::map<std::tuple<std::size_t, std::size_t, std::size_t>, VaryingParts> results;
  std::map<TableColumn, VaryingParts> tables;
  /// Those of `tables` that are updated to values which are no clock, token or id.
  std::set<TableColumn> unexplained;
  /// The tables in which correct runs write different rows, as after a LIMIT among ties.
  std::set<std::int64_t> picked_tables;
  /// Values may be lists, whose order means nothing.
  bool has_lists = false;

  void add(const Noise& other);
  /// The row of a table, as it is compared.
  Values masked(std::int64_t table, const Values& row) const;
};

/// The first thing in which one outcome differs from another.
struct OutcomeDifference {
  std::optional<std::size_t> step;           ///< of the play
  std::optional<std::size_t> expected_step;  ///< of the reference, if it has the same statement
  std::optional<std::int64_t> table;
  std::vector<Values> rows;           ///< of that table, which only the play leaves
  std::vector<Values> expected_rows;  ///< and which only the reference leaves
};

/// Nothing if the transactions in `survivors` got the same in both, and left the same rows.
std::optional<OutcomeDifference> difference(const Trial& trial, const Order& survivors,
                                            const Play& play, const Play& reference,
                                            const Noise& noise);

/// One for each table in which they leave other rows.
std::vector<OutcomeDifference> table_differences(const Play& play, const Play& reference,
                                                 const Noise& noise);

/// Whether a statement of that program had the same result both times.
bool has_same_result(std::size_t program, const Step& step, const Step& other, const Noise& noise);

/// The committed steps of one connection that are compared.
std::vector<std::size_t> kept_steps(const Play& play, std::size_t connection);

/// A row that was there at first, and that the play updated or deleted.
struct Rewrite {
  const Values* first = nullptr;
  const Values* last = nullptr;  ///< null if it was deleted
  Order writers;                 ///< in their order
};
/// By the text of their first versions.
std::map<std::string, Rewrite> rewrites_in(const Play& play, std::int64_t table);

/// Adds the columns in which two plays of one schedule differ. False if they differ in more than
/// their values, so that no comparison can be trusted.
bool learn_noise(const Trial& trial, const Play& first, const Play& second, Noise& noise);

}  // namespace pgconc::explore
