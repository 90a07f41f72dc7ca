#pragma once

#include "pgconc/bench/site.hpp"
#include "settings.hpp"

namespace pgconc::cli {

/// The server that the options or libpq's variables name; none means a throwaway cluster. Call it
/// before any thread is started, since it may change the environment. Throws `UsageError`.
bench::SiteOptions choose_site(const Settings& settings);

/// Asks before going to a remote server that only the environment named, unless `--yes`.
/// Throws `UsageError` without consent.
void confirm_site(const Settings& settings, const bench::SiteOptions& site,
                  std::string_view action);

std::string schema_name(const Settings& settings);

}  // namespace pgconc::cli
