#pragma once

#include "draft.hpp"

namespace pgconc::import {

/// Letters, digits and underscores alone, so that it is safe as a file's or a variable's name.
std::string plain_name(std::string_view name);

/// After what it does, and unlike those in `taken`, to which it is added.
void name_script(Draft& draft, std::set<std::string>& taken);

/// After their columns.
void name_variables(Draft& draft);

}  // namespace pgconc::import
