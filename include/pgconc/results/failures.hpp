#pragma once

#include <string>

#include "pgconc/results/results.hpp"

/// When failures make a figure look better than it is. The transactions that fail are the hard
/// ones, so what remains is quicker, and clients get to more of it.
namespace pgconc::results {

/// Of the transactions that ended after the warm-up, those that failed or whose commit went
/// unanswered. Those cancelled at the end of a run do not count: they were slow, and saved no time.
double failed_share(const Cell& cell);

/// Whether `cell` failed a clearly larger share of its transactions than `other` did.
bool fails_more(const Cell& cell, const Cell& other);

/// "failed 40% of its transactions"
std::string failure_words(const Cell& cell);

}  // namespace pgconc::results
