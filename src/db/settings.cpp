#include "pgconc/db/settings.hpp"

#include <fmt/core.h>

#include "pgconc/db/abilities.hpp"
#include "pgconc/sql/sqlstate.hpp"

namespace pgconc::db {
namespace {

using Change = Setting::Change;

Change change_of(const std::string& name, const std::string& context) {
  // These may be set at any time, but are read only as a backend starts.
  if (name == "session_preload_libraries" || name == "local_preload_libraries" ||
      ends_with(context, "backend")) {
    return Change::connection;
  }
  return context == "sighup"       ? Change::reload
         : context == "postmaster" ? Change::restart
         : context == "internal"   ? Change::never
                                   : Change::session;
}

struct Quantity {
  double amount = 0;  ///< in bytes or microseconds
  bool is_time = false;
};

std::optional<Quantity> parse_quantity(std::string_view text) {
  constexpr double kilo = 1024;
  static const std::map<std::string_view, Quantity> units = {{"B", {1}},
                                                             {"kB", {kilo}},
                                                             {"MB", {kilo * kilo}},
                                                             {"GB", {kilo * kilo * kilo}},
                                                             {"TB", {kilo * kilo * kilo * kilo}},
                                                             {"us", {1, true}},
                                                             {"ms", {1e3, true}},
                                                             {"s", {1e6, true}},
                                                             {"min", {6e7, true}},
                                                             {"h", {36e8, true}},
                                                             {"d", {864e8, true}}};
  const std::size_t end = std::min(text.find_first_not_of("-.0123456789"), text.size());
  const std::optional<double> count = end == 0 ? 1 : to_number(text.substr(0, end));
  const auto unit = units.find(trim(text.substr(end)));
  if (!count || unit == units.end()) return std::nullopt;
  return Quantity{*count * unit->second.amount, unit->second.is_time};
}

}  // namespace

Setting find_setting(Session& session, const std::string& name) {
  // A server that only speaks the protocol may have no such view.
  const Records rows = records_if_supported(
      session, "SELECT lower(name), context, vartype, unit, setting FROM pg_settings");
  Strings names;
  for (const Record& row : rows) {
    if (names.emplace_back(row.text(0)) != to_lower(name)) continue;
    const std::string type = row.text(2);
    return {name, change_of(names.back(), row.text(1)),
            type == "integer" ? Setting::Type::integer
            : type == "real"  ? Setting::Type::real
                              : Setting::Type::other,
            row.text(3), row.text(4)};
  }
  Setting unlisted{name};
  try {
    unlisted.value = read_back(session, {}, {name}).at(name);
  } catch (const SqlError& error) {
    if (error.sqlstate() == sqlstate::insufficient_privilege) throw UsageError(error.what());
    if (!contains(name, '.')) throw UsageError(unknown_name("setting", name, names));
  }
  unlisted.is_declared = !contains(name, '.');
  return unlisted;
}

double to_own_unit(const Setting& setting, const std::string& text) {
  if (const std::optional<double> plain = to_number(text)) return *plain;
  const std::optional<Quantity> given = parse_quantity(text);
  const std::optional<Quantity> own = parse_quantity(setting.unit);
  if (given && own && given->is_time == own->is_time) return given->amount / own->amount;
  throw UsageError(fmt::format("'{}' is not a number{}", text,
                               !own           ? ", and " + setting.name + " takes no unit"
                               : own->is_time ? ", or one with us, ms, s, min, h or d"
                                              : ", or one with B, kB, MB, GB or TB"));
}

std::map<std::string, std::string> read_back(Session& session,
                                             const std::map<std::string, std::string>& changes,
                                             const Strings& names) {
  const Transaction never_committed(session);
  for (const auto& [name, value] : changes) {
    session.query(fmt::format("SELECT set_config({}, {}, true)", quote(name), quote(value)));
  }
  std::map<std::string, std::string> shown;
  for (const std::string& name : names) {
    shown[name] = session.query("SELECT current_setting(" + quote(name) + ")").text();
  }
  return shown;
}

bool came_with_connection(Session& session, const std::string& name) {
  return session.query("SELECT source FROM pg_settings WHERE lower(name) = " + quote(name))
             .text() == "client";
}

}  // namespace pgconc::db
