#pragma once

#include "../tables/changes.hpp"
#include "pgconc/engine/sender.hpp"

namespace pgconc::explore {

/// What one statement returned. A large result keeps its first rows, its last, and a digest.
class StatementResult final : public engine::RowView {
 public:
  void add_column(std::string name, std::int64_t type);
  void add_row(Values row);

  bool is_large() const;
  const db::Rows& kept() const { return kept_; }
  /// The rows. Of a large result one row stands for all, in any order: it has a digest of each
  /// column, one of the whole rows, and their number.
  std::vector<Values> comparable() const;

  int count() const override { return static_cast<int>(kept_.rows.size()); }
  std::int64_t total() const override { return total_; }
  int columns() const override { return static_cast<int>(kept_.columns.size()); }
  const char* name(int column) const override { return kept_.columns[column].name.c_str(); }
  const char* value(int row, int column) const override;

  std::vector<std::int64_t> types;  ///< of any parameters that it describes, and of the columns
  std::string tag;                  ///< as in "UPDATE 1"; empty until it has ended

 private:
  db::Rows kept_;
  std::int64_t total_ = 0;
  std::size_t bytes_ = 0;
  std::vector<std::uint64_t> digests_ = {0};  ///< of each column, and then of the rows
};

/// How one request ended.
struct Answer {
  std::vector<StatementResult> results;  ///< one for each statement
  std::string sqlstate;                  ///< empty unless it failed
  std::string message;
  bool is_raised = false;  ///< by a function, in its own words
  /// Of a deadlock's victim: its connection, the one that it waited for, and so on.
  std::vector<std::size_t> cycle;

  bool failed() const { return !sqlstate.empty(); }
  /// The comparable rows of all of `results`.
  db::Rows rows() const;
};

}  // namespace pgconc::explore
