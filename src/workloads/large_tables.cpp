#include "pgconc/workloads/large_tables.hpp"

#include <fmt/core.h>

#include "sql_files.hpp"

namespace pgconc::workloads {

std::vector<db::FileCommand> commands_of(const std::string& path, const Variables& variables) {
  std::set<std::string> names;
  for (const auto& entry : variables) names.insert(entry.first);
  return CommandFile({"sql/" + path, std::string(sql_files().at(path))}, names)
      .expand(variables, 0);
}

void LargeTables::check_for_clash(db::Schema& schema) const {
  schema.check_for_clash(group, commands_of(before, {}));
}

/// The mark alone would not do: a crash empties unlogged tables.
std::optional<std::int64_t> LargeTables::loaded_scale(db::Session& session,
                                                      const db::Schema& schema) const {
  const std::string mark = schema.qualified(group + "_loaded");
  Strings exist = {fmt::format("to_regclass({}) IS NOT NULL", db::quote(mark))};
  Strings hold;
  for (const std::string& table : tables) {
    const std::string name = schema.qualified(table);
    exist.push_back(fmt::format("to_regclass({}) IS NOT NULL", db::quote(name)));
    hold.push_back(fmt::format("EXISTS (SELECT FROM {})", name));
  }
  if (!session.query("SELECT " + join(exist, " AND ")).is_true()) return std::nullopt;
  return to_integer(
      session.query(fmt::format("SELECT max(scale) FROM {} WHERE {}", mark, join(hold, " AND ")))
          .text());
}

void LargeTables::provide(const Destination& destination, std::int64_t scale,
                          const LoadProgress& progress) const {
  if (scale > largest_scale) {
    throw RunError(fmt::format("with {}s, --scale is at most {}", unit, largest_scale));
  }
  if (loaded_scale(destination.session, destination.schema) == scale) return;
  const std::string what = contents(scale);
  progress(what, 0);
  destination.schema.drop_group(group);
  destination.schema.build(group, commands_of(before, {}));
  fill(destination, scale, [&](double done) { progress(what, done); });
  destination.schema.build(group, commands_of(after, {{"scale", scale}}));
  progress(what, 1);
}

}  // namespace pgconc::workloads
