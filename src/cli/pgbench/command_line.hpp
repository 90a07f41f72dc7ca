#pragma once

#include "../commands/commands.hpp"

/// `pgconc pgbench`: pgbench's command line and output, around an ordinary job.
namespace pgconc::cli::pgbench {

/// Its options by their long names. Those that name scripts are also under "scripts", in order, and
/// the database is under "dbname" wherever it stood. Throws `UsageError`.
Settings read_command_line(const Strings& arguments);

const OwnSyntax& syntax();

}  // namespace pgconc::cli::pgbench
