#include "experience.hpp"

namespace pgconc::explore {

void Experience::add(const Experience& other) {
  common_noise.add(other.common_noise);
  for (const auto& [programs, own] : other.noise) noise[programs].add(own);
  confirmed.insert(other.confirmed.begin(), other.confirmed.end());
  unsteady.insert(other.unsteady.begin(), other.unsteady.end());
  serial_errors.insert(other.serial_errors.begin(), other.serial_errors.end());
  for (const auto& [program, activity] : other.activities) activities[program].add(activity);
  if (serial_failure.empty()) serial_failure = other.serial_failure;
  dismissed += other.dismissed;
}

Strings Experience::ignored_columns(const Catalog& catalog) const {
  std::set<std::string> names;
  for (const auto& entry : noise) {
    for (const auto& [key, parts] : entry.second.tables) {
      const WatchedTable& table = catalog.tables.at(key.first);
      // The keys of a document may be the user's data.
      names.insert(table.name + "." + table.columns[key.second].name +
                   (parts.is_whole() ? "" : " (in part)"));
    }
  }
  return {names.begin(), names.end()};
}

std::string Experience::blind_spot(std::size_t program, const Mix& mix,
                                   const Tables& caches) const {
  std::set<TableColumn> unexplained = common_noise.unexplained;
  for (const auto& [programs, own] : noise) {
    if (contains(programs, program))
      unexplained.insert(own.unexplained.begin(), own.unexplained.end());
  }
  const OperationFacts& operation = mix.operation(program);
  Strings names;
  for (const auto& [number, position] : unexplained) {
    const WatchedTable& table = mix.catalog.tables.at(number);
    const WatchedTable::Column& column = table.columns[position];
    if (!column.is_id && caches.count(table.root) == 0 &&
        operation.footprint.writes.count(table.root) > 0 &&
        operation.may_read(table.root, column.name))
      names.push_back(table.name + "." + column.name);
  }
  if (!names.empty()) {
    return "it reads and writes " + join(names, ", ") +
           ", which differs from run to run, and so could not be compared";
  }
  return unsteady.count(program) == 0
             ? ""
             : "it takes another course from run to run, so its outcome could not be compared";
}

}  // namespace pgconc::explore
