#pragma once

#include "pgconc/workloads/task.hpp"

/// pgbench's own tables and scripts. The tables are the user's: they are found by the search path,
/// and pgconc neither marks nor removes them.
namespace pgconc::workloads::pgbench {

struct BuiltIn {
  std::string_view name;
  std::string title;  ///< as pgbench's summary has it
  std::string_view text;
};
const std::vector<BuiltIn>& built_ins();

/// What `pgbench -i` is to do.
struct Layout {
  std::string steps = "dtgvp";  ///< only `step_letters`
  std::int64_t scale = 1;
  std::int64_t fillfactor = 100;
  bool unlogged = false;
  std::int64_t partitions = 0;
  std::string partition_method;  ///< "range" or "hash" where there are partitions
  std::optional<std::string> tablespace;
  std::optional<std::string> index_tablespace;
};
inline constexpr std::string_view step_letters = "dtgGvpf";

struct InitializingHooks {
  std::function<void(const std::string& line)> say;
  /// After every 100,000 accounts that the client sends.
  std::function<void(std::int64_t sent, std::int64_t all)> sent_accounts;
};

/// Throws `RunError` or `Interrupted`.
void initialize(db::Session& session, const Layout& layout, const InitializingHooks& hooks,
                const Stop& stop);

/// Its scale and partitions. Throws `RunError` if the tables are missing.
Layout read_layout(db::Session& session);

}  // namespace pgconc::workloads::pgbench
