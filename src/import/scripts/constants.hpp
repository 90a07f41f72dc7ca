#pragma once

#include "draft.hpp"

/// Which of the log's values may stand in a script. Its text goes into every results file and
/// report, so all others go to the CSV file, even if they never change.
namespace pgconc::import {

bool never_changes(const Draft& draft, const Input& input);

/// Whether the input is to be written into the SQL.
bool is_constant(const Draft& draft, std::size_t index, KnownTables& catalog);

/// Whether the shape has a literal that no variable can replace, and that may be private.
bool holds_private_text(const Shape& shape, KnownTables& catalog);

}  // namespace pgconc::import
