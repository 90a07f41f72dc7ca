#pragma once

#include <memory>

#include "pgconc/bench/transaction_log.hpp"

namespace pgconc::bench {

/// Writes the transaction log of one run, on a thread of its own. Workers only fill queues of a
/// fixed size: what does not fit is counted and left out, so a slow disk cannot slow the load.
/// `options` and `load` must outlive it. Throws `RunError` if a file cannot be created.
std::unique_ptr<engine::TransactionObserver> make_log_writer(const TransactionLogOptions& options,
                                                             const plan::Load& load,
                                                             std::uint64_t seed);

}  // namespace pgconc::bench
