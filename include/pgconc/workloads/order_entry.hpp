#pragma once

#include "pgconc/workloads/task.hpp"

namespace pgconc::workloads {

/// After a run of the order-entry task: completes its `new_orders`, and adds the check that sets
/// the clients' count against the tables'. Does nothing for any other task.
void count_new_orders(db::Session& session, const std::string& schema,
                      results::Measurement& measurement);

}  // namespace pgconc::workloads
