#pragma once

#include "../mix/form.hpp"

namespace pgconc::import {

/// The server matches an expression of GROUP BY, or of ORDER BY after DISTINCT, by its text, and
/// each use of a variable is another parameter. So such an expression becomes its column's number.
/// `texts` has the script's text for each part, and gets "" for a part that is dropped. False if
/// the expression is repeated where no number can stand for it.
bool group_by_position(const Parts& parts, Strings& texts);

}  // namespace pgconc::import
