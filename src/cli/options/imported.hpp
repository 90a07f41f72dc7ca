#pragma once

#include "pgconc/bench/bench.hpp"
#include "request.hpp"

/// What a run owes to scripts that `pgconc import` wrote, and the user did not.
namespace pgconc::cli {

struct LeftOut {
  std::string script;  ///< the name that its script would have had
  std::string reason;  ///< with the number of transactions, and no values
};

/// The application's operations that the scripts of `--config FOLDER/pgconc.toml` do not cover,
/// less those that the user has deleted from the list. Empty if `-f` or `--task` replaces those
/// scripts. Throws `UsageError` for a list that cannot be read.
std::vector<LeftOut> left_out_by_import(const OptionValues& settings);

/// For a benchmark: how much that is. Nothing if it is none.
std::optional<std::string> note_of_left_out(const OptionValues& settings);

/// One of the job's scripts that an import wrote, if any is.
std::optional<std::string> first_imported_script(const bench::Job& job);

}  // namespace pgconc::cli
