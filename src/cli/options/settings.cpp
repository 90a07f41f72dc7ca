#include "settings.hpp"

#include <filesystem>

#include "pgconc/base/list.hpp"
#include "pgconc/db/target.hpp"
#include "pgconc/plan/axis.hpp"

namespace pgconc::cli {

std::string Given::path() const {
  return std::filesystem::path(folder) / text;
}

const std::vector<Given>& Settings::all(const std::string& option) const {
  static const std::vector<Given> none;
  const auto found = values_.find(option);
  return found == values_.end() ? none : found->second;
}

std::vector<Given> Settings::items(const std::string& option) const {
  std::vector<Given> items;
  for (const Given& list : all(option)) {
    for (std::string& item : split_list(list.text)) {
      if (item.empty()) list.fail("'" + list.text + "' has an empty item");
      items.push_back({std::move(item), list.origin, list.folder});
    }
  }
  return items;
}

std::optional<std::string> Settings::text(const std::string& option) const {
  return has(option) ? std::optional(all(option).back().text) : std::nullopt;
}

std::optional<std::string> Settings::path(const std::string& option) const {
  return has(option) ? std::optional(all(option).back().path()) : std::nullopt;
}

Settings Settings::over(Settings base) const {
  // Options that are two answers to one question.
  static const std::multimap<std::string, std::string> rivals = {{"duration", "transactions"},
                                                                 {"transactions", "duration"},
                                                                 {"transactions", "warmup"},
                                                                 {"task", "file"},
                                                                 {"file", "task"},
                                                                 {"local", "dsn"},
                                                                 {"local", "host"},
                                                                 {"local", "port"},
                                                                 {"local", "user"},
                                                                 {"local", "pass"},
                                                                 {"local", "dbname"},
                                                                 {"local", "admin-dsn"},
                                                                 {"load", "copy-from"},
                                                                 {"copy-from", "load"},
                                                                 {"dsn", "admin-dsn"},
                                                                 {"dsn", "local"},
                                                                 {"host", "local"}};
  // Without --clients, --threads counted clients; it must not turn into a count of event loops.
  if (has("clients") && !base.has("clients")) base.values_.erase("threads");
  // These win over the parts of a connection string, and would send the load to the file's server.
  if (has("dsn") || db::is_connection_string(text("dbname").value_or(""))) {
    for (const char* part : {"host", "port", "user", "dbname"}) base.values_.erase(part);
  }
  // Likewise a definition of :rows or :scale wins over the option.
  if (const auto found = base.values_.find("define"); found != base.values_.end()) {
    const auto is_replaced = [&](const Given& given) {
      const std::string name(trim(split(given.text, '=')[0]));
      return plan::axis_named(name).is(plan::Axis::variable) && has(name);
    };
    std::vector<Given>& defined = found->second;
    defined.erase(std::remove_if(defined.begin(), defined.end(), is_replaced), defined.end());
  }
  for (const auto& [option, rival] : rivals) {
    if (has(option) && (option != "local" || flag(option))) base.values_.erase(rival);
  }
  for (const auto& [option, values] : values_) {
    std::vector<Given>& merged = base.values_[option];
    // The last definition of each name counts, so definitions merge by being appended.
    if (option != "define" && option != "set" && option != "level") merged.clear();
    merged.insert(merged.end(), values.begin(), values.end());
  }
  return base;
}

}  // namespace pgconc::cli
