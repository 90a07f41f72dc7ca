#pragma once

#include "shapes.hpp"

namespace pgconc::import {

/// Letters, digits and underscores alone, so that it is safe as a file's or a variable's name.
std::string plain_name(std::string_view name);

/// After what it does: its verbs and its tables. Empty if no statement of it could be read.
std::string shape_name(const Shape& shape);

/// The statement of a step that names a savepoint, with no semicolon.
std::string savepoint_sql(const ShapeStep& step);

/// Whether it is an operation of several transactions.
inline bool is_joined(const Shape& shape) {
  return !shape.is_block && shape.steps.size() > 1;
}

}  // namespace pgconc::import
