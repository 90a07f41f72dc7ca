#pragma once

#include <map>
#include <set>

#include "../mix/outline.hpp"
#include "pgconc/db/session.hpp"

namespace pgconc::import {

struct Table {
  struct Column {
    std::string name;
    std::string type;                  ///< as pg_type names it; of a domain, its base type
    std::optional<std::size_t> limit;  ///< of a character type
    bool has_new_default = false;      ///< as from a sequence: another value in each row
  };
  /// A unique index, or an exclusion constraint.
  struct Key {
    Strings columns;
    bool is_exclusion = false;
  };
  /// One column of a foreign key.
  struct Reference {
    TableName table;
    std::string column;
  };

  const Column* column(const std::string& name) const;

  std::vector<Column> columns;
  std::vector<Key> keys;
  std::map<std::string, Reference> references;  ///< by the referring column
};

/// What the user's database says of its tables. It holds one read-only transaction open.
class Catalog {
 public:
  /// Without a database, it knows no table.
  Catalog(db::Session* database, const std::optional<std::string>& search_path);

  bool has_database() const { return database_ != nullptr; }
  /// Null if there is none such.
  const Table* table(const TableName& name);
  /// The foreign key of that column; null if it has none.
  const Table::Reference* reference(const TableName& name, const std::string& column);

  /// Whether the text is an enum's label, or a constant of an index or of a CHECK.
  bool mentions(std::string_view text);

  /// Those of `values` that no row has. Empty if the table cannot be read.
  std::set<std::string> missing(const Table::Reference& parent,
                                const std::set<std::string>& values);
  /// Why the server will not prepare the statement; empty if it will.
  std::string refusal(const std::string& sql);

 private:
  std::optional<Table> read_table(const TableName& name);

  db::Session* database_;
  std::optional<db::Transaction> transaction_;
  std::map<std::string, std::optional<Table>> tables_;
  std::optional<std::set<std::string>> constants_;
};

}  // namespace pgconc::import
