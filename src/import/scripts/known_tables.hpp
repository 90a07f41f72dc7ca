#pragma once

#include <map>
#include <set>

#include "pgconc/db/catalog.hpp"

namespace pgconc::import {

/// What the user's database says of its tables. It holds one read-only transaction open.
class KnownTables {
 public:
  /// Without a database, it knows no table.
  KnownTables(db::Session* database, const std::optional<std::string>& search_path);

  bool has_database() const { return database_ != nullptr; }
  /// Null if there is none such.
  const db::Relation* table(const sql::QualifiedName& name);
  /// The foreign key of that column; null if it has none.
  const db::Relation::Reference* reference(const sql::QualifiedName& name,
                                           const std::string& column);

  /// Whether the text is an enum's label, or a constant of an index or of a CHECK.
  bool mentions(std::string_view text);

  /// Those of `values` that no row has. Empty if the table cannot be read.
  std::set<std::string> missing(const db::Relation::Reference& parent,
                                const std::set<std::string>& values);
  /// Why the server will not prepare the statement; empty if it will.
  std::string refusal(const std::string& sql);

 private:
  db::Session* database_;
  std::optional<db::Transaction> transaction_;
  std::map<std::string, std::optional<db::Relation>> tables_;
  std::optional<std::set<std::string>> constants_;
};

}  // namespace pgconc::import
