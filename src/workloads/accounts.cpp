#include "pgconc/workloads/accounts.hpp"

#include <fmt/core.h>

#include <limits>

#include "pgconc/db/bulk_load.hpp"
#include "pgconc/workloads/task.hpp"
#include "sql_files.hpp"

namespace pgconc::workloads {
namespace {

constexpr std::int64_t accounts_per_branch = 100'000;
constexpr std::int64_t rows_per_block = 5'000;

std::vector<db::Command> commands_of(const std::string& name, std::int64_t scale) {
  const std::string path = "debit_credit/" + name;
  const CommandFile file({"sql/" + path, std::string(sql_files().at(path))}, {"scale"});
  return file.expand({{"scale", scale}}, 0);
}

}  // namespace

void Accounts::check_for_clash() {
  schema_.check_for_clash(group, commands_of("accounts.sql", 1));
}

bool Accounts::is_loaded(std::int64_t scale) {
  const std::string marker = schema_.qualified("pgbench_accounts_loaded");
  const std::string both_exist =
      fmt::format("SELECT to_regclass({}) IS NOT NULL AND to_regclass({}) IS NOT NULL",
                  db::quote(marker), db::quote(schema_.qualified(group)));
  return session_.query(both_exist).is_true() &&
         session_.query("SELECT max(scale) FROM " + marker).integer() == scale;
}

void Accounts::provide(std::int64_t scale, const LoadProgress& progress) {
  const std::int64_t total = scale * accounts_per_branch;
  if (total > std::numeric_limits<std::int32_t>::max()) {
    throw RunError("the accounts' numbers are 32-bit integers, so --scale is at most 21474");
  }
  if (is_loaded(scale)) return;
  const std::string what = counted(total, "account");
  progress(what, 0);
  schema_.drop_group(group);
  schema_.build(group, commands_of("accounts.sql", scale));
  std::int64_t sent = 0;
  const db::RowSource rows = [&](std::string& text) {
    if (sent == total) return false;
    // The key takes about as long to build as a third of the rows take to copy.
    progress(what, 0.75 * static_cast<double>(sent) / static_cast<double>(total));
    const std::string branch = fmt::format("\t{}\n", sent / accounts_per_branch + 1);
    for (std::int64_t i = 0; i < rows_per_block; ++i)
      text.append(std::to_string(++sent)).append(branch);
    return true;
  };
  db::bulk_load(target_, schema_.qualified(group), "aid, bid", rows, stop_);
  schema_.build(group, commands_of("accounts_loaded.sql", scale));
  progress(what, 1);
}

}  // namespace pgconc::workloads
