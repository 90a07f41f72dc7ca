#pragma once

#include "shapes.hpp"

namespace pgconc::import {

/// Letters, digits and underscores alone, so that it is safe as a file's or a variable's name.
std::string plain_name(std::string_view name);

/// After what it does: its verbs and its tables. Empty if no statement of it could be read.
std::string shape_name(const Shape& shape);

}  // namespace pgconc::import
