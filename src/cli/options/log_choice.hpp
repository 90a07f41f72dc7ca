#pragma once

#include "pgconc/bench/transaction_log.hpp"
#include "settings.hpp"

namespace pgconc::cli {

/// --log and the options that go with it. Throws `UsageError`.
std::optional<bench::TransactionLogOptions> read_log(const Settings& settings);

}  // namespace pgconc::cli
