#pragma once

#include "../scripts/draft.hpp"
#include "past.hpp"

/// A log has an application's SQL, but not its logic. These infer what it computed from its reads,
/// and what they had to return for it to go on.
namespace pgconc::import {

/// An UPDATE or a DELETE, and the earlier SELECT that showed the application its row.
struct RowRead {
  std::size_t read = 0;
  std::size_t write = 0;
  bool gives_key = false;  ///< the write's key came from the read, which did not name it
};

/// For each write that has one, in their order.
std::vector<RowRead> find_row_reads(const Draft& draft, const Past& past, KnownTables& catalog);

/// The draft's rows, by the values that a read looks for.
using RowGroups = std::map<std::vector<std::string_view>, std::vector<std::size_t>>;
RowGroups groups_of(const Draft& draft, std::size_t read);

/// Whether the read always returned several rows, of which the application then wrote one.
bool lists_group(const Draft& draft, std::size_t read, std::size_t write, const Term& key,
                 const Past& past);

/// Has the script compute what the application computed from its reads. It comes before keys are
/// made fresh.
void infer_flows(Draft& draft, const std::vector<RowRead>& reads, const Past& past,
                 KnownTables& catalog);

/// Likewise for text that follows the highest that was read. It comes after keys are made fresh.
void infer_next_texts(Draft& draft, const Past& past, KnownTables& catalog);

/// The ways in which the log's operations went on after a statement.
struct Branches {
  void add(const Shape& shape);

  std::set<std::string> upserted;      ///< tables that an operation updates, and then inserts into
  std::set<std::uint64_t> last_reads;  ///< forms after which an operation wrote nothing
};

/// Adds guards, and the statements that make them hold. It comes after keys are made fresh.
void infer_guards(Draft& draft, const std::vector<RowRead>& reads, const Past& past,
                  const Branches& branches, KnownTables& catalog);

/// The part of that for one INSERT.
void guard_insert(Draft& draft, std::size_t insert, const Past& past, const Branches& branches,
                  KnownTables& catalog);

/// Unless the step has one. The arguments after it are as in `StopRule`.
void add_guard(Draft& draft, std::size_t step, std::string stop, std::string reason,
               bool always = false);

/// A variable that is true if the step has a row, of which all the `tests` are true.
std::string found_variable(Draft& draft, std::size_t step, const Strings& tests = {});

/// An expression of the script. Of an aggregate, it tells whether that saw rows.
std::string has_rows(Draft& draft, std::size_t step);

/// The count, EXISTS or sum of all the rows that it finds. Null if it has none.
const sql::Clauses::Item* aggregate_of(const sql::Clauses& read);

/// The SQL of a column that the item returns.
std::string column_sql(const Draft& draft, std::size_t step, const sql::Clauses::Item& item,
                       const std::string& column);

/// "column = value", as SQL.
std::string equation(const Draft& draft, std::size_t step, const Term& term);

/// Has the step store a column of its result, and returns the variable's name.
std::string capture(Draft& draft, std::size_t step, const sql::Clauses::Item& item,
                    const std::string& column);

/// The condition of the write on a column that tells its row from all others. Null if it has none.
const Term* key_condition(const Draft& draft, std::size_t write, KnownTables& catalog);

/// The item of the SELECT that returns that column. Null if none does.
const sql::Clauses::Item* item_for(const sql::Clauses& read, const sql::QualifiedName& table,
                                   const std::string& column);

/// The first of the terms that is about that column. Null if none is.
const Term* term_for(const std::vector<Term>& terms, const sql::QualifiedName& table,
                     const std::string& column);

/// What is known of the step's executions that gave the column a value: those of the draft's own
/// rows, or else those of the same statement in other operations.
ValueChanges writes_of(const Draft& draft, std::size_t step, const std::string& column,
                       const Past& past);

/// Whether two texts are the same value, as 1.50 and 1.5 are.
bool is_same_value(const std::optional<std::string>& one, const std::optional<std::string>& other);

/// Statements that leave no row for the step's condition to find.
void clear_rows(Draft& draft, std::size_t step, KnownTables& catalog);

/// A statement that puts back the row that the step deleted, if that is known.
void restore_deleted(Draft& draft, std::size_t step, const Past& past, KnownTables& catalog);

/// A statement that sets a column of the row that the write changes.
void restore_column(Draft& draft, std::size_t write, const std::string& column,
                    const std::string& value, KnownTables& catalog);

}  // namespace pgconc::import
