#pragma once

#include <deque>

#include "known_tables.hpp"
#include "pgconc/base/scan.hpp"
#include "pgconc/sql/clauses.hpp"
#include "whole_rows.hpp"

namespace pgconc::import {

using sql::FormPart;
using sql::Insert;
using sql::Outline;
using sql::ValuePosition;
using Term = sql::Clauses::Term;

/// One place for a value in a shape, and what the script will put there.
struct Input : ValuePosition {
  enum class Source : std::uint8_t {
    sampled,
    constant,  ///< written into the SQL
    fresh,
    returned,  ///< by an earlier statement
    computed,  ///< by `formula`
  };

  std::size_t step = 0;
  /// Inputs of one class have the same value in every transaction. It is the first one's index.
  std::size_t value_class = 0;
  std::size_t distinct = 0;  ///< the number of its different values, without NULL
  std::size_t filled = 0;    ///< the number of rows in which it is not NULL
  Source source = Source::sampled;
  std::size_t variable = 0;  ///< unless it is constant
  /// Its column refers to the returned one, so no later insert may claim it.
  bool is_certain = false;
  std::string formula;       ///< see `mention`
  std::string guessed_type;  ///< of a parameter, by the looks of its values

  /// It has no place in the logged statements.
  bool is_added() const { return step == SIZE_MAX; }
  /// No two transactions had the same value.
  bool never_repeats() const { return filled > 0 && distinct == filled; }
};

struct DraftVariable {
  std::size_t input = 0;  ///< whose values it has, and whose column names it
  std::string name;
  bool is_sampled = true;  ///< it is a column of the CSV file
  std::string fresh_type;  ///< as \fresh takes it; empty if it is not fresh
  bool is_new = false;     ///< no earlier pass had its value
  bool is_returned = false;
  /// If set, explore keeps the logged value, and a benchmark renews so many of 100.
  std::optional<int> fresh_percent;

  /// So that twins insert the same key.
  void keep_for_explore(int percent) {
    is_sampled = true;
    fresh_percent = percent;
  }
};

/// Stands for an input in SQL that is made before variables have their names.
std::string mention(std::size_t input);

/// When the script is to stop after a statement, as the application would have.
struct StopRule {
  std::string stop;  ///< an expression of the script
  std::string reason;
  bool holds_in_benchmark = false;  ///< others hold only once explore has put rows back
};

/// How a script's statement differs from the logged one.
struct Amendment {
  bool skips_conflicts = false;  ///< ON CONFLICT DO NOTHING
  Strings unresolved_keys;       ///< that are the reason for it, each as a list of columns
  bool is_key_guessed = false;
  std::string added_returning;  ///< a column
  std::string prefix;           ///< of \gset; empty if nothing is read
  bool may_return_nothing = false;
  /// Of an insert of several rows, the columns to read and how many rows of each.
  std::vector<std::pair<std::string, std::size_t>> rows_read;
  Strings selected;    ///< further columns of a SELECT; see `mention`
  std::string found;   ///< likewise, the SQL of a further column with that name
  std::string unless;  ///< an expression of the script: if it is true, the statement is skipped
  std::optional<StopRule> guard;
  Strings flows;  ///< what was inferred of its values, in words
};

/// A shape on its way to being a script.
struct Draft : WholeRows {
  /// `of` and the values must outlive it.
  Draft(const Shape& of, WholeRows whole, KnownTables& catalog);

  const InputValue& value(std::size_t row, std::size_t input) const { return rows[row][input]; }
  /// Whether each value of the input, but NULL, passes.
  template <typename Predicate>
  bool all_values(std::size_t input, Predicate passes) const {
    return std::all_of(rows.begin(), rows.end(), [&](const std::vector<InputValue>& row) {
      return row[input].is_null() || passes(row[input]);
    });
  }
  std::size_t add_variable(DraftVariable variable) {
    variables.push_back(std::move(variable));
    return variables.size() - 1;
  }

  /// The first input of the term's value.
  std::size_t index_of(std::size_t step, const Term& term) const {
    return places[step][term.place];
  }
  const Input& input_of(std::size_t step, const Term& term) const {
    return inputs[index_of(step, term)];
  }
  /// Whether the term has one value, and not a list.
  bool is_single(std::size_t step, const Term& term) const;
  bool changes_rows(std::size_t step) const {
    return outlines[step].verb == "update" || outlines[step].verb == "delete";
  }
  /// Some of the step's SQL; see `mention`.
  std::string text_of(std::size_t step, sql::PartRange span) const;

  /// Each returns the index of a new input, which has a value for each row.
  std::size_t add_input(const sql::QualifiedName& table, const std::string& column,
                        ValuePosition::Role role,
                        const std::vector<std::optional<std::string>>& values);
  std::size_t add_copy(std::size_t input);

  /// Gives the step a prefix for the variables of its result, if it has none.
  void start_capture(std::size_t step);
  void note_flow(std::size_t step, const std::string& words) {
    add_once(amendments[step].flows, words);
  }

  const Shape& shape;
  std::string name;
  std::vector<Outline> outlines;                 ///< for each step
  std::vector<sql::Clauses> clauses;             ///< likewise
  std::vector<Amendment> amendments;             ///< likewise
  std::vector<std::vector<std::size_t>> places;  ///< likewise, the first input of each place
  Strings sources;                               ///< likewise, as "app/jars.rb:14"; or none at all
  std::vector<Input> inputs;                     ///< each row has a value for each
  std::vector<DraftVariable> variables;
  Strings givens;           ///< statements that make the guards hold; see `mention`
  Strings unknown_columns;  ///< numbers that it writes, and may have computed from its reads
  bool has_producer = false;
  std::deque<std::string> elements;  ///< the text of values that are not in the log as such

 private:
  std::set<std::string> prefixes_;  ///< of the amendments
};

/// Sentences for the summary. Each is said once, whatever the number of scripts that it is true of.
struct Notes {
  Strings keys;
  Strings warnings;
};

/// Gives fresh values to the unique keys that the step inserts.
void freshen_keys(Draft& draft, std::size_t step, KnownTables& catalog, Notes& notes);

/// Says where inserts got ON CONFLICT DO NOTHING, once guards have made that needless for some.
void note_skipped_conflicts(const Draft& draft, Notes& notes);

/// Whether later statements seem to use an id that the step returns.
bool returns_used_id(const Draft& draft, std::size_t step, KnownTables& catalog);

/// Has later statements use the ids that the step returns.
void pass_on_ids(Draft& draft, std::size_t step, KnownTables& catalog, Notes& notes);

/// Decides of the remaining inputs which are constants, and which share a variable.
void assign_variables(Draft& draft, KnownTables& catalog);

/// Sets `guessed_type` where the server might choose another type than the driver did.
void guess_types(Draft& draft, KnownTables& catalog);

/// Drops the rows that would insert a foreign key which the database does not have.
void drop_orphans(Draft& draft, KnownTables& catalog, Notes& notes);

/// An IN list that always has the same few elements gets an input for each, so that they can share
/// variables with other statements.
void split_fixed_lists(Draft& draft);

bool is_integer(const InputValue& value);
bool is_number(const InputValue& value);
bool is_uuid(const InputValue& value);
bool fits_int(const InputValue& value);

}  // namespace pgconc::import
