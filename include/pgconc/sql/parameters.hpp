#pragma once

#include "pgconc/sql/statement.hpp"

/// Where a statement has $1, $2 and so on.
namespace pgconc::sql {

bool has_parameter(const Statement& statement);

/// Whether a value that is pasted in for one could change what it does to the transaction.
bool role_depends_on_parameter(const Statement& statement);

/// The numbers of those that stand where text would act otherwise than a number, and not fail. A
/// value that is only stored, returned or joined to text comes to the same either way.
/// `is_number[0]` says whether $1 will be a number. Parameters beyond its end are left out.
std::vector<std::size_t> parameters_whose_type_matters(const Statement& statement,
                                                       const std::vector<bool>& is_number);

}  // namespace pgconc::sql
