#pragma once

#include <map>

#include "pgconc/sql/facts.hpp"
#include "pgconc/sql/form.hpp"

namespace pgconc::sql {

/// A name with no schema may be that of any schema.
inline bool is_same_table(const QualifiedName& one, const QualifiedName& other) {
  return one.has_schema() && other.has_schema() ? one.parts == other.parts
                                                : one.bare() == other.bare();
}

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
  QualifiedName table;
  std::string column;
  std::size_t row = 0;
  std::size_t position = 0;
  std::string function;             ///< the name before the parenthesis that it is in
  std::size_t argument = 0;         ///< its position in that parenthesis
  bool in_subquery_values = false;  ///< no column gives a parameter its type there
  bool in_conflict_target = false;  ///< between ON CONFLICT and DO, where it must match an index
  FormPart::Kind kind = FormPart::Kind::value;  ///< or one of the lists
  std::string cast;                             ///< see `FormPart::Kind`
  bool is_negated = false;                      ///< NOT IN
  bool is_cast = false;                         ///< the statement goes on to give it a type
  bool is_typed = false;                        ///< the server takes its type from its column
  bool may_be_number = false;                   ///< digits there are no text, as in a sum
  bool needs_type = false;    ///< any type would do there, so the server cannot choose one
  bool names_object = false;  ///< such as a sequence or a setting
  bool is_json_key = false;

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
  explicit Outline(const Form& form);

  std::string verb;          ///< the one that writes, if any does
  QualifiedName table;       ///< that the verb works on; for a call, the function
  std::string defined_type;  ///< as "index" in CREATE INDEX
  std::map<std::string, QualifiedName> tables;  ///< all, by their names and aliases
  std::optional<Insert> insert;
  std::vector<ValuePosition> places;  ///< one for each part that holds a value
  bool groups = false;
};

/// What a script adds to a statement. Each may be empty.
struct Additions {
  std::string on_conflict;     ///< a clause for an INSERT
  std::string ending;          ///< a clause to end with, as RETURNING
  Strings selected;            ///< further columns of a SELECT
  bool names_columns = false;  ///< pgbench cannot store one that is called "?column?"
};

/// The statement for a script, in lines of up to 100 characters. `values` has the text for each of
/// the outline's places. Nothing if a variable stands where the server needs a constant.
std::optional<std::string> lay_out(const Form& form, const Outline& outline, const Strings& values,
                                   const Additions& additions);

}  // namespace pgconc::sql
