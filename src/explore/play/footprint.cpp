#include "footprint.hpp"

namespace pgconc::explore {
namespace {

bool shares(const Tables& some, const Tables& others) {
  return any_of(some, [&](const std::string& name) { return others.count(name) > 0; });
}

bool is_only_read(const std::string& table, const sql::Facts& facts) {
  const auto is_written = [](const sql::TableUse& use) { return use.changes_rows(); };
  return any_of(facts.tables, is_written) && none_of(facts.tables, [&](const sql::TableUse& use) {
           return is_written(use) && use.name.bare() == table;
         });
}

}  // namespace

Tables common_to(const Tables& some, const Tables& others) {
  Tables common;
  std::set_intersection(some.begin(), some.end(), others.begin(), others.end(),
                        std::inserter(common, common.end()));
  return common;
}

Footprint Footprint::of(const sql::Statement& statement, const sql::Facts& facts,
                        const Catalog& catalog) {
  Footprint own;
  const bool writes = statement.writes || statement.role == sql::Role::maintenance;
  const bool locks = facts.command == "lock" || facts.command == "truncate" ||
                     facts.row_lock != sql::RowLock::none;
  own.is_opaque = statement.role == sql::Role::call || facts.command == "execute" ||
                  names_any(facts, catalog.opaque) ||
                  (writes && names_any(facts, catalog.opaque_to_writes));
  own.is_unknown = own.is_opaque;
  for (const std::string& name : facts.names) {
    if (starts_with(name, "pg_") && name.find("advisory") != name.npos)
      own.locks.insert(advisory_locks);
    const auto table = catalog.parents.find(name);
    if (table == catalog.parents.end()) continue;
    own.reads.insert(name);
    if (locks) own.locks.insert(name);
    if (!writes || is_only_read(name, facts)) continue;
    own.writes.insert(name);
    own.reads.insert(table->second.begin(), table->second.end());
  }
  own.writes.insert(own.locks.begin(), own.locks.end());
  return own;
}

void Footprint::add(const Footprint& other) {
  for (const auto set :
       {&Footprint::reads, &Footprint::writes, &Footprint::locks, &Footprint::sequences})
    (this->*set).insert((other.*set).begin(), (other.*set).end());
  is_opaque |= other.is_opaque;
  is_unknown |= other.is_unknown;
}

Footprint Footprint::within(const Tables& tables) const {
  return {common_to(reads, tables), common_to(writes, tables), common_to(locks, tables)};
}

Tables Footprint::all() const {
  Tables tables = reads;
  tables.insert(writes.begin(), writes.end());
  return tables;
}

bool Footprint::conflicts_with(const Footprint& other) const {
  const auto is_empty = [](const Footprint& each) {
    return !each.is_writer() && each.reads.empty();
  };
  if (is_unknown || other.is_unknown) return !is_empty(*this) && !is_empty(other);
  return shares(writes, other.writes) || shares(writes, other.reads) || shares(other.writes, reads);
}

}  // namespace pgconc::explore
