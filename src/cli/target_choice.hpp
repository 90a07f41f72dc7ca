#pragma once

#include "pgconc/bench/site.hpp"
#include "settings.hpp"

namespace pgconc::cli {

/// The server that the options or libpq's variables name; none means a throwaway cluster. Call it
/// before any thread is started, since it may change the environment. Throws `UsageError`.
bench::SiteOptions choose_site(const Settings& settings);

/// For a user's own server: throws `UsageError` if any option asks to slow the disk. Zero does not,
/// so that the command line can turn off what a study or a config file sets.
void refuse_slow_disk(const Request& request);

/// Asks before going to a remote server that only the environment named, unless `--yes`.
/// Throws `UsageError` without consent.
void confirm_site(const Settings& settings, const bench::SiteOptions& site,
                  std::string_view action);

/// The options that would choose the same server and schema again, without passwords.
Strings target_arguments(const Settings& settings);

std::string schema_name(const Settings& settings);

}  // namespace pgconc::cli
