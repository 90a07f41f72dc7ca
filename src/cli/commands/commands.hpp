#pragma once

#include <string_view>
#include <vector>

#include "../options/options.hpp"
#include "../options/settings.hpp"

namespace pgconc::cli {

enum class Exit {
  done = 0,
  incomplete = 1,
  bad_usage = 2,
  client_ended = 2,  ///< of `pgconc pgbench` only, whose bad usage is 1
  check_failed = 3,
  interrupted = 130,
};

/// For a command that reads its arguments itself, and gets them all as operands.
struct OwnSyntax {
  std::vector<OptionGroup> groups;
  std::string_view exit_statuses;
};

struct Subcommand {
  std::string_view name;      ///< empty for the benchmark
  std::string_view operands;  ///< as --help shows them
  std::size_t most_operands;
  std::string_view help;
  Strings options;
  Exit (*run)(const Request& request);
  const OwnSyntax* own_syntax = nullptr;
};

/// The benchmark comes first.
const std::vector<Subcommand>& commands();

Exit run_benchmark(const Request& request);
Exit run_pgbench(const Request& raw);
Exit run_list(const Request& request);
Exit run_report(const Request& request);
Exit run_compare(const Request& request);
Exit run_explore(const Request& whole);
Exit run_anomalies(const Request& request);
Exit run_import(const Request& request);
Exit run_watch(const Request& request);
Exit run_drop(const Request& request);
Exit run_generate(const Request& request);

}  // namespace pgconc::cli
