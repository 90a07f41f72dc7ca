#pragma once

#include "form.hpp"

namespace pgconc::import {

struct TableName {
  std::string schema;  ///< empty where the search path decides
  std::string name;

  bool is(const TableName& other) const {
    return name == other.name && (schema == other.schema || schema.empty() || other.schema.empty());
  }
};

/// Where a value stands in its statement.
struct ValuePosition {
  enum class Role : std::uint8_t {
    other,     ///< `column` is at most a hint for a name
    inserted,  ///< into `column`, at `position` of the statement's `row`
    compared,  ///< with `column`, or assigned to it
    limit,     ///< LIMIT or OFFSET
  };

  std::size_t part = 0;
  Role role = Role::other;
  TableName table;
  std::string column;
  std::size_t row = 0;
  std::size_t position = 0;
  std::string function;             ///< the name before the parenthesis that it is in
  std::size_t argument = 0;         ///< its position in that parenthesis
  bool in_subquery_values = false;  ///< no column gives a parameter its type there
  bool in_conflict_target = false;  ///< between ON CONFLICT and DO, where it must match an index

  bool has_column() const { return role == Role::inserted || role == Role::compared; }
};

struct Insert {
  Strings columns;  ///< empty if the statement names none
  /// For each row and position, whether the expression calls a function or is DEFAULT.
  std::vector<std::vector<bool>> computed;
  bool is_outermost = false;  ///< it begins the statement, and is not in a WITH
  bool is_query = false;      ///< its rows come from a SELECT of tables, so there may be any number
  bool handles_conflicts = false;
  Strings conflict_target;    ///< the names in ON CONFLICT (...)
  std::size_t returning = 0;  ///< the part that is RETURNING, or the end
  Strings returned;           ///< the names of those columns, or "*"
};

/// What a look at a statement's tokens tells of its tables and columns. It is no parser: what it
/// does not recognize, it leaves empty.
struct Outline {
  explicit Outline(const Parts& parts);

  std::string verb;  ///< the one that writes, if any does
  TableName table;   ///< that the verb works on; for a call, the function
  std::optional<Insert> insert;
  std::vector<ValuePosition> places;  ///< one for each part that holds a value
  bool groups = false;
};

/// A blank part beyond either end.
const FormPart& part_at(const Parts& parts, std::size_t index);

}  // namespace pgconc::import
