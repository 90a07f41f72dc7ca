#pragma once

#include <string_view>
#include <vector>

#include "../options/request.hpp"

namespace pgconc::cli {

/// The higher one takes precedence: what failed, over what was not tested or not written.
enum class Exit {
  done = 0,
  incomplete = 1,
  bad_usage = 2,
  client_ended = 2,  ///< of `pgconc pgbench` only, whose bad usage is 1
  check_failed = 3,
  interrupted = 130,
};

struct Subcommand {
  std::string_view name;      ///< empty for the benchmark
  std::string_view operands;  ///< as --help shows them
  std::size_t most_operands;
  std::string_view help;
  CommandSet id;  ///< one of `in`; 0 if it has no options
  Exit (*run)(const Request& request);
  Strings examples;  ///< what follows the name; --help shows the first two of a benchmark
};

/// The benchmark comes first.
const std::vector<Subcommand>& commands();

Exit run_benchmark(const Request& as_given);
Exit run_pgbench(const Request& raw);
Exit run_list(const Request& request);
Exit run_report(const Request& request);
Exit run_compare(const Request& request);
Exit run_explore(const Request& request);
Exit run_anomalies(const Request& request);
Exit run_import(const Request& request);
Exit run_record(const Request& request);
Exit run_watch(const Request& request);
Exit run_drop(const Request& request);
Exit run_generate(const Request& request);

}  // namespace pgconc::cli
