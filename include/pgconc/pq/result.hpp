#pragma once

#include <string_view>

#include "pgconc/base/text.hpp"

struct pg_result;

namespace pgconc::pq {

/// `code` is one of libpq's `PG_DIAG_` names. Empty if the result has no such field.
std::string_view error_field(const pg_result* result, int code);

/// Empty if there is no row. A NULL is an empty text.
Strings first_row(const pg_result* result);

}  // namespace pgconc::pq
