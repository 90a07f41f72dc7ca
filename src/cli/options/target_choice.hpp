#pragma once

#include "pgconc/site/server_under_test.hpp"
#include "request.hpp"

namespace pgconc::cli {

/// One of the options that name a server, if any is given.
std::optional<std::string> first_target_option(const OptionValues& settings);

/// The servers that the options or libpq's variables name, or else throwaway clusters. Call it
/// before any thread is started, since it may change the environment. Throws `UsageError`.
std::vector<site::ServerOptions> choose_servers(const OptionValues& settings,
                                                bool ignores_environment = false);

/// Likewise, for a command that works on one.
site::ServerOptions choose_server(const OptionValues& settings);

/// For a user's own server: throws `UsageError` for a slow disk or standbys. Zero is allowed,
/// so that the command line can turn off what a study or a config file sets.
void refuse_cluster_axes(const Request& request);

/// Asks before going to a remote server that only the environment named, unless `--yes`.
/// Throws `UsageError` without consent.
void confirm_server(const OptionValues& settings, const site::ServerOptions& server,
                    std::string_view action);

/// The options that would choose the same server and schema again, without passwords.
Strings target_arguments(const OptionValues& settings);

std::string schema_name(const OptionValues& settings);

/// Gives each of several servers the shortest plain label that tells it from the others: the
/// version of a throwaway cluster, or the parts in which the addresses differ. None holds a
/// password.
void label_servers(std::vector<site::ServerOptions>& servers);

}  // namespace pgconc::cli
