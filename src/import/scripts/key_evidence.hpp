#pragma once

#include "draft.hpp"

/// What the names of columns, and the values in the log, say of keys where no schema does.
namespace pgconc::import {

/// In lower case: those of num_orders, or of numOrders.
Strings words_in(const std::string& column);
bool has_word_of(const std::string& column, std::initializer_list<std::string_view> words);

/// By its column's name, as id, order_id or orderId.
bool is_id(const Input& input);

/// Whether the input's column holds values of that one: by the schema, or else by its name.
bool refers_to(const Input& input, const sql::QualifiedName& table, const std::string& column,
               KnownTables& catalog);

/// An earlier statement found a row of another table by this value, so it is no new key.
bool is_looked_up_elsewhere(const Draft& draft, std::size_t index, KnownTables& catalog);

/// Whether an inserted value is a unique key by itself.
bool seems_unique(const Draft& draft, std::size_t index, KnownTables& catalog);

/// Of the inputs of one inserted row, the columns that may be a key together: those that the
/// transaction looked up first, or else the ids of a link. Empty if their values ever repeat.
Strings likely_key(const Draft& draft, const std::vector<std::size_t>& inserted, bool may_be_link);

}  // namespace pgconc::import
