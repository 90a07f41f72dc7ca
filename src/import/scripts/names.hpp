#pragma once

#include "../mix/shape_name.hpp"
#include "draft.hpp"

namespace pgconc::import {

/// With a number if it is in `taken`, to which it is added.
std::string unused_name(const std::string& wish, std::set<std::string>& taken);

/// As SQL.
std::string sql_name(const std::string& name);

/// After their columns.
void name_variables(Draft& draft);

}  // namespace pgconc::import
