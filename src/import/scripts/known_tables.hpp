#pragma once

#include <map>
#include <set>

#include "pgconc/db/catalog.hpp"
#include "pgconc/sql/clauses.hpp"

namespace pgconc::import {

/// What the user's database says of its tables. It holds one read-only transaction open.
class KnownTables {
 public:
  /// A foreign key that keeps rows of its parent from being deleted. Its columns are lists in SQL.
  struct Child {
    sql::QualifiedName table;
    std::string columns;
    std::string parent_columns;
  };

  /// Without a database, it knows no table.
  KnownTables(db::Session* database, const std::optional<std::string>& search_path);

  bool has_database() const { return database_ != nullptr; }
  /// Null if there is none such.
  const db::Relation* table(const sql::QualifiedName& name);
  /// The foreign key of that column; null if it has none.
  const db::Relation::Reference* reference(const sql::QualifiedName& name,
                                           const std::string& column);

  /// With the names of the columns, where an INSERT omits them.
  sql::Outline outline(const sql::Form& form);

  /// Empty if it is not known.
  std::string type_of(const sql::QualifiedName& name, const std::string& column);
  bool is_text(const sql::QualifiedName& name, const std::string& column);
  /// The sets of columns that tell its rows apart. Of an unknown table, that is id.
  std::vector<Strings> row_keys(const sql::QualifiedName& name);
  bool is_in_key(const sql::QualifiedName& name, const std::string& column);
  /// Whether the columns include all those of a unique key.
  bool is_unique(const sql::QualifiedName& name, const Strings& columns);
  bool is_nullable(const sql::QualifiedName& name, const std::string& column);
  /// Whether a CHECK or a small type limits the numbers that it takes.
  bool is_bounded(const sql::QualifiedName& name, const std::string& column);
  std::vector<Child> children(const sql::QualifiedName& name);
  /// Of the functions and procedures of that name.
  std::string source_of(const std::string& routine);
  /// Whether the table has a row that meets the condition, which is SQL.
  bool has_row(const sql::QualifiedName& name, const std::string& condition);
  /// `table` is SQL. Nothing if it cannot be read.
  std::optional<std::int64_t> count_rows(const std::string& table);

  /// Whether the text is an enum's label, or a constant of an index or of a CHECK.
  bool mentions(std::string_view text);

  /// Those of `values` that no row has. Empty if the table cannot be read.
  std::set<std::string> missing(const db::Relation::Reference& parent,
                                const std::set<std::string>& values);
  /// Why the server will not prepare the statement; empty if it will.
  std::string refusal(const std::string& sql);

 private:
  /// It remembers each answer, which is empty if the query fails.
  const db::Rows& ask(const std::string& sql);
  bool column_is(const char* test, const sql::QualifiedName& name, const std::string& column);

  db::Session* database_;
  std::optional<db::Transaction> transaction_;
  std::map<std::string, std::optional<db::Relation>> tables_;
  std::map<std::string, db::Rows> answers_;
  std::optional<std::set<std::string>> constants_;
};

}  // namespace pgconc::import
