#pragma once

#include "../mix/mix.hpp"
#include "../scripts/known_tables.hpp"

namespace pgconc::import {

/// Some columns of a row. NULL is nothing.
using RowImage = std::map<std::string, std::optional<std::string>>;

/// What is known of one logged execution of a statement, beyond its text.
struct Execution {
  RowImage before;                  ///< of the one row that it updated or deleted
  RowImage after;                   ///< the columns that an UPDATE gave values to
  std::optional<std::size_t> rows;  ///< that it returned or changed; only a rehearsal knows
};

/// What one execution did to one column.
struct ValueChange {
  const std::optional<std::string>& before;
  const std::optional<std::string>& after;
};
using ValueChanges = std::vector<ValueChange>;

/// The executions in the log's opening.
struct Past {
  /// Null if nothing is known of it.
  const Execution* find(std::uint64_t order, std::size_t step) const {
    const auto found = executions.find({order, step});
    return found == executions.end() ? nullptr : &found->second;
  }
  void add(std::uint64_t order, std::size_t step, const Form& form, Execution&& execution);

  Past() = default;
  Past(const Past&) = delete;
  Past(Past&&) = default;

  std::map<std::pair<std::uint64_t, std::size_t>, Execution> executions;
  /// The first ones, by a form's hash and a column.
  std::map<std::pair<std::uint64_t, std::string>, ValueChanges> changes;
  /// Tables with the columns that an UPDATE sets, and with "" if rows are deleted.
  std::set<std::pair<std::string, std::string>> changed;
  std::set<std::string> inserted;  ///< tables; only the log's own past has them
};

/// From the log alone: a row had the values that the last write to it gave it.
Past past_in_log(const LoggedMix& mix, KnownTables& catalog);

struct Rehearsal {
  Past past;
  std::int64_t writes = 0;
  std::int64_t matching = 0;  ///< writes that succeeded, and found their rows
  std::map<std::string, std::int64_t>
      counts;  ///< of the written tables' rows at the end, by SQL name
};

/// Says in `sentence` how well it matched the log and the data at its end, and returns whether that
/// is well enough to use it.
bool judge(const Rehearsal& rehearsal, KnownTables& end, std::string& sentence);

/// Calls `visit(step, outline, clauses, values)` for each step of the operation.
class StepReader {
 public:
  struct ReadForm {
    sql::Outline outline;
    sql::Clauses clauses;
  };
  explicit StepReader(KnownTables& catalog) : catalog_(catalog) {}

  template <typename Visit>
  void read(const Opening::Logged& operation, Visit visit) {
    const std::vector<sql::InputValue> values = sql::unpack(operation.values);
    const sql::InputValue* next = values.data();
    for (std::size_t i = 0; i < operation.shape.steps.size(); ++i) {
      const ReadForm& step = of(*operation.shape.steps[i].form);
      visit(i, step.outline, step.clauses, next);
      if (operation.shape.steps[i].savepoint == 0) next += step.outline.places.size();
    }
  }

 private:
  const ReadForm& of(const Form& form);

  KnownTables& catalog_;
  std::map<std::uint64_t, ReadForm> steps_;
};

}  // namespace pgconc::import
