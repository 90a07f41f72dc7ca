#pragma once

#include "pgconc/sql/outline.hpp"

namespace pgconc::sql {

/// Some parts of a form.
struct PartRange {
  std::size_t first = 0;
  std::size_t end = 0;

  bool is_empty() const { return first >= end; }
};

/// Which rows and columns a SELECT, an INSERT, an UPDATE or a DELETE works on. All is empty for
/// other statements, and for one with a WITH or a UNION.
struct Clauses {
  /// A column of the result.
  struct Item {
    PartRange expression;
    std::string name;       ///< in the result; empty if that is not known
    QualifiedName table;    ///< of `column`
    std::string column;     ///< or "*"; of an aggregate, its argument; empty for other expressions
    std::string aggregate;  ///< "count", "sum", "avg", "min", "max" or "exists"
    bool is_compared = false;  ///< the aggregate, as in count(*) > 0
  };
  /// A column and a value: one of the conditions that AND joins, or what a column is set to.
  struct Term {
    QualifiedName table;
    std::string column;
    /// "=", "<>", or "" for any other. With no value, what the column is: "null", "true", "false".
    std::string sign;
    std::size_t place = 0;  ///< of its value, among the outline's places

    bool has_value() const { return sign.size() <= 2; }
  };

  Clauses(const Form& form, const Outline& outline);

  std::vector<Item> selected;
  std::vector<Term> conditions;
  std::vector<Term> written;  ///< by SET, or by an INSERT of one row
  Strings computed;           ///< the columns that SET gives an expression
  std::vector<Term> shifted;  ///< those of them that get "+" or "-" a value, as in n = n - 1
  PartRange source;           ///< after FROM, or the table of an UPDATE; with any alias
  PartRange condition;        ///< after WHERE
  std::size_t selected_end = 0;
  std::string descending;  ///< the column in "ORDER BY column DESC"
  bool joins = false;      ///< `source` is more than one table
  bool has_limit = false;
  bool locks = false;  ///< FOR UPDATE and the like
  bool has_returning = false;
  bool updates_on_conflict = false;
  bool is_grouped = false;

  /// It always returns one row.
  bool is_aggregate() const {
    return !is_grouped && std::any_of(selected.begin(), selected.end(),
                                      [](const Item& item) { return !item.aggregate.empty(); });
  }
};

/// On one line. `values` is as for `lay_out`.
std::string text_of(const Form& form, const Strings& values, PartRange span);

}  // namespace pgconc::sql
