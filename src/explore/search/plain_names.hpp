#pragma once

#include "judge.hpp"

namespace pgconc::explore {

/// As in "lost update". Empty unless the anomaly's steps and writes show which kind it is.
std::string plain_name_of(const Race& anomaly, const Catalog& catalog);

/// The bare names of the tables whose rows, read or left, differ from those of the serial orders.
std::set<std::string> tables_at_fault(const Race& anomaly, const Catalog& catalog);

}  // namespace pgconc::explore
