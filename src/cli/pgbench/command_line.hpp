#pragma once

#include "../options/settings.hpp"

/// `pgconc pgbench`: pgbench's command line and output, around an ordinary job.
namespace pgconc::cli::pgbench {

/// Its options by their long names. Those that name scripts are also under "scripts", in order, and
/// the database is under "dbname" wherever it stood. Throws `UsageError`.
Settings read_command_line(const Strings& arguments);

/// Without their dashes.
Strings option_names();
std::string help();

}  // namespace pgconc::cli::pgbench
