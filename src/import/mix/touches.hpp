#pragma once

#include <unordered_map>

#include "pgconc/history/transactions.hpp"

namespace pgconc::import {

/// The tables and values that a transaction works on, as hashes.
struct Touches {
  /// A value that a column is compared with, or gets.
  struct ColumnValue {
    std::uint64_t table = 0;
    std::uint64_t column = 0;  ///< 0 in an INSERT that names no columns
    std::uint64_t value = 0;
    bool is_equality = false;
    bool is_assigned = false;  ///< by an UPDATE, so it finds no row
    bool is_write = false;     ///< its statement writes
    bool is_long = false;      ///< the value, which is then seldom equal by chance
  };

  bool only_reads() const { return written == 0 && !is_opaque; }

  std::vector<ColumnValue> keys;
  // One bit for each table. Only those after the 64th share theirs.
  std::uint64_t read = 0;  ///< before the transaction wrote to it
  std::uint64_t written = 0;
  std::uint64_t inserted = 0;
  std::uint64_t picked = 0;  ///< it read one row, or looked for equal values
  std::uint64_t aggregated = 0;
  bool is_opaque = false;  ///< it may write in a way that its text does not show
  bool takes_ids = false;  ///< it has a SELECT of nextval alone
};

/// It remembers the forms that it has read.
class TouchReader {
 public:
  void read(const history::SentTransaction& sent, Touches& touches);

  /// The number of values that the step has.
  std::size_t values_of(const history::ShapeStep& step) {
    return step.savepoint > 0 ? 0 : of(*step.form).values;
  }
  bool takes_ids(const history::ShapeStep& step) { return of(*step.form).whole.takes_ids; }

 private:
  struct OfForm {
    Touches whole;  ///< the `value` of a key is its place
    std::size_t values = 0;
  };
  const OfForm& of(const sql::Form& form);

  std::unordered_map<std::uint64_t, OfForm> forms_;
  std::unordered_map<std::uint64_t, std::size_t> tables_;  ///< numbered as they first come
  std::vector<std::string_view> values_;
};

}  // namespace pgconc::import
